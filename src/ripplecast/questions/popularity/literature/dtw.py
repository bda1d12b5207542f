"""Nearest neighbours under dynamic time warping (Sermsai and Laohakiat, 2019): it will grow as its likes did."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from pydantic import NonNegativeInt, PositiveInt

from ripplecast.arrays import Floats
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.common.curves import BINS
from ripplecast.questions.popularity.model import Estimate, PopularityModel
from ripplecast.settings import Settings

_BLOCK = 8  # series whose distances stay in the processor's cache
_TOUCHING = 0.1  # added to each distance, so that a twin's weight is finite


class DtwConfig(Settings):
    neighbours: PositiveInt = 20
    band: NonNegativeInt = 2  # slices by which time may warp


class Dtw(PopularityModel):
    """Cascades with the same series are kept as one, with their number, so that ties are never broken by chance."""

    config: DtwConfig
    most_examples = 20_000

    def learn(self, examples: Examples, rng: Generator) -> None:
        self.series, kind, self.copies = np.unique(_series(examples), axis=0, return_inverse=True, return_counts=True)
        self.gains = np.bincount(kind, examples.log_growth - np.log2(1 + examples.observed)) / self.copies

    def estimate(self, examples: Examples) -> Estimate:
        series, kind = np.unique(_series(examples), axis=0, return_inverse=True)
        gains = [self._gains(series[start : start + _BLOCK]) for start in range(0, len(series), _BLOCK)]
        return Estimate(np.log2(1 + examples.observed) + np.concatenate(gains)[kind])

    def _gains(self, series: Floats) -> Floats:
        apart = distances(series, self.series, self.config.band)
        nearest = np.argsort(apart, axis=1)[:, : self.config.neighbours]
        copies = self.copies[nearest]
        wanted = np.cumsum(copies, axis=1) - copies < self.config.neighbours
        weights = wanted * copies / (np.take_along_axis(apart, nearest, axis=1) + _TOUCHING)
        return np.average(self.gains[nearest], axis=1, weights=weights)


def distances(some: Floats, others: Floats, band: int) -> Floats:
    """Between every row of `some` and every row of `others`."""
    steps, others = some.shape[1], np.ascontiguousarray(others.T)
    above: dict[int, Floats] = {-1: np.zeros((len(some), 1), some.dtype)}
    for i in range(steps):
        costs: dict[int, Floats] = {}
        for j in range(max(i - band, 0), min(i + band + 1, steps)):
            first, *rest = (way for way in (above.get(j - 1), above.get(j), costs.get(j - 1)) if way is not None)
            for way in rest:
                first = np.minimum(first, way)
            costs[j] = np.abs(some[:, i, None] - others[j]) + first
        above = costs
    return above[steps - 1]


def _series(examples: Examples) -> Floats:
    return np.log1p(examples.events.bins(examples.window, BINS), dtype=np.float32)
