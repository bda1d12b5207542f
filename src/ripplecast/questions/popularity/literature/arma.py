"""ARMA(2, 1) (Song, Li and Quan, 2018) on log counts less their usual course, with one fit for all cascades."""

from __future__ import annotations

import math

import numpy as np

from ripplecast.arrays import Floats
from ripplecast.learning.ridge import Ridge
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.common.curves import BINS, CurveModel, Parameters

_MOST_SLICES = 24 * BINS  # the calibration stands for the rest of a longer horizon
_MOST_LOG_COUNT = 20
_INVERTIBLE = 0.99


class Arma(CurveModel):
    def study(self, examples: Examples) -> None:
        slices = min(math.ceil(BINS * examples.horizon[0] / examples.window[0]), _MOST_SLICES)
        logs = np.log1p(examples.whole().bins(examples.window * slices / BINS, slices))
        self.course = logs.mean(axis=0)
        self.phi, self.theta = coefficients(logs - self.course)

    def extend(self, examples: Examples) -> tuple[Floats, Parameters]:
        series = np.log1p(examples.events.bins(examples.window, BINS)) - self.course[:BINS]
        filtered = _without_moving_average(series, self.theta)
        shock = filtered[:, -1] - filtered[:, [-2, -3]] @ self.phi
        last, before, growth = series[:, -1], series[:, -2], np.zeros(len(examples))
        for usual in self.course[BINS:]:
            ahead = self.phi[0] * last + self.phi[1] * before + self.theta * shock
            last, before, shock = np.clip(ahead, -_MOST_LOG_COUNT, _MOST_LOG_COUNT), last, np.zeros_like(shock)
            growth += np.expm1(np.maximum(last + usual, 0))
        shared = {"ar1": self.phi[0], "ar2": self.phi[1], "ma1": self.theta}
        return growth, {name: np.full(len(examples), value) for name, value in shared.items()}


def coefficients(series: Floats) -> tuple[Floats, float]:
    """Conditional least squares over all rows. Given the moving average, the rest is a linear regression."""
    from scipy.optimize import minimize_scalar

    def regress(theta: float) -> tuple[Floats, float]:
        filtered = _without_moving_average(series, theta)
        lags, truth = np.array([filtered[:, 1:-1].ravel(), filtered[:, :-2].ravel()]).T, filtered[:, 2:].ravel()
        line = Ridge.fit(lags, truth, penalty=1e-6)
        return line.slopes, float(np.mean((line.predict(lags) - truth) ** 2))

    best = minimize_scalar(lambda theta: regress(theta)[1], bounds=(-_INVERTIBLE, _INVERTIBLE), options={"xatol": 1e-3})
    return regress(best.x)[0], float(best.x)


def _without_moving_average(series: Floats, theta: float) -> Floats:
    filtered = series.T.copy()
    for step in range(1, len(filtered)):
        filtered[step] -= theta * filtered[step - 1]
    return filtered.T
