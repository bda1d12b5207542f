"""The loops of collapsed Gibbs sampling. Tokens of one kind are `(tokens, starts, topics)`."""

from __future__ import annotations

import numpy as np

from ripplecast.arrays import Floats, Ints
from ripplecast.graph.draws import STRIDE, fraction, scramble
from ripplecast.kernels import kernel

Kind = tuple[Ints, Ints, Ints]


@kernel
def draw(running: Floats, state: np.uint64) -> int:
    """A place in a running sum of weights. Counting beats searching, since no branch is guessed wrong."""
    point, place = np.float32(fraction(scramble(state))) * running[-1], 0
    for at in range(len(running) - 1):
        place += running[at] <= point
    return place


@kernel
def count_topics(kind: Kind, in_post: Floats, of_token: Floats) -> None:
    tokens, starts, topics = kind
    for post in range(len(starts) - 1):
        for at in range(starts[post], starts[post + 1]):
            in_post[post, topics[at]] += 1
            of_token[tokens[at], topics[at]] += 1


@kernel
def sweep_tokens(
    kind: Kind,
    in_post: Floats,
    of_token: Floats,
    totals: Floats,
    alphas: tuple[np.float32, ...],
    beta: np.float32,
    state: np.uint64,
) -> float:
    """`totals` sums `of_token` over tokens, plus beta for each. `alphas` is a tuple, so that loops over it unroll.

    The result means nothing: a sum over a post's counts has them fetched from memory side by side, which doubles speed.
    """
    tokens, starts, topics = kind
    count, alpha, one, fetched = len(alphas), alphas[0], np.float32(1), np.float32(0)
    running, lean = np.empty(count, np.float32), np.empty(count, np.float32)
    for post in range(len(starts) - 1):
        for topic in range(count):
            lean[topic] = (in_post[post, topic] + alpha) / totals[topic]
        for at in range(starts[post], starts[post + 1]):
            fetched += of_token[np.uint32(tokens[at]), 0] + of_token[np.uint32(tokens[at]), count - 1]
        for at in range(np.uint64(starts[post]), np.uint64(starts[post + 1])):
            token, old = np.uint32(tokens[at]), topics[at]
            in_post[post, old] -= one
            of_token[token, old] -= one
            totals[old] -= 1
            lean[old] = (in_post[post, old] + alpha) / totals[old]
            total = np.float32(0)
            for topic in range(count):
                total += lean[topic] * (of_token[token, topic] + beta)
                running[topic] = total
            state += STRIDE
            point, new = np.float32(fraction(scramble(state))) * total, np.uint32(0)
            for topic in range(count - 1):
                new += np.uint32(running[topic] <= point)
            topics[at] = new
            in_post[post, new] += one
            of_token[token, new] += one
            totals[new] += 1
            lean[new] = (in_post[post, new] + alpha) / totals[new]
    return float(fetched)


@kernel
def _tie(kinds: tuple[Kind, Kind], words: int, post: int, topic: int, trigger: int, table: Floats, by: float) -> None:
    """Count the tokens that one use of a hashtag is translated from: its trigger, or all that share its topic."""
    if trigger >= 0:
        table[trigger, topic] += by
        return
    first = 0
    for tokens, starts, topics in kinds:
        for at in range(starts[post], starts[post + 1]):
            if topics[at] == topic:
                table[first + tokens[at], topic] += by
        first = words


