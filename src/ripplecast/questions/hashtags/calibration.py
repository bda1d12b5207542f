"""From a model's scores to the chance that the author uses each hashtag."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from ripplecast.arrays import Bools, Floats, sigmoid
from ripplecast.learning.logistic import Regression
from ripplecast.saved import saved

LISTED = 10  # the head of a ranking, against which each score is judged
_PENALTY = 1
_LIMIT = 30.0  # of scores and of gaps between them


@saved
@dataclass(frozen=True)
class Calibration:
    """A logistic regression on a hashtag's score, its rank, and its standing among the best."""

    regression: Regression

    @classmethod
    def fit(cls, ranked: pl.DataFrame, used: Bools) -> Calibration:
        """`ranked` has `row`, `rank` and `score`, for posts that the model has not learned from."""
        return cls(Regression.fit(_inputs(ranked), used, np.zeros(len(used)), _PENALTY))

    def __call__(self, ranked: pl.DataFrame) -> pl.Series:
        """It never rises down a ranking."""
        chances = ranked.select("row", confidence=sigmoid(self.regression.predict(_inputs(ranked))))
        return chances.select(pl.col("confidence").cum_min().over("row")).to_series()


def _inputs(ranked: pl.DataFrame) -> Floats:
    score, rank = ranked["score"].to_numpy(), ranked["rank"].to_numpy()
    best = np.arange(len(rank)) - (rank - 1)
    gap = np.maximum(score - score[best], -_LIMIT)
    crowd = np.log(np.bincount(best, np.exp(gap) * (rank <= LISTED))[best])
    return np.column_stack([np.clip(score, -_LIMIT, _LIMIT), gap, crowd, np.log(rank)])
