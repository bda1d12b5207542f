"""The trees of `auto`: those that forecast, and those that tell how far off a forecast is likely to be."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Bools, Floats
from ripplecast.learning.trees import Trees
from ripplecast.saved import saved

_SAMPLING: dict[str, Any] = {"feature_fraction": 0.4, "bagging_fraction": 0.8, "bagging_freq": 1, "max_bin": 63}
_ROUNDS = 200
_SMALL = 3_000  # examples
_RECENCY = 2  # the newest example weighs e to this power times the oldest


def forecaster(values: Floats, target: Floats, trust: list[float], rng: Generator, *, is_draft: bool) -> Trees:
    """A draft's signal is faint, so there random thresholds resist the noise. Otherwise newer posts count for more.

    `trust` scales what a split on each feature seems to gain.
    """
    if is_draft:
        return _grow(values, target, rng, _ROUNDS, extra_trees=True)
    weight = np.exp(_RECENCY * np.linspace(-0.5, 0.5, len(values)))
    return _grow(values, target, rng, _ROUNDS, weight=weight / weight.mean(), feature_contri=trust)


def _grow(values: Floats, target: Floats, rng: Generator, rounds: int, **options: Any) -> Trees:
    """More examples can afford larger trees and longer steps."""
    size = float(np.clip(np.sqrt(len(values) / _SMALL), 1, 3))
    shape: dict[str, Any] = {
        "num_leaves": int(12 * size),
        "min_data_in_leaf": int(15 * size),
        "learning_rate": 0.03 * size**0.5,
    }
    return Trees.fit(values, target, rounds, seed=int(rng.integers(2**31)), **shape, **_SAMPLING, **options)


@saved
@dataclass(frozen=True)
class Misses:
    """The size of an error, relative to the mean. Each half of the errors has its trees, which then scale the other."""

    halves: tuple[Trees, Trees]

    @classmethod
    def fit(cls, values: Floats, errors: Floats, half: Bools, rng: Generator) -> tuple[Misses, Floats]:
        sizes = (np.abs(errors) + 0.01) / (np.abs(errors).mean() + 0.01)
        first, second = (_grow(values[rows], sizes[rows], rng, 80, objective="poisson") for rows in (half, ~half))
        return cls((first, second)), np.exp(np.where(half, second.predict(values), first.predict(values)))

    def scale(self, values: Floats) -> Floats:
        return np.exp(sum(trees.predict(values) for trees in self.halves) / 2)
