"""What every search model is: a way to find a pool of posts, and a score for each."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from numpy.random import Generator

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.ids import UNKNOWN
from ripplecast.learning.model import Model
from ripplecast.progress import track
from ripplecast.questions.search.pairs import Lesson
from ripplecast.questions.search.pool import Features, Pool
from ripplecast.questions.search.query import Query, post_rows, read_queries
from ripplecast.questions.search.question import judged_queries
from ripplecast.questions.search.retrieval import by_bm25, gather
from ripplecast.settings import Settings

MOST_QUERIES = 600  # that are learned from


class SearchModel(Model):
    config: Settings

    def pool(self, corpus: Corpus, query: Query) -> Pool:
        return gather(corpus, query, by_bm25)

    @abstractmethod
    def predict(self, pool: Pool) -> Floats:
        """A score for each post of a pool, which is never empty."""

    def explain(self, pool: Pool, places: Ints) -> Features:
        """How far each named feature moved these posts' scores from the pool's mean."""
        return {}

    def lessons(
        self, past: Corpus, rng: Generator, describe: Callable[[Pool], Floats], most: int = MOST_QUERIES
    ) -> list[Lesson]:
        """One for each judged query whose pool holds posts of different grades."""
        asked = judged_queries(past)
        asked = asked[np.sort(rng.permutation(asked.height)[:most])]
        judgments = past.judgments.join(asked, on="id", how="semi")
        judgments = judgments.with_columns(row=post_rows(past, judgments["post_id"])).filter(pl.col("row") != UNKNOWN)
        by_query, found = judgments.partition_by("id", as_dict=True), []
        for name, query in zip(track(asked["id"], "Reading judged queries"), read_queries(past, asked), strict=True):
            pool, judged = self.pool(past, query), by_query.get((name,), judgments.clear())
            rows = pl.Series(pool.rows, dtype=pl.Int32)
            grades = rows.replace_strict(judged["row"], judged["grade"], default=None, return_dtype=pl.Float64)
            if grades.fill_null(0).n_unique() > 1:
                found.append(Lesson.of(describe(pool), grades.to_numpy()))
        return found


def matrix(features: Features, names: Sequence[str]) -> Floats:
    return np.array([features[name] for name in names], np.float32).T
