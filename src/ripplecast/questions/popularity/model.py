"""The base of every popularity model. A model maps examples to log growth; all the rest is written here, once."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Floats
from ripplecast.corpus import Corpus
from ripplecast.errors import TooLittleData
from ripplecast.learning.model import Model
from ripplecast.questions.popularity.drafts import Counting, settled
from ripplecast.questions.popularity.examples import MOST_EXAMPLES, Examples
from ripplecast.questions.popularity.growth import growth
from ripplecast.questions.popularity.history import History
from ripplecast.questions.popularity.ranges import Errors
from ripplecast.questions.popularity.task import PERCENTILES, Task, hot_total
from ripplecast.questions.popularity.underway import labelled
from ripplecast.settings import Settings

CURVE_POINTS = 16
_CURVES = 5_000  # cascades that the usual curve is taken from
_MOST_LOG_GROWTH = 34  # more than there are people


@dataclass(frozen=True)
class Estimate:
    """A value for each example."""

    log_growth: Floats  # log2(1 + growth between the window and the horizon)
    chance: Floats | None = None  # a classifier's own probability that the total reaches `model.hot`
    parameters: Mapping[str, Floats] = field(default_factory=dict)  # fitted to each post; they become output columns
    effects: Mapping[str, Floats] = field(default_factory=dict)  # a key of `REASONS` -> its part of the log growth
    scale: Floats | float = 1.0  # how large this row's error is likely to be, relative to other rows'


class PopularityModel(Model):
    """Write `learn` and `estimate`. `learn` is called on the older examples, to measure errors, and then on all."""

    config: Settings
    task: Task
    early: ClassVar[bool] = True  # whether it forecasts posts under way
    drafts: ClassVar[bool] = False  # whether it forecasts drafts
    any_age: ClassVar[bool] = False  # whether rows may differ in window and horizon, and come from counter readings
    holds_out: ClassVar[bool] = False  # `learn` is called once, on all, and fits to `examples.split()[0]` alone
    most_examples: ClassVar[int] = MOST_EXAMPLES  # it learns from the newest

    least_difference: float = np.inf  # in log growth, between two wordings, that held-out posts show to be real

    @abstractmethod
    def learn(self, examples: Examples, rng: Generator) -> None:
        """Fit `examples.log_growth`. Raise `TooLittleData` where the examples lack what the model needs."""

    @abstractmethod
    def estimate(self, examples: Examples) -> Estimate: ...

    @property
    def scope(self) -> Task:
        """The task as this model takes it."""
        return self.task if self.any_age else self.task.at_one_age()

    def fit(self, past: Corpus, rng: Generator) -> None:
        examples = self._labelled(past, rng)
        self.totals = total_percentiles(examples)
        self.hot = hot_total(self.task.hot, self.totals)
        self.history = History.of(examples)
        examples = replace(examples, history=self.history)
        if len(examples) > self.most_examples:
            examples = examples.take(np.arange(len(examples))[-self.most_examples :])
        self.examples = examples.posts["post_id"].n_unique()
        self.ages = float(examples.window.min()), float(examples.horizon.max())  # the ages that it knows about
        self.shares = _shares(examples) if self.scope.observe else None
        self.errors = self.learn_with_errors(examples, rng)

    def learn_with_errors(self, examples: Examples, rng: Generator) -> Errors:
        older, newest = examples.split()
        self.learn(examples if self.holds_out else older, rng)
        found = self.checked(newest)
        self.validation = {"msle": float(np.mean((found.log_growth - newest.log_growth) ** 2))}
        if not self.holds_out:
            self.learn(examples, rng)
        return Errors.fit(found.log_growth, newest.log_growth, found.scale)

    def checked(self, examples: Examples) -> Estimate:
        """`estimate`, given the frozen history, and kept finite however a cascade explodes."""
        found = self.estimate(examples if examples.history is self.history else replace(examples, history=self.history))
        return replace(found, log_growth=np.clip(np.nan_to_num(found.log_growth), 0, _MOST_LOG_GROWTH).astype(float))

    def _labelled(self, past: Corpus, rng: Generator) -> Examples:
        self.counting: Counting | None = None
        if self.task.is_draft and not self.drafts:
            raise TooLittleData("This model needs a post's early reposts, so it cannot forecast a draft. Use `auto`.")
        if not (self.task.is_draft or self.early):
            raise TooLittleData("This model forecasts only drafts. Pass --observe 0.")
        if not self.task.is_draft:
            return labelled(past, self.scope, rng, with_readings=self.any_age)
        examples, self.counting = settled(past, self.task)
        return examples


def total_percentiles(examples: Examples) -> Floats:
    """Of the totals at the commonest horizon, where many share one."""
    horizons, counts = np.unique(examples.horizon, return_counts=True)
    usual = examples.horizon == horizons[counts.argmax()]
    return np.percentile(examples.total[usual] if usual.mean() > 0.1 else examples.total, PERCENTILES)


def _shares(examples: Examples) -> Floats:
    """The mean share of its growth that a cascade has, at ages spread evenly in log from the window to the horizon."""
    rows = np.flatnonzero((examples.total > examples.observed) & ~examples.by_readings)[-_CURVES:]
    if not len(rows):
        return np.linspace(0, 1, CURVE_POINTS)
    ages = np.geomspace(examples.window[rows], examples.horizon[rows], CURVE_POINTS)
    counts = growth(examples.corpus).reposts.counts_at(np.tile(examples.cascade[rows], CURVE_POINTS), ages.ravel())
    gained = counts.reshape(ages.shape) - examples.observed[rows]
    return (gained / gained[-1]).mean(axis=1)
