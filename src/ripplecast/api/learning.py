"""Training, backtests and the list of models, alike for every question."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from ripplecast.api.base import Workspace, frame_of
from ripplecast.errors import InputError, has_extra, require_choice
from ripplecast.learning import training
from ripplecast.learning.backtest import Backtest, backtest, contenders
from ripplecast.learning.catalogue import QUESTIONS, catalogue, find_entry, find_question
from ripplecast.learning.exporting import export_backtest
from ripplecast.learning.splits import PROTOCOLS, Plan, Protocol
from ripplecast.store.models import Card, read_cards


class LearningApi(Workspace):
    def train(self, question: str, model: str = "auto", seed: int = 0, **options: Any) -> Card:
        """Fit on the whole store and keep the model in it. `options` are the question's and the model's own."""
        entry = find_entry(question, model)
        _check_seeds([seed])
        corpus, task, config = self._setup(question, options, training=True)
        fitted = training.fit(entry, corpus, task, config, seed, self._current()[1])
        self._keep(fitted)
        return fitted.card

    def evaluate(self, question: str, models: Sequence[str] | str = ("auto",), **options: Any) -> pl.DataFrame:
        """The table of `backtest`: a row for each model, with metrics, their 95% intervals and CPU time."""
        return self.backtest(question, models, **options).table

    def backtest(
        self,
        question: str,
        models: Sequence[str] | str = ("auto",),
        *,
        protocol: Protocol = "strict",
        ablate: bool = False,
        seeds: Sequence[int] = (0,),
        split: Any = None,
        export: str | PathLike[str] | None = None,
        **options: Any,
    ) -> Backtest:
        """Compare models on held-out data, beside the question's baselines. The store is not changed."""
        require_choice("protocol", protocol, PROTOCOLS)
        _check_seeds(seeds)
        asker = find_question(question)
        corpus, task, config = self._setup(question, options, training=True)
        entrants = contenders(asker, task, [models] if isinstance(models, str) else models, config, ablate=ablate)
        plan = Plan(protocol, split=None if split is None else frame_of(split))
        result = backtest(asker, corpus, task, entrants, plan, list(dict.fromkeys(seeds)))
        if export:
            export_backtest(result, Path(export))
            asker.export(result.predictions, Path(export))
        return result

    def models(self, question: str | None = None) -> pl.DataFrame:
        """The models on offer, whether each can run on this install, and whether the store has it trained."""
        trained = {(card.question, card.name) for card in self.saved_models()}
        rows = [
            {
                **{name: getattr(entry, name) for name in ("question", "name", "summary", "needs", "extra")},
                "installed": entry.extra is None or has_extra(entry.extra),
                "trained": (entry.question, entry.name) in trained,
            }
            for name in ([question] if question else QUESTIONS)
            for entry in catalogue(name).values()
        ]
        return pl.DataFrame(rows, schema_overrides={"extra": pl.String})

    def saved_models(self) -> list[Card]:
        return read_cards(self.storage)


def _check_seeds(seeds: Sequence[int]) -> None:
    if not seeds or not all(0 <= seed < 2**31 for seed in seeds):
        raise InputError("A seed is a whole number from 0 to 2,147,483,647.")
