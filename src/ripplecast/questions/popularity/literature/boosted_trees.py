"""Second-order boosting on author, text and picture features (Chen et al., 2019; He et al., 2019)."""

from __future__ import annotations

from numpy.random import Generator
from pydantic import PositiveInt

from ripplecast.arrays import Floats
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.common.columns import Columns
from ripplecast.questions.popularity.literature.common.ensembles import ROUNDS, boosted
from ripplecast.questions.popularity.model import Estimate, PopularityModel
from ripplecast.settings import Settings


class BoostedConfig(Settings):
    rounds: PositiveInt = ROUNDS


class BoostedTrees(PopularityModel):
    config: BoostedConfig
    drafts = True

    def values(self, examples: Examples) -> Floats:
        return self.columns(examples)

    def learn(self, examples: Examples, rng: Generator) -> None:
        self.columns = Columns.fit(examples, rng)
        self.trees = boosted(self.values(examples), examples.log_growth, rng, self.config.rounds)

    def estimate(self, examples: Examples) -> Estimate:
        return Estimate(self.trees.predict(self.values(examples)))