@kernel
def sweep_hashtags(
    kinds: tuple[Kind, Kind],
    words: int,
    uses: Kind,
    triggers: Ints,
    in_post: Floats,
    tables: tuple[Floats, Floats],
    pairs: tuple[Ints, Ints, Floats],
    priors: tuple[float, float],
    running: Floats,
    state: np.uint64,
) -> None:
    """Redraw the topic of each use of each hashtag, and its trigger if it has one. `uses` lists posts by hashtag.

    A hashtag's counts c[t, x, h] depend on its own posts alone, so they are made in `own` when its turn comes, and
    cleared after. They are added to the sums of `pairs`, unless those are empty.
    """
    (posts, use_starts, use_topics), (own, overall), (pair_starts, paired, sums) = uses, tables, pairs
    (alpha, gamma), tags, count = priors, len(use_starts) - 1, in_post.shape[1]
    chances, sizes = np.empty(count), np.empty(count)
    for use in range(len(posts)):
        _tie(kinds, words, posts[use], int(use_topics[use]), triggers[use], overall, 1.0)
    for tag in range(tags):
        for use in range(use_starts[tag], use_starts[tag + 1]):
            _tie(kinds, words, posts[use], int(use_topics[use]), triggers[use], own, 1.0)
        for use in range(use_starts[tag], use_starts[tag + 1]):
            post, topic = posts[use], int(use_topics[use])
            in_post[post, topic] -= 1
            for table in tables:
                _tie(kinds, words, post, topic, triggers[use], table, -1.0)
            state += STRIDE
            if triggers[use] >= 0:
                text = kinds[0][0][kinds[0][1][post] : kinds[0][1][post + 1]]
                place = _draw_trigger(text, in_post[post], tables, tags, priors, running, state)
                triggers[use], topic = text[place // count], place % count
            else:
                _sum_translations(kinds, words, post, tables, tags, gamma, chances, sizes)
                total = 0.0
                for each in range(count):
                    total += (in_post[post, each] + alpha) * (chances[each] / sizes[each] if sizes[each] else 1 / tags)
                    running[each] = total
                topic = draw(running[:count], state)
            use_topics[use] = topic
            in_post[post, topic] += 1
            for table in tables:
                _tie(kinds, words, post, topic, triggers[use], table, 1.0)
        _collect(own, paired, pair_starts[tag], pair_starts[tag + 1], sums)


@kernel
def _sum_translations(
    kinds: tuple[Kind, Kind],
    words: int,
    post: int,
    tables: tuple[Floats, Floats],
    tags: int,
    gamma: float,
    chances: Floats,
    sizes: Floats,
) -> None:
    (own, overall), first = tables, 0
    for topic in range(len(sizes)):
        chances[topic] = sizes[topic] = 0
    for tokens, starts, topics in kinds:
        for at in range(starts[post], starts[post + 1]):
            token, topic = first + tokens[at], topics[at]
            chances[topic] += (own[token, topic] + gamma) / (overall[token, topic] + tags * gamma)
            sizes[topic] += 1
        first = words


@kernel
def _draw_trigger(
    text: Ints,
    in_post: Floats,
    tables: tuple[Floats, Floats],
    tags: int,
    priors: tuple[float, float],
    running: Floats,
    state: np.uint64,
) -> int:
    (own, overall), (alpha, gamma), total, place = tables, priors, 0.0, 0
    for word in text:
        for topic in range(len(in_post)):
            total += (in_post[topic] + alpha) * (own[word, topic] + gamma) / (overall[word, topic] + tags * gamma)
            running[place] = total
            place += 1
    return draw(running[:place], state)


@kernel
def _collect(own: Floats, paired: Ints, first: int, end: int, sums: Floats) -> None:
    for pair in range(first, end):
        for topic in range(own.shape[1]):
            if len(sums):
                sums[pair, topic] += own[paired[pair], topic]
            own[paired[pair], topic] = 0


@kernel
def infer(tokens: Ints, starts: Ints, emission: Floats, alpha: float, sweeps: int, in_post: Floats) -> None:
    """Sample new posts' topics with the tokens' distributions frozen. A post's tokens seed its random numbers."""
    topics, running = np.zeros(len(tokens), np.uint8), np.empty(emission.shape[1], np.float32)
    for post in range(len(starts) - 1):
        state = np.uint64(0)
        for at in range(starts[post], starts[post + 1]):
            state = scramble(state + STRIDE + np.uint64(tokens[at]))
        for sweep in range(sweeps):
            for at in range(starts[post], starts[post + 1]):
                in_post[post, topics[at]] -= sweep > 0
                total = 0.0
                for topic in range(len(running)):
                    total += (in_post[post, topic] + alpha) * emission[tokens[at], topic]
                    running[topic] = total
                state += STRIDE
                topics[at] = draw(running, state)
                in_post[post, topics[at]] += 1
