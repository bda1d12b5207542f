"""Fitting a model of the catalogue, and keeping it in a store."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
import polars as pl

from ripplecast.corpus import Corpus
from ripplecast.learning.catalogue import Entry, find_question
from ripplecast.learning.model import Model
from ripplecast.progress import step
from ripplecast.settings import Settings
from ripplecast.store.models import Card, load_model, save_model
from ripplecast.store.storage import Storage


@dataclass(frozen=True)
class Fitted:
    model: Any  # an instance of its question's model class
    card: Card

    @property
    def label(self) -> str:
        """The name that answers go by, which owns up to a fallback."""
        return f"{self.card.name} ({self.card.fallback})" if self.card.fallback else self.card.name

    def sign(self, answers: pl.DataFrame) -> pl.DataFrame:
        """Say which model gave these answers, from how many examples."""
        return answers.with_columns(model=pl.lit(self.label), examples=pl.lit(self.card.examples, pl.Int64))

    def save(self, storage: Storage) -> None:
        save_model(storage, self.card, self.model.state())


def fit(
    entry: Entry,
    past: Corpus,
    task: Settings,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    data_versions: Mapping[str, int] | None = None,
) -> Fitted:
    cls = entry.load()
    model: Model = cls(cls.config_class().parse(options or {}), task)
    started = time.process_time()
    with step(f"Training {entry.question} `{entry.name}`"):
        model.fit(past, np.random.default_rng(seed))
    card = Card(
        question=entry.question,
        name=entry.name,
        task=task.model_dump(mode="json"),
        config=model.config.model_dump(mode="json"),
        seed=seed,
        examples=int(model.examples),
        fallback=model.fallback,
        validation={name: float(score) for name, score in model.validation.items()},
        data_versions=dict(data_versions or {}),
        trained_at=datetime.now(UTC),
        cpu_seconds=time.process_time() - started,
    )
    return Fitted(model, card)


def load(entry: Entry, storage: Storage, path: str) -> Fitted:
    cls = entry.load()  # first, since it brings the classes that the state is made of
    card, state = load_model(storage, path)
    model = cls(cls.config_class().parse(card.config), find_question(entry.question).Task.parse(card.task))
    vars(model).update(state)
    return Fitted(model, card)
