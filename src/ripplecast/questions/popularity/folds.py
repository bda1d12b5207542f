"""Backtests: which posts are learned from, and which are asked about."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from ripplecast.corpus import Corpus
from ripplecast.corpus.cascades import cascades
from ripplecast.errors import TooLittleData
from ripplecast.learning.question import Fold
from ripplecast.learning.splits import Plan, Split, divide
from ripplecast.questions.popularity.drafts import settled
from ripplecast.questions.popularity.examples import HELD_OUT, Examples
from ripplecast.questions.popularity.model import total_percentiles
from ripplecast.questions.popularity.task import Task, hot_total
from ripplecast.questions.popularity.underway import labelled
from ripplecast.times import spell

LEAST_PARTICIPANTS = 10  # by the end of the window, the author included: CasFlow's filter
_MOST_TESTED = 20_000
_SHUFFLED = (
    " Models learn from posts later than those they are tested on, and from copies of the same story, which flatters."
)


def early_fold(corpus: Corpus, task: Task, plan: Plan) -> Fold:
    task, rng = task.at_one_age(), np.random.default_rng(0)
    examples = labelled(corpus, task, rng)
    which = f"posts seen for {spell(task.observe or 0)} and forecast at {spell(task.end)}"
    if plan.protocol == "published":
        examples = examples.take(np.flatnonzero(examples.observed + 1 >= LEAST_PARTICIPANTS))
        which += f", with {LEAST_PARTICIPANTS} participants or more by then"
    split = divide(examples.posts["post_id"], examples.time, plan, HELD_OUT)
    if split.cut:
        past = corpus.as_of(split.cut)
    else:
        unseen = np.ones(len(cascades(corpus)), bool)
        unseen[examples.cascade[split.train]] = False
        past = corpus.where(~cascades(corpus).posts_in(unseen))
    try:
        trained = labelled(past, task, rng)
    except TooLittleData as reason:
        hint = " The data spans too short a time for a strict backtest: try --protocol published." * bool(split.cut)
        raise TooLittleData(f"Split {split.how}: {reason}{hint}") from None
    tested = _tested(examples, split)
    hot = hot_total(task.hot, total_percentiles(trained))
    asked = tested.posts.select("post_id", observe=pl.lit(task.observe, pl.Float64), horizon=pl.lit(float(task.end)))
    return _fold(corpus, past, asked, tested, split, hot, f"{len(examples):,} {which}")


def draft_fold(corpus: Corpus, task: Task, plan: Plan) -> Fold:
    examples, counting = settled(corpus, task)
    split = divide(examples.posts["post_id"], examples.time, plan, HELD_OUT)
    known = corpus.posts("post_id").to_series().is_in(split.ids.filter(split.train).implode()).to_numpy()
    past, aside = corpus.as_of(split.cut) if split.cut else None, ""
    if past is None or 2 * _labels(past, task) < split.train.sum():
        aside = " Training counters were read after the cut, since few were read before it." * bool(split.cut)
        found = cascades(corpus)
        past = corpus.where(found.posts_in(np.append(known, False)[found.post[found.heads]]))
    tested = _tested(examples, split)
    hot = min(hot_total(task.hot, total_percentiles(settled(past, task)[0])), counting.cap)
    asked = tested.posts.rename({"post_id": "id"}).with_columns(horizon=pl.lit(None, pl.Float64))
    fold = _fold(corpus, past, asked, tested, split, hot, f"{len(examples):,} originals as drafts", aside)
    return replace(fold, truth=fold.truth.with_columns(pl.col("total").clip(upper_bound=counting.cap)))


def _labels(corpus: Corpus, task: Task) -> int:
    try:
        return len(settled(corpus, task)[0])
    except TooLittleData:
        return 0


def _tested(examples: Examples, split: Split) -> Examples:
    rows = np.flatnonzero(split.test)
    return examples.take(rows[:: len(rows) // _MOST_TESTED + 1])


def _fold(
    corpus: Corpus,
    past: Corpus,
    asked: pl.DataFrame,
    tested: Examples,
    split: Split,
    hot: float,
    what: str,
    aside: str = "",
) -> Fold:
    truth = pl.DataFrame({"observed": tested.observed, "total": tested.total, "is_hot": tested.total >= hot})
    leak = _SHUFFLED if split.how.startswith("at random") else ""
    description = f"{what}, split {split.how}. Hot means {hot:,.0f} or more.{leak}{aside}"
    return Fold(past, corpus, asked.with_columns(hot=pl.lit(f"{hot:f}")), truth, split.table(), description)
