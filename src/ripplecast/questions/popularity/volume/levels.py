"""Forecasting counts from their levels over short and long memories, weighted as other series' pasts suggest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ripplecast.arrays import Floats
from ripplecast.questions.popularity.ranges import HIGH, LOW, Errors

_HALF_LIVES = np.array([1, 3, 12, 48, 240])  # steps
_USUAL = np.array([0.1, 0.2, 0.4, 0.3, 0, 0, 0])  # the weights where there is little to learn from
_SHRINK = 20
_WARM_UP = 3  # steps
_MOST_ORIGINS = 20_000


@dataclass(frozen=True)
class Forecaster:
    weights: Floats  # levels by steps ahead
    of_steps: Errors
    of_totals: Errors
    examples: int

    @classmethod
    def fit(cls, counts: Floats, rhythm: Floats) -> Forecaster:
        """From every moment of every series at which it had been seen and the outcome is known."""
        back, ahead = counts.shape[1], len(rhythm) - counts.shape[1]
        series, origin = np.nonzero(np.cumsum(counts, axis=1)[:, _WARM_UP : back - ahead])
        series, origin = (places[:: len(series) // _MOST_ORIGINS + 1] for places in (series, origin + _WARM_UP))
        levels = _levels(counts, rhythm)[series, origin]
        truth = sliding_window_view(counts, ahead, axis=1)[series, origin + 1]
        busy = sliding_window_view(rhythm, ahead)[origin + 1]

        weighted = levels.T / (levels[:, 2] + 0.2) ** 1.5  # between Poisson and proportional noise
        misfit = truth / busy - (levels @ _USUAL)[:, None]
        weights = _USUAL[:, None] + np.linalg.solve(
            weighted @ levels + _SHRINK * np.eye(len(_USUAL)), weighted @ misfit
        )
        guess = np.maximum(levels @ weights, 0) * busy
        some = np.arange(len(guess)), np.arange(len(guess)) % ahead
        pairs = (guess[some], truth[some]), (guess.sum(axis=1), truth.sum(axis=1))
        of_steps, of_totals = (Errors.fit(np.log2(1 + given), np.log2(1 + true)) for given, true in pairs)
        return cls(weights, of_steps, of_totals, len(guess))

    def steps(self, counts: Floats, rhythm: Floats) -> Floats:
        """Each series' expected count in each coming step."""
        return np.maximum(_levels(counts, rhythm)[:, -1] @ self.weights, 0) * rhythm[counts.shape[1] :]


def with_range(forecast: Floats, errors: Errors) -> dict[str, Floats]:
    low, high = np.round(np.maximum(2 ** errors.outcomes(np.log2(1 + forecast))[:, [LOW, HIGH]].T - 1, 0))
    forecast = np.round(forecast, 2)
    return {"forecast": forecast, "low": np.minimum(low, forecast), "high": np.maximum(high, forecast)}


def usual(counts: Floats, rhythm: Floats) -> Floats:
    """What each series would get over the horizon at the mean rate that it had until a horizon ago."""
    back = counts.shape[1]
    until = 2 * back - len(rhythm)
    return counts[:, :until].sum(axis=1) / rhythm[:until].sum() * rhythm[back:].sum()


def _levels(counts: Floats, rhythm: Floats) -> Floats:
    """Series by steps by terms: the rate over each memory, free of the rhythm, and how far it is surging."""
    keep, sums, exposure = 0.5 ** (1 / _HALF_LIVES), np.zeros((len(counts), len(_HALF_LIVES))), 0.0
    rates = np.empty((*counts.shape, len(_HALF_LIVES)))
    for step in range(counts.shape[1]):
        sums, exposure = keep * sums + counts[:, step, None], keep * exposure + rhythm[step]
        rates[:, step] = sums / exposure
    noise = np.sqrt(rates[..., 3:4] + 0.1)
    return np.concatenate([rates, np.maximum(rates[..., 1:3] - rates[..., 3:] - noise * (0.5, 0.25), 0)], axis=2)
