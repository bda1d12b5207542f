"""Forests and boosted trees, at the sizes that the feature models share. LightGBM grows both."""

from __future__ import annotations

from dataclasses import replace

from numpy.random import Generator

from ripplecast.arrays import Array
from ripplecast.learning.trees import Trees

ROUNDS = 300
_TOTAL_RATE = 9  # rounds times rate: 0.03 at 300 rounds
_BOOTSTRAP_SHARE = 0.632  # of rows, as many as a bootstrap sample holds


def boosted(values: Array, truth: Array, rng: Generator, rounds: int = ROUNDS) -> Trees:
    shape = {"learning_rate": min(_TOTAL_RATE / rounds, 0.2), "num_leaves": 12, "min_data_in_leaf": 15, "max_bin": 63}
    sampling = {"feature_fraction": 0.4, "bagging_fraction": 0.8, "bagging_freq": 1, "seed": int(rng.integers(2**31))}
    return Trees.fit(values, truth, rounds, **shape, **sampling)  # type: ignore[arg-type]


def forest(values: Array, truth: Array, rng: Generator, trees: int, *, extra: bool = False) -> Trees:
    """Its prediction is the mean of its trees. `extra` trees split at random thresholds."""
    grown = Trees.fit(
        values,
        truth,
        trees,
        boosting="rf",
        extra_trees=extra,
        num_leaves=256,
        min_data_in_leaf=5,
        max_bin=31,
        feature_fraction_bynode=1 / 3,
        bagging_fraction=_BOOTSTRAP_SHARE,
        bagging_freq=1,
        seed=int(rng.integers(2**31)),
    )
    return replace(grown, value=grown.value / len(grown.roots))
