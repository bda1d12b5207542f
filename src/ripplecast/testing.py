"""The exam that every model sits, ours or another package's. It needs pytest.

class TestSpread(ModelExam):
    question = "spread"
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, ClassVar

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from ripplecast.corpus import Corpus
from ripplecast.errors import has_extra
from ripplecast.learning import training
from ripplecast.learning.catalogue import Entry, catalogue, find_entry, find_question
from ripplecast.learning.question import Fold
from ripplecast.learning.splits import Plan
from ripplecast.simulate import Simulation, simulate
from ripplecast.store.models import model_path
from ripplecast.store.storage import Storage
from ripplecast.tables.casting import cast
from ripplecast.tables.schema import COUNTERS, POSTS

_ALONE = 3  # rows asked again by themselves
_SAMPLE = 40  # rows whose answers are compared


@cache
def simulated(posts: int = 6_000) -> tuple[Simulation, Corpus]:
    """A simulated corpus with pictures, shared by all tests of a process."""
    folder = Path(mkdtemp(dir=_scratch().name))
    made = simulate(posts, seed=0, pictures=folder)
    tables = {name: getattr(made, name) for name in ("users", "follows", "queries", "judgments")}
    return made, Corpus.of(posts=cast(made.posts, POSTS, folder), **tables)


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="ripplecast-exam-")


@dataclass(frozen=True)
class Sitting:
    entry: Entry
    task: Any
    fold: Fold
    fitted: training.Fitted

    def ask(self, rows: pl.DataFrame, model: Any = None) -> pl.DataFrame:
        return find_question(self.entry.question).answer(model or self.fitted.model, self.fold.present, rows, 10)


class ModelExam:
    question: ClassVar[str]
    options: ClassVar[Mapping[str, Any]] = {}  # the task's
    models: ClassVar[Collection[str] | None] = None  # by default, the whole catalogue
    quick: ClassVar[Mapping[str, Mapping[str, Any]]] = {}  # a model -> the config that makes it small
    floors: ClassVar[Collection[str]] = ("naive",)  # baselines that are not expected to learn
    posts: ClassVar[int] = 6_000

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if "sitting" in metafunc.fixturenames:
            metafunc.parametrize("sitting", list(self.models or catalogue(self.question)), indirect=True, scope="class")

    @pytest.fixture(scope="class")
    @classmethod
    def sitting(cls, request: pytest.FixtureRequest) -> Sitting:
        entry = find_entry(cls.question, request.param)
        if entry.extra and not has_extra(entry.extra):
            pytest.skip(f"needs the {entry.extra} extra")
        return cls._sit(entry.name)

    @classmethod
    @cache
    def _fold(cls) -> tuple[Corpus, Any, Fold]:
        question = find_question(cls.question)
        corpus, task, _ = question.setup(simulated(cls.posts)[1], cls.options)
        return corpus, task, next(iter(question.folds(corpus, task, Plan())))

    @classmethod
    @cache
    def _sit(cls, name: str) -> Sitting:
        (_, task, fold), entry = cls._fold(), find_entry(cls.question, name)
        return Sitting(entry, task, fold, training.fit(entry, fold.past, task, cls.quick.get(name)))

    @classmethod
    @cache
    def _score(cls, name: str) -> float:
        question, sitting = find_question(cls.question), cls._sit(name)
        answers = question.answer(sitting.fitted.model, sitting.fold.present, sitting.fold.asked, question.backtest_top)
        score = question.metrics(question.outcomes(sitting.fold, answers))[question.headline]
        return -score if question.lower_is_better else score

    def test_learns_the_planted_structure(self, sitting: Sitting) -> None:
        score = self._score(sitting.entry.name)
        assert np.isfinite(score)
        if sitting.entry.name not in self.floors:
            assert sitting.fitted.card.examples > 0
            assert score > self._score("naive")

    def test_a_second_fit_is_the_same_whatever_the_future_holds(self, sitting: Sitting) -> None:
        past = sitting.fold.past
        if past.cut is not None:
            past = scramble_after(self._fold()[0], past.cut).as_of(past.cut)
        again = training.fit(sitting.entry, past, sitting.task, self.quick.get(sitting.entry.name))
        rows = sitting.fold.asked.head(_SAMPLE)
        _assert_same(sitting.ask(rows, again.model), sitting.ask(rows))

    def test_saving_and_loading_keeps_the_answers(self, sitting: Sitting, tmp_path: Path) -> None:
        storage, card = Storage(tmp_path), sitting.fitted.card
        sitting.fitted.save(storage)
        loaded = training.load(sitting.entry, storage, model_path(card.question, card.name, card.task))
        rows = sitting.fold.asked.head(_SAMPLE)
        _assert_same(sitting.ask(rows, loaded.model), sitting.ask(rows))

    def test_a_row_ignores_its_batch(self, sitting: Sitting) -> None:
        rows = sitting.fold.asked.head(_SAMPLE)
        together = sitting.ask(rows.reverse())
        key = together.columns[0]
        for row in rows.head(_ALONE).iter_slices(1):
            _assert_same(sitting.ask(row), together.filter(pl.col(key) == row[key].item()))

    def test_strangers_and_empty_text_get_finite_answers(self, sitting: Sitting) -> None:
        rows = sitting.fold.asked.head(2)
        odd: dict[str, Any] = {
            "text": pl.Series(["", None][: rows.height], dtype=pl.String),
            "author_id": pl.lit("a stranger"),
            "user_id": pl.lit("a stranger"),
            "users": pl.col("users").list.eval(pl.element() + " unseen"),
        }
        answers = sitting.ask(rows.with_columns(**{name: odd[name] for name in rows.columns if name in odd}))
        numbers = answers.select(pl.selectors.by_name("score", "probability", "forecast", require_all=False))
        assert numbers.width and np.isfinite(numbers.to_numpy().astype(float)).all()


def scramble_after(corpus: Corpus, cut: datetime) -> Corpus:
    """The same corpus up to `cut`, with other authors, texts, links and counters after it."""
    posts = corpus.posts()
    later = posts["created_at"].gt(cut).fill_null(False)
    mixed = pl.exclude("post_id", "created_at", "counted_at", *COUNTERS).shuffle(seed=1)
    future = posts.filter(later).with_columns(mixed, pl.col(*COUNTERS) * 3 + 7)
    tables = {name: getattr(corpus, name) for name in ("users", "follows", "queries", "judgments")}
    readings = corpus.readings.with_columns(
        pl.col(*COUNTERS) * pl.when(pl.col("counted_at") > cut).then(3).otherwise(1), source=pl.lit(None, pl.String)
    )
    return Corpus.of(corpus.cache, posts=pl.concat([posts.filter(~later), future]), readings=readings, **tables)


def _assert_same(found: pl.DataFrame, expected: pl.DataFrame) -> None:
    assert_frame_equal(found, expected, rel_tol=1e-3, abs_tol=1e-5)
