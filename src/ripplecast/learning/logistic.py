"""Logistic regression with an offset for each row, which scikit-learn's lacks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ripplecast.arrays import Bools, Floats, sigmoid
from ripplecast.saved import saved

_MOST_STEPS = 20
_SETTLED = 1e-4  # stop at this relative fall in the loss
_CURVATURE_ROWS = 40_000  # enough to steer by; the gradient uses every row


def base_log_odds(label: Bools, offset: Floats, weight: Floats | None = None) -> float:
    """The one value that, added to every offset, fits the labels best."""
    return Regression.fit(np.empty((len(label), 0)), label, offset, 1, weight).bias


@saved
@dataclass(frozen=True)
class Regression:
    centre: Floats
    weights: Floats
    bias: float

    @classmethod
    def fit(
        cls, table: Floats, label: Bools, offset: Floats, penalty: float, weight: Floats | None = None
    ) -> Regression:
        """By Newton's method. `penalty` is L2, on standardised columns. `predict` leaves the offset out."""
        sample = table[:: len(table) // _CURVATURE_ROWS + 1].astype(np.float64)
        centre, spread = sample.mean(0).astype(np.float32), (sample.std(0) + 1e-3).astype(np.float32)
        inputs = np.ones((len(table), table.shape[1] + 1), np.float32)
        inputs[:, :-1] = (table - centre) / spread
        ridge = np.append(np.full(table.shape[1], penalty), 1e-3)
        solved = _newton(inputs, label, offset, np.ones(len(label)) if weight is None else weight, ridge)
        return cls(centre, solved[:-1] / spread, float(solved[-1]))

    def predict(self, table: Floats) -> Floats:
        """Log-odds."""
        return (table - self.centre) @ self.weights + self.bias

    def contributions(self, table: Floats) -> Floats:
        return (table - self.centre) * self.weights


def _newton(inputs: Floats, label: Bools, offset: Floats, weight: Floats, ridge: Floats) -> Floats:
    def judge(solution: Floats) -> tuple[float, Floats]:
        odds = inputs @ solution.astype(np.float32) + offset
        return float(weight @ (np.logaddexp(0, odds) - label * odds) + ridge @ solution**2 / 2), odds

    solution, stride = np.zeros(len(ridge)), len(label) // _CURVATURE_ROWS + 1
    solution[-1] = np.log((label.sum() + 0.5) / ((~label).sum() + 0.5)) - np.median(offset)
    loss, odds = judge(solution)
    for _ in range(_MOST_STEPS):
        chance = sigmoid(odds)
        steep = inputs[::stride] * np.sqrt(stride * weight * chance * (1 - chance))[::stride, None].astype(np.float32)
        slope = (weight * (chance - label)).astype(np.float32) @ inputs + ridge * solution
        step, before = np.linalg.solve(steep.T @ steep + np.diag(ridge), slope), loss
        while (tried := judge(solution - step))[0] > before * (1 + _SETTLED):
            step /= 2
        solution, (loss, odds) = solution - step, tried
        if before - loss < _SETTLED * loss:
            break
    return solution
