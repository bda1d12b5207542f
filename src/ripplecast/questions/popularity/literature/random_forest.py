"""A random forest for the size, and another whose trees vote on "hot"."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from pydantic import PositiveInt

from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.common.columns import Columns, has_both_classes
from ripplecast.questions.popularity.literature.common.ensembles import forest
from ripplecast.questions.popularity.model import Estimate, PopularityModel
from ripplecast.settings import Settings


class ForestConfig(Settings):
    trees: PositiveInt = 200


class RandomForest(PopularityModel):
    config: ForestConfig
    drafts = True

    def learn(self, examples: Examples, rng: Generator) -> None:
        self.columns = Columns.fit(examples, rng)
        values, hot = self.columns(examples), examples.total >= self.hot
        self.size = forest(values, examples.log_growth, rng, self.config.trees)
        self.votes = forest(values, hot.astype(float), rng, self.config.trees) if has_both_classes(hot) else None

    def estimate(self, examples: Examples) -> Estimate:
        values = self.columns(examples)
        return Estimate(self.size.predict(values), np.clip(self.votes.predict(values), 0, 1) if self.votes else None)
