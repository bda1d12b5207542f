"""The floor: the users with the most posts."""

from __future__ import annotations

import numpy as np
import polars as pl
from numpy.random import Generator

from ripplecast.arrays import Floats, Ints, owners
from ripplecast.corpus.prefixes import Prefixes
from ripplecast.corpus.view import Corpus, derived
from ripplecast.errors import TooLittleData
from ripplecast.ids import UNKNOWN
from ripplecast.questions.spread.chains import LACKING, chains
from ripplecast.questions.spread.model import Ranking, SpreadModel
from ripplecast.settings import Settings


class Naive(SpreadModel):
    config: Settings

    def fit(self, past: Corpus, rng: Generator) -> None:
        if not len(chains(past)):
            raise TooLittleData(LACKING)
        self.examples = int((past.authors != UNKNOWN).sum())

    def predict(self, present: Corpus, prefixes: Prefixes, texts: pl.Series, top: int) -> Ranking:
        order, place, share = _by_posts(present)
        known = prefixes.user != UNKNOWN
        span = len(order) + top
        taken = np.unique(owners(prefixes.indptr)[known] * span + place[prefixes.user[known]])
        # A row's k-th free place is k plus the number of taken places with at most k free ones before them.
        row_starts = np.arange(len(prefixes)) * span
        first = np.searchsorted(taken, row_starts)
        free_before = taken - (np.arange(len(taken)) - first[taken // span])
        free = np.arange(top) + np.searchsorted(free_before, row_starts[:, None] + np.arange(top), "right")
        free -= first[:, None]
        user = order[np.minimum(free, len(order) - 1)]
        return Ranking(np.where(free < len(order), user, UNKNOWN), share[user])


@derived
def _by_posts(corpus: Corpus) -> tuple[Ints, Ints, Floats]:
    """Users by their number of posts, each one's place in that order, and their share of all posts."""
    counts = np.bincount(corpus.authors[corpus.authors != UNKNOWN], minlength=len(corpus.people))
    order = np.argsort(-counts, kind="stable")
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    return order, place, counts / counts.sum()
