"""A line through the log of the early count (after Szabo and Huberman, 2010), or for a draft of its author's counts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Floats
from ripplecast.learning.ridge import Ridge
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.model import Estimate, PopularityModel
from ripplecast.saved import saved


@saved
@dataclass(frozen=True)
class Line:
    level: float
    means: Floats
    slopes: Floats

    @classmethod
    def fit(cls, examples: Examples) -> Line:
        terms, truth = _terms(examples), examples.log_growth
        return cls(float(truth.mean()), terms.mean(axis=0), Ridge.fit(terms, truth).slopes)

    def estimate(self, examples: Examples) -> Estimate:
        parts = (_terms(examples) - self.means) * self.slopes
        effects = {"record" if examples.is_draft else "count": parts[:, 0], "age": parts[:, 1:].sum(axis=1)}
        return Estimate(self.level + parts.sum(axis=1), effects=effects)


class LogCount(PopularityModel):
    drafts = any_age = True

    def learn(self, examples: Examples, rng: Generator) -> None:
        self.line = Line.fit(examples)

    def estimate(self, examples: Examples) -> Estimate:
        return self.line.estimate(examples)


def _terms(examples: Examples) -> Floats:
    """The terms of age are constant, and so get no slope, where all rows have one window and horizon."""
    if examples.is_draft:
        assert examples.history is not None
        return examples.history.records(examples)["level"][:, None]
    ahead = np.log(np.log(np.maximum(examples.horizon / examples.window, 1.01)))
    return np.column_stack([np.log1p(examples.observed), np.log(examples.window), ahead])
