"""Forecasting counts from their levels over short and long memories, weighted as other series' pasts suggest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ripplecast.arrays import Floats
from ripplecast.questions.popularity.ranges import HIGH, LOW, Errors

_HALF_LIVES = np.array([1, 3, 12, 48, 240])  # steps
_USUAL = np.array([0.2, 0.3, 0.3, 0.1, 0, 0, 0, 0.2, 0.4, 0.4])  # the terms' weights, with little to learn from
_SHRINK = 50
_STEADY = 0.4  # the relative variance of its rate at which a series stops counting as steady
_WARM_UP = 3  # steps
_MOST_ORIGINS = 20_000


@dataclass(frozen=True)
class Forecaster:
    weights: Floats  # terms by steps ahead
    of_steps: Errors
    of_totals: Errors
    examples: int

    @classmethod
    def fit(cls, counts: Floats, rhythm: Floats) -> Forecaster:
        """From every moment of every series at which it had been seen and the outcome is known."""
        back, ahead = counts.shape[1], len(rhythm) - counts.shape[1]
        series, origin = np.nonzero(np.cumsum(counts, axis=1)[:, _WARM_UP : back - ahead])
        series, origin = (places[:: len(series) // _MOST_ORIGINS + 1] for places in (series, origin + _WARM_UP))
        rates, steady = (past[series, origin] for past in _states(counts, rhythm))
        terms = _terms(rates, steady)
        truth = sliding_window_view(counts, ahead, axis=1)[series, origin + 1]
        busy = sliding_window_view(rhythm, ahead)[origin + 1]

        weighted = terms.T / (rates[:, 2] + 0.2) ** 1.5  # between Poisson and proportional noise
        misfit, penalty = truth / busy - (terms @ _USUAL)[:, None], _SHRINK * np.eye(len(_USUAL))
        weights = _USUAL[:, None] + np.linalg.solve(weighted @ terms + penalty, weighted @ misfit)
        guess = np.maximum(terms @ weights, 0) * busy
        some = np.arange(len(guess)), np.arange(len(guess)) % ahead
        pairs = (guess[some], truth[some]), (guess.sum(axis=1), truth.sum(axis=1))
        errors = (Errors.fit(np.log2(1 + given), np.log2(1 + true), _scale(given, steady)) for given, true in pairs)
        return cls(weights, next(errors), next(errors), len(guess))

    def totals(self, counts: Floats, rhythm: Floats) -> dict[str, Floats]:
        """Each series' `forecast`, `low` and `high` over the whole horizon."""
        steps, steady = self._steps(counts, rhythm)
        return _with_range(steps.sum(axis=1), steady, self.of_totals)

    def curve(self, counts: Floats, rhythm: Floats) -> dict[str, Floats]:
        """The same for each coming step of the first series."""
        steps, steady = self._steps(counts, rhythm)
        return _with_range(steps[0], steady[:1], self.of_steps)

    def _steps(self, counts: Floats, rhythm: Floats) -> tuple[Floats, Floats]:
        rates, steady = (past[:, -1] for past in _states(counts, rhythm))
        return np.maximum(_terms(rates, steady) @ self.weights, 0) * rhythm[counts.shape[1] :], steady


def usual(counts: Floats, rhythm: Floats) -> Floats:
    """What each series would get over the horizon at the mean rate that it had until a horizon ago."""
    back = counts.shape[1]
    until = 2 * back - len(rhythm)
    return counts[:, :until].sum(axis=1) / rhythm[:until].sum() * rhythm[back:].sum()


def _states(counts: Floats, rhythm: Floats) -> tuple[Floats, Floats]:
    """At each step, each series' rates, and how steady it has been: 1 where it varied no more than Poisson counts."""
    rates = _rates(counts, rhythm)
    squares = _rates(counts * (counts - 1) / rhythm[: counts.shape[1]], rhythm)[..., -1]
    variance = np.maximum(squares / (rates[..., -1] ** 2 + 1e-9) - 1, 0)
    return rates, np.exp(-((variance / _STEADY) ** 2))


def _rates(counts: Floats, rhythm: Floats) -> Floats:
    """Series by steps by memories, free of the rhythm."""
    keep, sums = 0.5 ** (1 / _HALF_LIVES), np.zeros((len(counts), len(_HALF_LIVES)))
    rates, exposure = np.empty((*counts.shape, len(keep))), np.zeros(len(keep))
    for step in range(counts.shape[1]):
        sums, exposure = keep * sums + counts[:, step, None], keep * exposure + rhythm[step]
        rates[:, step] = sums / exposure
    return rates


def _terms(rates: Floats, steady: Floats) -> Floats:
    """A series in flux goes by its rates and surges, a steady one by its long memories."""
    surges = np.maximum(rates[:, 1:3] - rates[:, 3:] - np.sqrt(rates[:, 3:4] + 0.1) * (0.5, 0.25), 0)
    return np.hstack([(1 - steady[:, None]) * np.hstack([rates, surges]), steady[:, None] * rates[:, 2:]])


def _scale(forecast: Floats, steady: Floats) -> Floats:
    """The likely size of a log error: Poisson noise, and the doubt about a series in flux."""
    return np.sqrt(2 / (1 + forecast) + 0.03 + 0.5 * (1 - steady))


def _with_range(forecast: Floats, steady: Floats, errors: Errors) -> dict[str, Floats]:
    outcomes = errors.outcomes(np.log2(1 + forecast), _scale(forecast, steady))
    (low, high), forecast = np.round(np.maximum(2 ** outcomes[:, [LOW, HIGH]].T - 1, 0)), np.round(forecast, 2)
    return {"forecast": forecast, "low": np.minimum(low, forecast), "high": np.maximum(high, forecast)}
