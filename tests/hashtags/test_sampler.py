"""The Gibbs sampler against every state of a tiny corpus, and the tables against their formulas."""

from collections import Counter, defaultdict
from itertools import product
from math import exp, lgamma

import numpy as np
import pytest
from scipy.sparse import csr_array

from ripplecast.arrays import offsets
from ripplecast.questions.hashtags.topics import translation
from ripplecast.questions.hashtags.topics.pairs import Pairs
from ripplecast.questions.hashtags.topics.sampler import Priors, Sampler
from ripplecast.questions.hashtags.topics.translation import Translation
from ripplecast.questions.hashtags.topics.vocabulary import Bag

WORDS, VISUAL, TAGS = [[0, 1], [0]], [[0], [1]], [[0, 1], [0]]
T, X, H = 2, 2, 2
PRIORS = Priors(T, alpha=0.5, beta=0.3, gamma=0.1)
TOKENS = [(d, kind, x) for kind, posts in enumerate((WORDS, VISUAL)) for d, post in enumerate(posts) for x in post]
USES = [(d, h) for h in range(H) for d, tags in enumerate(TAGS) if h in tags]
DRAWS = 12_000


def bag(posts, size):
    return Bag(np.array([x for post in posts for x in post], np.int32), offsets([len(post) for post in posts]), size)


def pairs_of(words=WORDS, visual=VISUAL, tags=TAGS, sizes=(X, X, H)):
    return Pairs.of((bag(words, sizes[0]), bag(visual, sizes[1])), csr_array(bag(tags, sizes[2]).counts()))


def token_topics(sampler):
    return tuple(np.concatenate([kind[2] for kind in sampler.kinds]).tolist())


def distance(seen, exact):
    counts = Counter(seen)
    return sum(abs(counts[state] / len(seen) - chance) for state, chance in exact.items()) / 2


def normalised(weights):
    total = sum(weights.values())
    return {state: weight / total for state, weight in weights.items()}


def test_token_sweeps_draw_from_the_exact_posterior():
    sampler = Sampler(pairs_of(), PRIORS, np.random.default_rng(0))
    tagged = Counter((d, t) for (d, _), t in zip(USES, sampler.uses[2].tolist(), strict=True))

    def joint(topics):
        n = tagged + Counter((d, t) for (d, _, _), t in zip(TOKENS, topics, strict=True))
        m = Counter((kind, t, x) for (_, kind, x), t in zip(TOKENS, topics, strict=True))
        total = sum(lgamma(n[d, t] + PRIORS.alpha) for d in range(2) for t in range(T))
        for kind, t in product(range(2), range(T)):
            total += sum(lgamma(m[kind, t, x] + PRIORS.beta) for x in range(X))
            total -= lgamma(sum(m[kind, t, x] for x in range(X)) + X * PRIORS.beta)
        return exp(total)

    exact = normalised({topics: joint(topics) for topics in product(range(T), repeat=len(TOKENS))})
    seen = [sampler.sweep_tokens() or token_topics(sampler) for _ in range(DRAWS)]
    assert distance(seen, exact) < 0.035
    assert distance(seen, dict.fromkeys(exact, 1 / len(exact))) > 0.2


def conditional(use, state, topics, triggered):
    """The chance of each (topic, trigger) of one use of a hashtag, given all else."""
    d, h = USES[use]
    tokens = [(post, (kind, x), t) for (post, kind, x), t in zip(TOKENS, topics, strict=True)]
    others = [(*USES[other], *choice) for other, choice in enumerate(state) if other != use]
    c = Counter()
    for post, tag, t, trigger in others:
        sources = [(0, trigger)] if triggered else [x for at, x, topic in tokens if (at, topic) == (post, t)]
        c.update((t, x, tag) for x in sources)
    n = Counter([t for post, _, t in tokens if post == d] + [t for post, _, t, _ in others if post == d])

    def tr(t, x):
        return (c[t, x, h] + PRIORS.gamma) / (sum(c[t, x, tag] for tag in range(H)) + H * PRIORS.gamma)

    if triggered:
        return normalised({(t, x): (n[t] + PRIORS.alpha) * tr(t, (0, x)) for t in range(T) for x in WORDS[d]})
    means = [np.mean([tr(t, x) for post, x, topic in tokens if (post, topic) == (d, t)] or [1 / H]) for t in range(T)]
    return normalised({(t, -1): (n[t] + PRIORS.alpha) * means[t] for t in range(T)})


