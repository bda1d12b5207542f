"""What every part of the API stands on: the store's current corpus and its warm models."""

from __future__ import annotations

import math
import threading
from collections.abc import Mapping
from functools import lru_cache, partial
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from ripplecast.corpus import Corpus
from ripplecast.errors import InputError, TooLittleData
from ripplecast.learning import training
from ripplecast.learning.catalogue import find_entry, find_question
from ripplecast.learning.training import Fitted
from ripplecast.parallel import current_cluster, map_tasks
from ripplecast.progress import log
from ripplecast.settings import Settings
from ripplecast.store.models import Card, model_path
from ripplecast.store.storage import Storage, Unwritable
from ripplecast.tables.casting import as_frame, cast
from ripplecast.tables.files import read_table
from ripplecast.tables.schema import STRINGS

MOST_RANKED = 100_000


class Workspace:
    def __init__(self, location: str | PathLike[str] | None = None) -> None:
        self.storage = Storage(location)
        self._snapshot: tuple[Corpus, dict[str, int]] | None = None
        self._warm: dict[str, tuple[str | None, Fitted]] = {}  # by path: the file's stamp, and the model
        self._opening, self._loading = threading.Lock(), threading.RLock()

    def __repr__(self) -> str:
        return f"<ripplecast store at {self.storage.location}>"

    @property
    def corpus(self) -> Corpus:
        """All that is stored now. An import by anyone is picked up."""
        return self._current()[0]

    def fitted(self, question: str, model: str = "auto", **options: Any) -> Fitted:
        """The latest model trained under this name for these task options; trained now if there is none."""
        return self._fitted(question, model, *self._setup(question, options, training=False)[:2])

    def batch(self, question: str, rows: Any, model: str = "auto", top: int = 10, **options: Any) -> pl.DataFrame:
        """Answer many rows: a file in a plain-table format, a polars or pandas frame, or a list of dicts."""
        check_count("top", top)
        asker = find_question(question)
        corpus, task, _ = self._setup(question, options, training=False)
        asked = asker.prepare(corpus, task, frame_of(rows))
        fitted = self._fitted(question, model, corpus, task)
        workers = current_cluster()
        shares = asked.iter_slices(math.ceil(asked.height / workers.threads)) if workers and asked.height else [asked]
        path = model_path(question, model, fitted.card.task)
        stamp = self._warm[path][0]
        answerer = _Stored(self.storage.location, question, model, path, stamp) if workers and stamp else fitted.model
        answers = map_tasks(partial(asker.answer, answerer, corpus, top=top), shares, "Answering")
        return fitted.sign(pl.concat(answers, how="diagonal_relaxed"))

    def is_stale(self, card: Card) -> bool:
        """Whether the store has taken in data since this model was trained."""
        versions = self._current()[1]
        return any(card.data_versions.get(name) != versions[name] for name in find_question(card.question).reads)

    def _current(self) -> tuple[Corpus, dict[str, int]]:
        with self._opening:
            if self._snapshot is None or self.storage.has_moved_on(self._snapshot[1]):
                if not self.storage.exists():
                    raise TooLittleData(
                        f"There is no store at {self.storage.location} yet. "
                        "Make it with `ripplecast import FILE`, or name yours with --store."
                    )
                self._snapshot = Corpus.open(self.storage)
            return self._snapshot

    def _setup(
        self, question: str, options: Mapping[str, Any], *, training: bool
    ) -> tuple[Corpus, Settings, dict[str, Any]]:
        asker, corpus = find_question(question), self.corpus
        if corpus.version is None:
            raise TooLittleData("The store has no posts. Add some with `ripplecast import FILE`.")
        given = {name.replace("-", "_"): value for name, value in options.items() if value is not None}
        corpus, task, rest = asker.setup(corpus, given)
        if rest and not training:
            raise InputError(f"`{next(iter(rest))}` is no option of {question}. A model's settings go to `train`.")
        return corpus, task, rest

    def _fitted(self, question: str, model: str, corpus: Corpus, task: Settings) -> Fitted:
        entry, path = find_entry(question, model), model_path(question, model, task.model_dump(mode="json"))
        warm = self._warm.get(path)
        if warm and warm[0] == self.storage.stamp(path):
            return warm[1]
        with self._loading:
            stamp = self.storage.stamp(path)
            if path in self._warm and self._warm[path][0] == stamp:  # another thread got here first
                return self._warm[path][1]
            if stamp is None:
                log.info(f"There is no saved {question} model `{model}` for these options, so one is being trained.")
                fitted = training.fit(entry, corpus, task, data_versions=self._current()[1])
                try:
                    self._keep(fitted)
                except Unwritable as reason:
                    log.warning(f"The model answers, but was not saved. {reason}")
                    self._warm[path] = None, fitted
                return fitted
            fitted = training.load(entry, self.storage, path)
            self._warm[path] = stamp, fitted
            if self.is_stale(fitted.card):
                log.warning(
                    f"The store has changed since `{model}` was trained. To retrain: ripplecast train {question}"
                )
            return fitted

    def _keep(self, fitted: Fitted) -> None:
        fitted.save(self.storage)
        path = model_path(fitted.card.question, fitted.card.name, fitted.card.task)
        self._warm[path] = self.storage.stamp(path), fitted


class _Stored:
    """It travels to a cluster's worker as a name, and arrives as the model, which the worker reads and keeps."""

    def __init__(self, *name: str) -> None:
        self._name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_once, self._name


@lru_cache(maxsize=2)
def _load_once(location: str, question: str, model: str, path: str, stamp: str) -> Any:
    return training.load(find_entry(question, model), Storage(location), path).model


def frame_of(rows: Any) -> pl.DataFrame:
    """A table, from anything frame-like or from a file, whose pictures are named relative to its folder."""
    if not isinstance(rows, str | PathLike):
        return as_frame(rows)
    table = read_table(Path(rows))
    pictures = [name for name in table.columns if name.strip().lower() == "images"]
    if not pictures:
        return table
    return table.drop(*pictures).hstack(cast(table, pl.Schema({"images": STRINGS}), Path(rows).parent))


def check_count(name: str, count: int, most: int = MOST_RANKED, least: int = 1) -> int:
    if not least <= count <= most:
        raise InputError(f"`{name}` must lie between {least} and {most:,}.")
    return count
