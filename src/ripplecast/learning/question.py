"""What a question tells the shared machinery, so that training, batches and backtests are written once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from ripplecast.corpus import Corpus
from ripplecast.learning.splits import Plan
from ripplecast.settings import Settings


@dataclass(frozen=True)
class Fold:
    """One round of a backtest."""

    past: Corpus  # all that `fit` may see
    present: Corpus  # what `predict` is handed beside the asked rows
    asked: pl.DataFrame  # as `Question.prepare` returns it
    truth: pl.DataFrame
    split: pl.DataFrame  # `id` and `part` of each unit, as in a split file
    description: str  # what was split, on what, and what that leaks


class Question(ABC):
    name: ClassVar[str]
    Task: ClassVar[type[Settings]] = Settings  # the options that choose among saved models, such as a horizon
    headline: ClassVar[str]  # the metric that models are compared on
    lower_is_better: ClassVar[bool] = False
    reads: ClassVar[tuple[str, ...]] = ("posts", "users", "follows", "readings")  # a change to these dates a model
    backtest_top: ClassVar[int] = 10  # the length of the rankings that a backtest asks for

    def setup(self, corpus: Corpus, options: Mapping[str, Any]) -> tuple[Corpus, Settings, dict[str, Any]]:
        """Take this question's own options. Returns the corpus to learn from, the task, and the models' options."""
        own = self.Task.model_fields
        task = self.Task.parse({name: value for name, value in options.items() if name in own})
        return corpus, task, {name: value for name, value in options.items() if name not in own}

    def baselines(self, task: Any) -> tuple[str, ...]:
        """The models that every evaluation shows. Others are tested against the first."""
        return ("naive",)

    @abstractmethod
    def lacks(self, corpus: Corpus) -> str | None:
        """None where the question can be answered; else the data that is missing and how to get it. Keep it quick."""

    @abstractmethod
    def prepare(self, present: Corpus, task: Any, rows: pl.DataFrame) -> pl.DataFrame:
        """A user's batch, checked and cast, with every input column."""

    @abstractmethod
    def answer(self, model: Any, present: Corpus, asked: pl.DataFrame, top: int) -> pl.DataFrame:
        """The batch's output columns, the row's id first. A row's answer never depends on the other rows."""

    @abstractmethod
    def folds(self, corpus: Corpus, task: Any, plan: Plan) -> Iterable[Fold]: ...

    @abstractmethod
    def outcomes(self, fold: Fold, answers: pl.DataFrame) -> pl.DataFrame:
        """A row for each example, with its truth and prediction. Rows that share a `group` are resampled together."""

    @abstractmethod
    def metrics(self, outcomes: pl.DataFrame) -> dict[str, float]:
        """Called for every bootstrap sample, so keep it quick."""

    def curves(self, outcomes: pl.DataFrame) -> dict[str, pl.DataFrame]:
        """Plots that go with the metrics, such as `roc` and `calibration`: each has x and y as its first columns."""
        return {}

    def export(self, predictions: pl.DataFrame, folder: Path) -> None:  # noqa: B027
        """Add the field's own file formats to an exported backtest."""