@pytest.mark.parametrize(("triggered", "seed"), [(False, 0), (False, 1), (True, 2)])
def test_hashtag_sweeps_settle_where_the_enumerated_chain_does(triggered, seed):
    sampler = Sampler(pairs_of(), PRIORS, np.random.default_rng(seed), triggered=triggered)
    topics = token_topics(sampler)

    def state():
        return tuple(zip(sampler.uses[2].tolist(), sampler.triggers.tolist(), strict=True))

    exact = {state(): 1.0}
    for use in list(range(len(USES))) * 40:
        moved = defaultdict(float)
        for before, chance in exact.items():
            for choice, share in conditional(use, before, topics, triggered).items():
                moved[(*before[:use], choice, *before[use + 1 :])] += chance * share
        exact = moved
    seen = [sampler.sweep_hashtags() or state() for _ in range(DRAWS)]
    assert distance(seen, exact) < 0.035
    assert distance(seen, dict.fromkeys(exact, 1 / len(exact))) > 0.1


def test_the_collected_counts_are_those_of_the_last_state():
    sampler = Sampler(pairs := pairs_of(), PRIORS, np.random.default_rng(3))
    sampler.sweep_hashtags(sums := np.zeros((len(pairs.tokens), T), np.float32))
    expected = np.zeros((H, 2 * X, T))
    for (d, h), t in zip(USES, sampler.uses[2], strict=True):
        for (post, kind, x), topic in zip(TOKENS, token_topics(sampler), strict=True):
            expected[h, kind * X + x, t] += (post, topic) == (d, t)
    assert sums.sum() == expected.sum() > 0
    assert (sums == expected[np.repeat(range(H), np.diff(pairs.starts)), pairs.tokens]).all()


def random_corpus(rng, posts=40):
    words, visual = ([rng.integers(size, size=rng.integers(5)).tolist() for _ in range(posts)] for size in (9, 6))
    return words, visual, [rng.permutation(4)[: rng.integers(1, 3)].tolist() for _ in range(posts)], (9, 6, 4)


def test_ibm_model_1_agrees_with_plain_em():
    words, visual, tags, sizes = corpus = random_corpus(np.random.default_rng(0))
    expected = []
    for posts, size in zip((words, visual), sizes, strict=False):
        table = np.ones((size, 4))
        for _ in range(5):
            shares = np.zeros_like(table)
            for post, used in zip(posts, tags, strict=True):
                for h, x in product(used, post):
                    shares[x, h] += table[x, h] / table[post, h].sum()
            table = shares / shares.sum(axis=1, keepdims=True)
        expected.append(table)
    assert pairs_of(*corpus).ibm_model_1().toarray() == pytest.approx(np.vstack(expected), abs=1e-5)


def test_scores_follow_the_formula():
    rng = np.random.default_rng(1)
    model = Translation.fit(Sampler(pairs_of(*random_corpus(rng)), PRIORS, rng), sweeps=10)
    bags = bag([[1, 4, 4]], 9), bag([[2, 5]], 6)
    counts, ibm, theta = model.counts.toarray().reshape(15, T, 4), model.ibm.toarray(), model._mixtures(bags)[0]
    tr = (counts + PRIORS.gamma) / (counts + PRIORS.gamma).sum(axis=2, keepdims=True)
    for found, tokens in zip(model.chances(bags, 0.8), ([1, 4, 4], [11, 14]), strict=True):
        weight = model.idf[tokens] / model.idf[tokens].sum()
        assert found[0] == pytest.approx(weight @ (0.8 * theta @ tr[tokens] + 0.2 * ibm[tokens]), abs=1e-5)


def test_a_table_past_its_limit_keeps_its_largest_counts(monkeypatch):
    def fitted():
        rng = np.random.default_rng(1)
        return Translation.fit(Sampler(pairs_of(*random_corpus(rng)), PRIORS, rng), sweeps=50).counts

    whole = fitted()
    monkeypatch.setattr(translation, "MOST_CELLS", 30)
    pruned = fitted()
    assert 20 < pruned.nnz <= 30 < whole.nnz
    assert sorted(pruned.data) == sorted(whole.data)[-pruned.nnz :]
