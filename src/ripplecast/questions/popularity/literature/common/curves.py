"""The base of the models that fit a curve to each cascade and extend it to the horizon."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Floats
from ripplecast.learning.ridge import Ridge
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.model import Estimate, PopularityModel
from ripplecast.settings import Settings

BINS = 12  # equal slices of the window
Parameters = dict[str, Floats]


class CurveConfig(Settings):
    calibrated: bool = True  # pass the curve's log forecast through a line fitted on training cascades


class CurveModel(PopularityModel):
    """A curve fitted to minutes extends badly to a day, so a line corrects it. `curve_forecast` is the raw total."""

    config: CurveConfig
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {"uncalibrated": {"calibrated": False}}
    most_examples = 10_000

    @abstractmethod
    def study(self, examples: Examples) -> None:
        """Learn what all cascades share from their whole lives."""

    @abstractmethod
    def extend(self, examples: Examples) -> tuple[Floats, Parameters]:
        """Each row's growth by its curve, and the curve's parameters."""

    def learn(self, examples: Examples, rng: Generator) -> None:
        self.study(examples)
        self.line = Ridge.fit(_logs(examples, self.extend(examples)[0]), examples.log_growth)

    def estimate(self, examples: Examples) -> Estimate:
        growth, parameters = self.extend(examples)
        logs = _logs(examples, growth)
        log_growth = self.line.predict(logs) if self.config.calibrated else logs[:, 0]
        return Estimate(log_growth, parameters={**parameters, "curve_forecast": examples.observed + growth})


def _logs(examples: Examples, growth: Floats) -> Floats:
    """Of the curve's growth and of its total. A curve that has levelled off says nothing by its growth alone."""
    return np.log2(1 + np.column_stack([growth, examples.observed + growth]))


def newest(examples: Examples, count: int) -> Examples:
    return examples.take(np.arange(len(examples))[-count:])
