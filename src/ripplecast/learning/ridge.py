"""Ridge regression, kept as arrays so that answering need not import scikit-learn."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ripplecast.arrays import Floats
from ripplecast.saved import saved


@saved
@dataclass(frozen=True)
class Ridge:
    slopes: Floats
    intercept: Floats

    @classmethod
    def fit(cls, terms: Floats, truth: Floats, penalty: float = 1.0) -> Ridge:
        """`truth` may have several columns. The intercept is not penalised."""
        means = terms.mean(axis=0, dtype=np.float64)
        centred = terms - means
        slopes = np.linalg.solve(centred.T @ centred + penalty * np.eye(len(means)), centred.T @ truth)
        return cls(slopes, truth.mean(axis=0) - means @ slopes)

    def predict(self, terms: Floats) -> Floats:
        return terms @ self.slopes + self.intercept
