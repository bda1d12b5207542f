"""The most probable log parameters of each cascade under a normal prior, for all cascades side by side."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ripplecast.arrays import Floats, Ints
from ripplecast.learning.ridge import Ridge
from ripplecast.saved import saved

# (rows, their log parameters) -> each one's log-likelihood, its gradient, and its Fisher information
Likelihood = Callable[[Ints, Floats], tuple[Floats, Floats, Floats]]

_MOST_STEPS = 80
_LONGEST_STEP = 1.5  # in any log parameter
_SETTLED = 1e-3  # of log-posterior that is left to gain
_VAGUE_DEVIATION = 2.0
_LEAST_VARIANCE = 0.05
_SHRINKAGE = 100  # of the traits' slopes


@saved
@dataclass(frozen=True)
class Prior:
    """A normal distribution over log parameters, whose mean is linear in a post's traits, if it has any."""

    mean: Ridge
    precision: Floats

    @classmethod
    def fit(cls, likelihood: Likelihood, guesses: Floats, bounds: Floats, traits: Floats) -> Prior:
        """From fits to whole cascades, each under a vague prior about its guess."""
        unit = np.eye(guesses.shape[1])
        fits = most_probable(likelihood, guesses, unit / _VAGUE_DEVIATION**2, bounds)
        mean = Ridge.fit(traits, fits, _SHRINKAGE)
        misses = fits - mean.predict(traits)
        return cls(mean, np.linalg.inv(misses.T @ misses / len(fits) + _LEAST_VARIANCE * unit))

    def update(self, likelihood: Likelihood, bounds: Floats, traits: Floats) -> Floats:
        return most_probable(likelihood, self.mean.predict(traits), self.precision, bounds)


def most_probable(likelihood: Likelihood, means: Floats, precision: Floats, bounds: Floats) -> Floats:
    """Fisher scoring from the prior's means. Each row halves its own steps and stops by itself, as it would alone."""
    (low, high), unit = bounds, np.eye(len(precision))
    best = np.clip(means, low, high)
    height, direction, pace = np.full(len(best), -np.inf), np.zeros_like(best), np.ones(len(best))
    promise, rows = np.zeros(len(best)), np.arange(len(best))
    for _ in range(_MOST_STEPS):
        tried = np.minimum(np.maximum(best[rows] + pace[rows, None] * direction[rows], low), high)
        value, slope, information = likelihood(rows, tried)
        pull = (means[rows] - tried) @ precision
        value, slope = value - (pull * (means[rows] - tried)).sum(axis=1) / 2, slope + pull

        free = np.where(slope > 0, tried < high, tried > low)  # a parameter that presses on its bound stays there
        curvature = np.where(free[:, :, None] & free[:, None], information + precision, unit)
        step = np.linalg.solve(curvature, (slope * free)[:, :, None])[:, :, 0]
        step /= np.maximum(np.abs(step).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)

        better = value > height[rows]
        moved = rows[better]
        best[moved], height[moved], direction[moved] = tried[better], value[better], step[better]
        promise[moved] = (step * slope).sum(axis=1)[better]
        pace[rows] = np.where(better, np.minimum(1.5 * pace[rows], 1), pace[rows] / 2)
        rows = rows[pace[rows] * promise[rows] > _SETTLED]
        if not len(rows):
            break
    return best
