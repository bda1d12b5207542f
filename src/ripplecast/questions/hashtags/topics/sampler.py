"""The state of the topical translation models' Gibbs sampler."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Floats
from ripplecast.questions.hashtags.topics import gibbs
from ripplecast.questions.hashtags.topics.pairs import Pairs


@dataclass(frozen=True)
class Priors:
    topics: int
    alpha: float
    beta: float
    gamma: float


class Sampler:
    """With `triggered`, one word of its post is drawn for each hashtag, and that alone translates to it."""

    def __init__(self, pairs: Pairs, priors: Priors, rng: Generator, *, triggered: bool = False) -> None:
        self.pairs, self.priors, self.rng = pairs, priors, rng
        words, count = pairs.bags[0], priors.topics
        self.kinds = tuple(
            (bag.tokens, bag.starts, rng.integers(count, size=len(bag.tokens), dtype=np.uint8)) for bag in pairs.bags
        )
        self.uses = pairs.posts, pairs.post_starts, rng.integers(count, size=len(pairs.posts), dtype=np.uint8)
        lengths = np.diff(words.starts)
        self.triggers = np.full(len(pairs.posts), -1, np.int32)
        if triggered:
            worded = lengths[pairs.posts] > 0
            posts = pairs.posts[worded]
            self.triggers[worded] = words.tokens[words.starts[posts] + rng.integers(lengths[posts])]

        self.in_post = np.zeros((len(lengths), count), np.float32)
        self.of_token = [np.zeros((bag.size, count), np.float32) for bag in pairs.bags]
        for kind, of_token in zip(self.kinds, self.of_token, strict=True):
            gibbs.count_topics(kind, self.in_post, of_token)
        np.add.at(self.in_post, (pairs.posts, self.uses[2]), 1)
        self._totals = [counts.sum(axis=0, dtype=float) + len(counts) * priors.beta for counts in self.of_token]
        self._own, self._overall = np.zeros((2, pairs.shape[0], count), np.float32)
        self._running = np.empty(count * max(1, int(lengths.max())), np.float32)

    def sweep_tokens(self) -> None:
        alphas = (np.float32(self.priors.alpha),) * self.priors.topics
        for kind, of_token, totals in zip(self.kinds, self.of_token, self._totals, strict=True):
            gibbs.sweep_tokens(kind, self.in_post, of_token, totals, alphas, np.float32(self.priors.beta), self._seed())

    def sweep_hashtags(self, sums: Floats | None = None) -> None:
        """The translation counts of each pair and topic are added to `sums`."""
        pairs, tables = self.pairs, (self._own, self._overall)
        self._overall[:] = 0
        collected = pairs.starts, pairs.tokens, np.zeros((0, 0), np.float32) if sums is None else sums
        state = self.kinds, pairs.bags[0].size, self.uses, self.triggers, self.in_post
        priors = self.priors.alpha, self.priors.gamma
        gibbs.sweep_hashtags(*state, tables, collected, priors, self._running, self._seed())  # type: ignore[arg-type]

    def emission(self) -> Floats:
        """P(token | topic) within each kind, words first."""
        kinds = zip(self.of_token, self._totals, strict=True)
        return np.vstack([(counts + self.priors.beta) / totals for counts, totals in kinds], dtype=np.float32)

    def _seed(self) -> np.uint64:
        return self.rng.integers(2**64, dtype=np.uint64)
