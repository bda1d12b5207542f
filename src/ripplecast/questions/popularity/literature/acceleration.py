"""Propagation acceleration, UAPA (Zhu, Yun and Han, 2018): is it speeding up, allowing for who is awake?"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Floats
from ripplecast.learning.ridge import Ridge
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.common.curves import BINS
from ripplecast.questions.popularity.model import Estimate, PopularityModel
from ripplecast.settings import Settings


class AccelerationConfig(Settings):
    acceleration: bool = True
    activity: bool = True  # divide each slice's count by the platform's activity at that hour


class Acceleration(PopularityModel):
    config: AccelerationConfig
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "no acceleration": {"acceleration": False},
        "no activity": {"activity": False},
    }

    def learn(self, examples: Examples, rng: Generator) -> None:
        self.line = Ridge.fit(self._terms(examples), examples.log_growth)

    def estimate(self, examples: Examples) -> Estimate:
        terms = self._terms(examples)
        parameters = {"corrected_count": np.expm1(terms[:, 0]), "acceleration": terms[:, 1]}
        return Estimate(self.line.predict(terms), parameters=parameters)

    def _terms(self, examples: Examples) -> Floats:
        counts = examples.events.bins(examples.window, BINS)
        if self.config.activity:
            edges = examples.time[:, None] + examples.window[:, None] * np.linspace(0, 1, BINS + 1)
            counts = counts / np.nan_to_num(self.history.activity(edges[:, :-1], edges[:, 1:]), nan=1)
        quarters = np.log1p(counts.reshape(len(counts), 4, -1).sum(axis=2))
        acceleration = (quarters[:, 3] - quarters[:, 2]) * self.config.acceleration
        return np.column_stack([np.log1p(counts.sum(axis=1)), acceleration])
