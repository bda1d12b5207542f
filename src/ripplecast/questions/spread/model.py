"""What every spread model answers with."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import polars as pl

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.corpus.prefixes import Prefixes
from ripplecast.ids import UNKNOWN
from ripplecast.learning.model import Model


@dataclass(frozen=True)
class Ranking:
    """For each asked row, the likeliest next users, best first. `UNKNOWN` pads a row where too few are left."""

    user: Ints  # numbers in `present.people`
    chance: Floats  # of being next, given that the next user is one whom the store has seen
    similar: Ints | None = None  # the chains whose texts were taken as evidence, padded with `UNKNOWN`

    @classmethod
    def empty(cls, rows: int, top: int, similar: Ints | None = None) -> Ranking:
        return cls(np.full((rows, top), UNKNOWN, np.int32), np.zeros((rows, top)), similar)


class SpreadModel(Model):
    @abstractmethod
    def predict(self, present: Corpus, prefixes: Prefixes, texts: pl.Series, top: int) -> Ranking:
        """Rank users who are not in the row's prefix. A prefix may be empty, and may hold strangers."""


def best_places(scores: Floats, top: int) -> Ints:
    """The columns of each row's `top` highest scores, best first."""
    places = np.argpartition(-scores, min(top, scores.shape[1]) - 1, axis=1)[:, :top]
    places.sort(axis=1)
    return np.take_along_axis(places, np.argsort(-np.take_along_axis(scores, places, 1), axis=1, kind="stable"), 1)
