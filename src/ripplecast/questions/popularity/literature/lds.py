"""Layer-wise deep stacking (Lin et al., 2019): layers of regressors are added for as long as each one helps."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field, PositiveInt

from ripplecast.arrays import Floats, Ints
from ripplecast.learning.ridge import Ridge
from ripplecast.learning.trees import Trees
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.common.columns import Columns
from ripplecast.questions.popularity.literature.common.ensembles import boosted, forest
from ripplecast.questions.popularity.model import Estimate, PopularityModel
from ripplecast.questions.popularity.ranges import Errors
from ripplecast.saved import saved
from ripplecast.settings import Settings

_LEAST_GAIN = 0.005  # of the validation error, for another layer
_PENALTY = 30


@saved
@dataclass(frozen=True)
class Block:
    """One regressor of a layer: the columns that it is fed, and its fit to each fold's complement."""

    columns: Ints
    fits: list[Ridge | Trees]

    def predict(self, values: Floats) -> Floats:
        fed = values[:, self.columns]
        return np.mean([fit.predict(fed) for fit in self.fits], axis=0)


class LdsConfig(Settings):
    layers: PositiveInt = 5  # at most
    dropout: float = Field(0.2, ge=0, lt=1)  # the share of columns that a regressor is denied
    folds: int = Field(5, ge=2, le=10)
    trees: PositiveInt = 20  # of each forest in each fold; a booster has five times as many


class Lds(PopularityModel):
    config: LdsConfig
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {"one layer": {"layers": 1}, "no dropout": {"dropout": 0}}
    drafts = holds_out = True
    most_examples = 30_000

    def learn_with_errors(self, examples: Examples, rng: Generator) -> Errors:
        """The newest examples choose the depth and show the errors. Then a stack that deep is built on all."""
        errors = super().learn_with_errors(examples, rng)
        self.columns = Columns.fit(examples, rng)
        values = self.columns(examples)
        for place in range(len(self.layers)):
            self.layers[place], out_of_fold = self._layer(values, examples.log_growth, rng)
            values = np.hstack([values, out_of_fold])
        return errors

    def learn(self, examples: Examples, rng: Generator) -> None:
        older, newest = examples.split()
        self.columns = Columns.fit(older, rng)
        self.layers: list[list[Block]] = []
        values, held, best = self.columns(older), self.columns(newest), np.inf
        while len(self.layers) < self.config.layers:
            layer, out_of_fold = self._layer(values, older.log_growth, rng)
            forecasts = _forecasts(layer, held)
            error = np.mean((forecasts.mean(axis=1) - newest.log_growth) ** 2)
            if error < best:
                self.layers.append(layer)
            if not error < (1 - _LEAST_GAIN) * best:
                break
            values, held, best = np.hstack([values, out_of_fold]), np.hstack([held, forecasts]), error

    def estimate(self, examples: Examples) -> Estimate:
        values = self.columns(examples)
        for layer in self.layers:
            forecasts = _forecasts(layer, values)
            values = np.hstack([values, forecasts])
        return Estimate(forecasts.mean(axis=1), parameters={"layers": np.full(len(examples), len(self.layers))})

    def _layer(self, values: Floats, truth: Floats, rng: Generator) -> tuple[list[Block], Floats]:
        regressors: list[Callable[[Floats, Floats], Ridge | Trees]] = [
            partial(Ridge.fit, penalty=_PENALTY),
            partial(forest, rng=rng, trees=self.config.trees),
            partial(forest, rng=rng, trees=self.config.trees, extra=True),
            partial(boosted, rng=rng, rounds=5 * self.config.trees),
        ]
        fold = rng.permutation(len(truth)) % self.config.folds
        layer, out_of_fold = [], np.zeros((len(truth), len(regressors)))
        for place, regress in enumerate(regressors):
            columns = np.sort(rng.permutation(values.shape[1])[int(self.config.dropout * values.shape[1]) :])
            fed, fits = values[:, columns], []
            for number in range(self.config.folds):
                fits.append(regress(fed[fold != number], truth[fold != number]))
                out_of_fold[fold == number, place] = fits[-1].predict(fed[fold == number])
            layer.append(Block(columns, fits))
        return layer, out_of_fold


def _forecasts(layer: list[Block], values: Floats) -> Floats:
    return np.column_stack([block.predict(values) for block in layer])
