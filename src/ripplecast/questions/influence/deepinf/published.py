"""The paper's own protocol, on instances in its layout."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ripplecast.corpus import Corpus
from ripplecast.errors import InputError, TooLittleData
from ripplecast.learning.backtest import Contender, contenders
from ripplecast.learning.catalogue import catalogue
from ripplecast.learning.metrics import best_threshold, classification
from ripplecast.progress import track
from ripplecast.questions.influence.deepinf.layout import Layout
from ripplecast.questions.influence.deepinf.learner import PaperModel
from ripplecast.questions.influence.deepinf.world import Lesson, Sampling
from ripplecast.questions.influence.question import QUESTION
from ripplecast.tables.files import write_table

PARTS = (0.75, 0.875)  # where validation and testing start
METRICS = ("auc", "ap", "precision", "recall", "f1")
NEED_A_STORE = ("auto", "naive")


def export(corpus: Corpus, folder: Path, options: Mapping[str, Any], seed: int) -> dict[str, Any]:
    """Write the store's instances, oldest first, and beside them the user that each vertex stands for."""
    lesson = Lesson.of(corpus, Sampling.parse(options), np.random.default_rng(seed))
    Layout(lesson.instances, lesson.then.vertices, lesson.draws.label).write(folder)
    write_table(lesson.then.people.values.to_frame("user_id").with_row_index("vertex"), folder / "vertices.csv")
    return {
        "output": str(folder),
        "instances": len(lesson.draws),
        "positives": int(lesson.draws.label.sum()),
        "vertices": len(lesson.then.people),
    }


def evaluate(
    folder: Path, models: Sequence[str], options: Mapping[str, Any], seed: int, *, shuffle: bool, ablate: bool
) -> pl.DataFrame:
    """A row for each model. Precision, recall and F1 are at the threshold with the best F1 on validation."""
    if unfit := set(models) & set(NEED_A_STORE):
        choices = ", ".join(name for name in catalogue("influence") if name not in NEED_A_STORE)
        raise InputError(f"`{min(unfit)}` needs times and histories, which these files lack. Choose from: {choices}.")
    if fixed := sorted(set(options) & set(Sampling.model_fields) - {"dimensions", "most_examples"}):
        raise InputError(f"`{fixed[0]}` is fixed by the files. It is an option of `deepinf export`.")
    entrants = [
        entrant
        for entrant in contenders(QUESTION, QUESTION.Task(), models, options, ablate=ablate)
        if entrant.entry.name not in NEED_A_STORE and "ego_size" not in entrant.options
    ]
    read = cache(lambda dimensions: Layout.read(folder, dimensions))
    rows = []
    for entrant in track(entrants, "Models"):
        model = _model(entrant)
        rows.append({"model": entrant.label, **_trial(model, read(model.config.dimensions), seed, shuffle=shuffle)})
    return pl.DataFrame(rows)


def _model(entrant: Contender) -> PaperModel:
    cls = entrant.entry.load()
    if not issubclass(cls, PaperModel):
        raise InputError(f"The model `{entrant.entry.name}` does not learn from DeepInf's instances.")
    return cls(cls.config_class().parse(entrant.options), QUESTION.Task())


def _trial(model: PaperModel, layout: Layout, seed: int, *, shuffle: bool) -> dict[str, float]:
    rng, label, most = np.random.default_rng(seed), layout.label, model.config.most_examples
    order = rng.permutation(len(label)) if shuffle else np.arange(len(label))
    train, valid, test = np.split(order, [int(share * len(label)) for share in PARTS])
    train, valid = train[-most:], valid[: most // 6]
    if not all(0 < label[part].sum() < len(part) for part in (train, valid, test)):
        raise TooLittleData("Training, validation and testing each need both labels. Give more instances, or shuffle.")
    started = time.process_time()
    model.learn(layout.instances, layout.vertices, label, train, valid, rng)
    threshold = best_threshold(label[valid], model.scores(layout.instances, layout.vertices, valid))
    trained = time.process_time()
    scores = classification(label[test], model.scores(layout.instances, layout.vertices, test), threshold)
    costs = {"train_cpu_s": trained - started, "ask_cpu_s": time.process_time() - trained}
    return {name: scores[name] for name in METRICS} | {"trained_on": len(train), "tested_on": len(test)} | costs
