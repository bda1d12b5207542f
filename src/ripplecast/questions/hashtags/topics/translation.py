"""A fitted topical translation model: from tokens to hashtags, through topics."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csc_array, csr_array

from ripplecast.arrays import Floats, offsets, owners
from ripplecast.progress import track
from ripplecast.questions.hashtags.topics import gibbs
from ripplecast.questions.hashtags.topics.pairs import Pairs
from ripplecast.questions.hashtags.topics.sampler import Sampler
from ripplecast.questions.hashtags.topics.vocabulary import Bag
from ripplecast.saved import saved

INFERENCE_SWEEPS = 30
AVERAGED = 0.2  # of the sweeps, the last
MOST_CELLS = 25_000_000  # of the table; beyond that, the smallest counts are dropped


@saved
@dataclass(frozen=True)
class Translation:
    """Tokens are numbered words first, then visual words."""

    alpha: float
    gamma: float
    emission: Floats  # tokens by topics
    counts: csr_array  # a row for each token and topic, a column for each hashtag
    totals: Floats  # of those rows, as tokens by topics
    ibm: csr_array
    idf: Floats

    @classmethod
    def fit(cls, sampler: Sampler, sweeps: int) -> Translation:
        pairs, priors = sampler.pairs, sampler.priors
        counts, totals = _table(pairs, _mean_counts(sampler, sweeps))
        idf = np.concatenate([bag.idf() for bag in pairs.bags])
        return cls(priors.alpha, priors.gamma, sampler.emission(), counts.tocsr(), totals, pairs.ibm_model_1(), idf)

    def chances(self, bags: tuple[Bag, Bag], topical: float) -> list[Floats]:
        """Posts by hashtags, from each kind of token. `topical` is lambda: the rest goes to IBM Model 1."""
        firsts, (size, topics), posts = (0, bags[0].size), self.totals.shape, len(bags[0].starts) - 1
        mixture, chances = self._mixtures(bags), []
        for bag, first in zip(bags, firsts, strict=True):
            post, token = owners(bag.starts), bag.tokens + first
            weight = (self.idf[token] / np.bincount(post, self.idf[token])[post]).astype(np.float32)
            share = weight[:, None] * mixture[post] / (self.totals[token] + np.float32(self.ibm.shape[1] * self.gamma))
            rows = (token[:, None] * topics + np.arange(topics, dtype=np.int32)).ravel()
            starts = bag.starts.astype(np.int32)
            by_topic = (
                csr_array((share.ravel(), rows, starts * topics), (posts, size * topics)) @ self.counts
            ).toarray()
            by_topic += self.gamma * np.bincount(post, share.sum(axis=1), posts)[:, None]
            plain = (csr_array((weight, token, starts), (posts, size)) @ self.ibm).toarray()
            chances.append(topical * by_topic + (1 - topical) * plain)
        return chances

    def _mixtures(self, bags: tuple[Bag, Bag]) -> Floats:
        words, visual = bags
        order = np.argsort(np.concatenate([owners(words.starts), owners(visual.starts)]), kind="stable")
        tokens = np.concatenate([words.tokens, visual.tokens + words.size])[order]
        in_post = np.zeros((len(words.starts) - 1, self.emission.shape[1]), np.float32)
        gibbs.infer(tokens, words.starts + visual.starts, self.emission, self.alpha, INFERENCE_SWEEPS, in_post)
        return (in_post + self.alpha) / (in_post + self.alpha).sum(axis=1, keepdims=True)


def _mean_counts(sampler: Sampler, sweeps: int) -> Floats:
    averaged = max(1, round(AVERAGED * sweeps))
    sums = np.zeros((len(sampler.pairs.tokens), sampler.priors.topics), np.float32)
    for sweep in track(range(sweeps), "Sampling topics"):
        sampler.sweep_tokens()
        sampler.sweep_hashtags(sums if sweep >= sweeps - averaged else None)
    sums /= averaged
    return sums


def _table(pairs: Pairs, means: Floats) -> tuple[csc_array, Floats]:
    """Pairs by topics as a sparse table, a hashtag at a time, and its sums over hashtags."""
    (size, tags), topics = pairs.shape, means.shape[1]
    least = (
        np.quantile(means[:: len(means) // 100_000 + 1], 1 - MOST_CELLS / means.size) if means.size > MOST_CELLS else 0
    )
    totals, rows, values = np.zeros((size, topics), np.float32), [], []
    for first, end in pairwise(pairs.starts):
        tokens, block = pairs.tokens[first:end], means[first:end]
        totals[tokens] += block
        pair, topic = np.nonzero(block > least)
        rows.append((tokens[pair] * topics + topic).astype(np.int32))
        values.append(block[pair, topic])
    starts = offsets(np.array([len(each) for each in rows])).astype(np.int32)
    return csc_array((np.concatenate(values), np.concatenate(rows), starts), (size * topics, tags)), totals
