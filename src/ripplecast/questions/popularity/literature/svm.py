"""Support vector machines (Klubička and Fernandez, 2018): a classifier for "hot", and a regression for the size."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from pydantic import PositiveFloat

from ripplecast.arrays import Bools, Floats, sigmoid
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.common.columns import LEAST_IN_CLASS, Columns, has_both_classes
from ripplecast.questions.popularity.model import Estimate, PopularityModel
from ripplecast.saved import saved
from ripplecast.settings import Settings

_BLOCK = 1_000  # rows whose kernel values are in memory at once


@saved
@dataclass(frozen=True)
class Machine:
    """A fitted SVM whose kernel is exp(-squared distance)."""

    supports: Floats
    pulls: Floats
    intercept: float

    @classmethod
    def of(cls, fitted: Any, slope: float = 1.0, shift: float = 0.0) -> Machine:
        return cls(fitted.support_vectors_, slope * fitted.dual_coef_[0], float(slope * fitted.intercept_[0] + shift))

    def predict(self, points: Floats) -> Floats:
        lengths, scores = np.square(self.supports).sum(axis=1), []
        for block in np.split(points, range(_BLOCK, len(points), _BLOCK)):
            apart = np.square(block).sum(axis=1, keepdims=True) + lengths - 2 * block @ self.supports.T
            scores.append(np.exp(-apart) @ self.pulls)
        return np.concatenate(scores) + self.intercept


class SvmConfig(Settings):
    c: PositiveFloat = 1.0
    epsilon: PositiveFloat = 0.1


class Svm(PopularityModel):
    config: SvmConfig
    drafts = True
    most_examples = 8_000  # training is quadratic or worse

    def weigh(self, values: Floats, hot: Bools) -> Floats:
        """Each column's weight in the squared distance."""
        return np.full(values.shape[1], 1 / values.shape[1])

    def learn(self, examples: Examples, rng: Generator) -> None:
        from sklearn.svm import SVR

        self.columns = Columns.fit(examples, rng)
        values, hot = self.columns(examples), examples.total >= self.hot
        self.weights = self.weigh(values, hot)
        points = self._points(values)
        size = SVR(gamma=1, C=self.config.c, epsilon=self.config.epsilon).fit(points, examples.log_growth)
        self.size, self.odds = Machine.of(size), self._classifier(points, hot) if has_both_classes(hot) else None

    def estimate(self, examples: Examples) -> Estimate:
        points = self._points(self.columns(examples))
        return Estimate(self.size.predict(points), sigmoid(self.odds.predict(points)) if self.odds else None)

    def _points(self, values: Floats) -> Floats:
        return (values * np.sqrt(self.weights))[:, self.weights > 0]

    def _classifier(self, points: Floats, hot: Bools) -> Machine:
        """Platt scaling, on out-of-fold scores, turns its score into log-odds."""
        from sklearn.linear_model import LogisticRegression
        from sklearn.model_selection import cross_val_predict
        from sklearn.svm import SVC

        machine = SVC(gamma=1, C=self.config.c)
        scores = cross_val_predict(machine, points, hot, cv=LEAST_IN_CLASS, method="decision_function")
        platt = LogisticRegression().fit(scores[:, None], hot)
        return Machine.of(machine.fit(points, hot), platt.coef_.item(), platt.intercept_.item())
