"""Rankers that learn nothing. Each reorders the best matches by BM25, or the candidates."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.errors import TooLittleData
from ripplecast.questions.search.features.quality import numbers
from ripplecast.questions.search.model import SearchModel
from ripplecast.questions.search.pool import Features, Pool, scaled
from ripplecast.questions.search.query import Query


class _Baseline(SearchModel):
    reason: str

    def fit(self, past: Corpus, rng: Generator) -> None:
        pass

    def explain(self, pool: Pool, places: Ints) -> Features:
        scores = self.predict(pool)
        return {self.reason: scores[places] - scores.mean()}


class Bm25(_Baseline):
    reason = "bm25"

    def predict(self, pool: Pool) -> Floats:
        return pool.bm25()


class Naive(Bm25):
    def predict(self, pool: Pool) -> Floats:
        return pool.bm25() if pool.given is None else pool.given


class Chronological(_Baseline):
    reason = "recency"

    def fit(self, past: Corpus, rng: Generator) -> None:
        if past.newest is None:
            raise TooLittleData("`chronological` needs the posts' times, and the store has none.")

    def pool(self, corpus: Corpus, query: Query) -> Pool:
        return super().pool(corpus, replace(query, recent=True))

    def predict(self, pool: Pool) -> Floats:
        return np.arange(len(pool), dtype=np.float64)


class Authority(_Baseline):
    reason = "followers"

    def fit(self, past: Corpus, rng: Generator) -> None:
        if past.users["followers"].is_null().all():
            raise TooLittleData("`authority` needs follower counts. Import a table of users that has them.")

    def predict(self, pool: Pool) -> Floats:
        """BM25 only breaks ties."""
        followers = numbers(pool.corpus.profiles(pool.posts("author_id").to_series())["followers"])
        return np.unique(np.nan_to_num(followers, nan=-1), return_inverse=True)[1] + scaled(pool.bm25()) / 2
