"""From a model's scores to the chance that the author uses each hashtag."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from ripplecast.arrays import Bools, Floats
from ripplecast.saved import saved

LISTED = 10  # the head of a ranking, against which each score is judged
_NEWTON_STEPS = 30
_PENALTY = 0.3
_LIMIT = 30.0  # of log-odds and of gaps between scores


@saved
@dataclass(frozen=True)
class Calibration:
    """A logistic regression on a hashtag's score, its rank, and its standing among the best."""

    weights: Floats

    @classmethod
    def fit(cls, ranked: pl.DataFrame, used: Bools) -> Calibration:
        """`ranked` has `row`, `rank` and `score`, for posts that the model has not learned from."""
        inputs = _inputs(ranked)
        weights = np.zeros(inputs.shape[1])

        def loss(weights: Floats) -> float:
            odds = inputs @ weights
            return float(np.logaddexp(0, odds).sum() - odds @ used + _PENALTY * weights @ weights / 2)

        for _ in range(_NEWTON_STEPS):
            chance = _sigmoid(inputs @ weights)
            curvature = (inputs.T * (chance * (1 - chance))) @ inputs + _PENALTY * np.eye(len(weights))
            step = np.linalg.solve(curvature, inputs.T @ (used - chance) - _PENALTY * weights)
            weights = min((weights + step / 2**halvings for halvings in range(4)), key=loss)
            if np.abs(step).max() < 1e-6:
                break
        return cls(weights)

    def __call__(self, ranked: pl.DataFrame) -> pl.Series:
        """It never rises down a ranking."""
        chances = pl.DataFrame({"row": ranked["row"], "confidence": _sigmoid(_inputs(ranked) @ self.weights)})
        return chances.select(pl.col("confidence").cum_min().over("row")).to_series()


def _inputs(ranked: pl.DataFrame) -> Floats:
    score, rank = ranked["score"].to_numpy(), ranked["rank"].to_numpy()
    best = np.arange(len(rank)) - (rank - 1)
    gap = np.maximum(score - score[best], -_LIMIT)
    crowd = np.log(np.bincount(best, np.exp(gap) * (rank <= LISTED))[best])
    return np.column_stack([np.ones(len(rank)), np.clip(score, -_LIMIT, _LIMIT), gap, crowd, np.log(rank)])


def _sigmoid(odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(odds, -_LIMIT, _LIMIT)))
