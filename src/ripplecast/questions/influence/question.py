"""Influence's batches and backtests."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from ripplecast.corpus import Corpus
from ripplecast.corpus.cascades import joins
from ripplecast.corpus.prefixes import PREFIX_COLUMNS, check_prefixes
from ripplecast.errors import InputError
from ripplecast.learning.metrics import calibration_curve, classification, roc_curve
from ripplecast.learning.question import Fold, Question
from ripplecast.learning.splits import Plan
from ripplecast.tables.casting import cast
from ripplecast.tables.schema import TIME

if TYPE_CHECKING:
    from ripplecast.questions.influence.model import InfluenceModel

BATCH = pl.Schema({"id": pl.String(), "user_id": pl.String(), "at": TIME, **PREFIX_COLUMNS})
NO_REPOSTS = (
    "Influence needs reposts with their authors and times, and the store has none. "
    "Import the repost lists of some posts."
)
METRICS = ("auc", "ap", "precision", "recall", "f1", "log_loss", "ece")


class Influence(Question):
    name = "influence"
    headline = "auc"

    def lacks(self, corpus: Corpus) -> str | None:
        return None if (np.diff(joins(corpus).indptr) > 1).any() else NO_REPOSTS

    def prepare(self, present: Corpus, task: Any, rows: pl.DataFrame) -> pl.DataFrame:
        asked = cast(rows, BATCH)
        if asked["id"].has_nulls() or asked["id"].is_duplicated().any():
            raise InputError("Give each row of an influence batch an `id` of its own.")
        if asked["user_id"].has_nulls():
            row = asked["user_id"].is_null().arg_true()[0] + 1
            raise InputError(f"Row {row} has no `user_id`. Name the user whose chance of joining is wanted.")
        if asked.height and asked["users"].null_count() == asked.height:
            raise InputError("An influence batch needs `users`: the cascade so far, its author first.")
        check_prefixes(asked)
        return asked

    def answer(self, model: InfluenceModel, present: Corpus, asked: pl.DataFrame, top: int) -> pl.DataFrame:
        from ripplecast.questions.influence.answers import answer
        from ripplecast.questions.influence.exposures import Exposures

        return answer(model, present, Exposures.of(present, asked)).insert_column(0, asked["id"])

    def folds(self, corpus: Corpus, task: Any, plan: Plan) -> Iterator[Fold]:
        from ripplecast.questions.influence.folds import held_out

        yield held_out(corpus, plan)

    def outcomes(self, fold: Fold, answers: pl.DataFrame) -> pl.DataFrame:
        return fold.truth.join(answers.select("id", "probability", "likely"), on="id", maintain_order="left")

    def metrics(self, outcomes: pl.DataFrame) -> dict[str, float]:
        """Precision, recall and F1 are at the threshold that the model chose while training."""
        threshold = outcomes["probability"].filter(outcomes["likely"]).to_numpy().min(initial=np.inf)
        scores = classification(outcomes["joined"].to_numpy(), outcomes["probability"].to_numpy(), threshold)
        return {name: scores[name] for name in METRICS}

    def curves(self, outcomes: pl.DataFrame) -> dict[str, pl.DataFrame]:
        label, chance = outcomes["joined"].to_numpy(), outcomes["probability"].to_numpy()
        return {"roc": roc_curve(label, chance), "calibration": calibration_curve(label, chance)}


QUESTION = Influence()
