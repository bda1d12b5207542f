"""Popularity, as the shared machinery for training, batches and backtests sees it."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import polars as pl

from ripplecast.corpus import Corpus
from ripplecast.errors import InputError
from ripplecast.learning.metrics import calibration_curve, roc_curve
from ripplecast.learning.question import Fold, Question
from ripplecast.learning.splits import Plan
from ripplecast.questions.popularity.answers import forecasts
from ripplecast.questions.popularity.drafts import own_originals
from ripplecast.questions.popularity.examples import LEAST_EXAMPLES
from ripplecast.questions.popularity.folds import draft_fold, early_fold
from ripplecast.questions.popularity.model import PopularityModel
from ripplecast.questions.popularity.scoring import scores
from ripplecast.questions.popularity.task import Task as PopularityTask
from ripplecast.questions.popularity.underway import cascade_numbers
from ripplecast.tables.casting import cast
from ripplecast.tables.schema import COUNTERS, POSTS

_POST = pl.Schema({"post_id": pl.String()})
_DRAFT_COLUMNS = ("text", "author_id", "created_at", "images", "image_urls", "has_video")
_DRAFT = pl.Schema({"id": pl.String(), **{name: POSTS[name] for name in _DRAFT_COLUMNS}})
_SLICE = 20_000  # rows whose features are in memory at once


class Popularity(Question):
    name = "popularity"
    Task = PopularityTask
    headline = "msle"
    lower_is_better = True

    def baselines(self, task: PopularityTask) -> tuple[str, ...]:
        return "naive", "log-count"

    def lacks(self, corpus: Corpus) -> str | None:
        posts = corpus.posts("kind", "root_id", *COUNTERS)
        counted = max(column.count() for column in posts.select(COUNTERS)[own_originals(corpus)])
        if max(counted, posts.filter(kind="repost")["root_id"].drop_nulls().n_unique()) >= LEAST_EXAMPLES:
            return None
        return f"It needs {LEAST_EXAMPLES} originals with counters or reposts. Import a timeline or a search crawl."

    def prepare(self, present: Corpus, task: PopularityTask, rows: pl.DataFrame) -> pl.DataFrame:
        asked = cast(rows, _DRAFT if task.is_draft else _POST)
        if asked.is_empty() or asked.to_series(0).has_nulls():
            raise InputError(
                "A batch needs one row or more, each with a `post_id`; or with --observe 0, a draft's `id` and `text`."
            )
        if not task.is_draft:
            cascade_numbers(present, asked["post_id"])
        ages = {name: pl.lit(getattr(task, name), pl.Float64) for name in ("observe", "horizon")}
        return asked.with_columns(**ages, hot=pl.lit(task.hot, pl.String))

    def answer(self, model: PopularityModel, present: Corpus, asked: pl.DataFrame, top: int) -> pl.DataFrame:
        return pl.concat(forecasts(model, present, rows) for rows in asked.iter_slices(_SLICE))

    def folds(self, corpus: Corpus, task: PopularityTask, plan: Plan) -> Iterable[Fold]:
        return [(draft_fold if task.is_draft else early_fold)(corpus, task, plan)]

    def outcomes(self, fold: Fold, answers: pl.DataFrame) -> pl.DataFrame:
        given = answers.select(pl.first().alias("id"), "forecast", "low", "high", "p_hot")
        return given.hstack(fold.truth).with_columns(group=np.arange(answers.height))

    def metrics(self, outcomes: pl.DataFrame) -> dict[str, float]:
        return scores(outcomes)

    def curves(self, outcomes: pl.DataFrame) -> dict[str, pl.DataFrame]:
        hot, chance = outcomes["is_hot"].to_numpy(), outcomes["p_hot"].to_numpy()
        return {"roc": roc_curve(hot, chance), "calibration": calibration_curve(hot, chance)}


QUESTION = Popularity()
