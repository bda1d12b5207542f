"""The floor: the same growth for every post."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.model import Estimate, PopularityModel


class Naive(PopularityModel):
    drafts = any_age = True

    def learn(self, examples: Examples, rng: Generator) -> None:
        self.level = float(examples.log_growth.mean())

    def estimate(self, examples: Examples) -> Estimate:
        return Estimate(np.full(len(examples), self.level))
