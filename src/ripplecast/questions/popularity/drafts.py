"""Examples of drafts: past originals with the counters that they settled at, and the drafts that are asked about."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ripplecast.arrays import Array, Bools, Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.corpus.cascades import cascades
from ripplecast.corpus.coverage import coverage
from ripplecast.errors import TooLittleData
from ripplecast.ids import UNKNOWN
from ripplecast.questions.popularity.events import Events
from ripplecast.questions.popularity.examples import (
    LEAST_EXAMPLES,
    MOST_EXAMPLES,
    POST_COLUMNS,
    Examples,
    calendar_times,
)
from ripplecast.questions.popularity.growth import growth
from ripplecast.questions.popularity.task import Task, weights
from ripplecast.saved import saved
from ripplecast.tables.schema import COUNTERS, WEIBO_CAP, at_cap
from ripplecast.times import DAY, HOUR, seconds

MOSTLY = 0.5
_HALF_LIVES = HOUR * 2.0 ** np.arange(-2, 4)
_USUAL_HALF_LIFE = 2 * HOUR
_EVIDENCE = 8  # in chi-squared, before another half-life replaces the usual one
_REGULAR = 20  # posts that give an author a level of their own
_RIPE = 0.25  # of its final count: a younger post says too little about it
_BEYOND_CAP = 0.8  # deviations: the mean of a normal's upper half


@saved
@dataclass(frozen=True)
class Counting:
    """How the counters of past posts behave."""

    half_life: float  # the age at which a post has half its final count; 0 where age made no difference
    zero: float  # the share of posts
    capped: float
    cap: float  # infinite where no post is at one
    better: str | None  # another counter that is mostly neither

    def ripeness(self, age: Floats) -> Floats:
        """The share of its final count that a post has at this age; 1 where that is NaN."""
        return _ripeness(age, self.half_life)


def settled(corpus: Corpus, task: Task) -> tuple[Examples, Counting]:
    """Originals that were crawled for their own sake, with their counts scaled up to what they will end at."""
    rows = own_originals(corpus)
    rows = rows[~(corpus.times[rows] < coverage(corpus).start)]  # carried in by reposts, though the file did not say so
    posts = corpus.take(rows, "author_id", "platform", "counted_at", "counted_at_estimated", *COUNTERS)
    count = posts.select(task.counter).to_series().to_numpy()
    age: Floats = seconds(posts["counted_at"]) - corpus.times[rows]
    if task.target == "reposts" and np.isnan(count).any():
        count, age = _or_held(corpus, rows, count, age)
    capped = posts.select(pl.any_horizontal(at_cap(name) for name in weights(task.target))).to_series().to_numpy()

    known = np.isfinite(count)
    exact = not posts["counted_at_estimated"].any()
    half_life = _half_life(count[known], age[known], posts["author_id"].filter(known), exact=exact)
    ripeness = _ripeness(age, half_life)
    kept = np.flatnonzero(known & (ripeness >= _RIPE))[-MOST_EXAMPLES:]
    if len(kept) < LEAST_EXAMPLES:
        raise TooLittleData(_shortage(corpus, task, posts, int(known.sum()), len(kept)))

    count, capped = count[kept], capped[kept]
    cap = WEIBO_CAP if capped.any() and task.target in COUNTERS else np.inf
    counting = Counting(half_life, float((count == 0).mean()), float(capped.mean()), cap, _better(posts[kept], task))
    spread = max(float(np.log2(1 + count[~capped]).std()), 1) if not capped.all() else 1
    total = np.round(count / ripeness[kept] * np.where(capped, 2 ** (_BEYOND_CAP * spread), 1))
    examples = _examples(corpus, corpus.take(rows[kept], *POST_COLUMNS), corpus.times[rows[kept]])
    return replace(examples, total=total), counting


def asked_drafts(corpus: Corpus, asked: pl.DataFrame) -> Examples:
    return _examples(corpus, asked.rename({"id": "post_id"}).select(POST_COLUMNS), seconds(asked["created_at"]))


def own_originals(corpus: Corpus) -> Ints:
    """Posts that were only embedded in others are hits by selection, and so are left out."""
    own = (pl.col("kind") == "original") & (pl.col("origin").fill_null("crawled") == "crawled")
    return np.flatnonzero(corpus.posts("kind", "origin").select(own.fill_null(False)).to_series())


def _examples(corpus: Corpus, posts: pl.DataFrame, times: Floats) -> Examples:
    size = posts.height
    none, zeros, unknown = np.zeros(size), np.zeros(size, np.int32), np.full(size, UNKNOWN, np.int32)
    events = Events(np.arange(size + 1), none, none, zeros, zeros, unknown, corpus.people.index(posts["author_id"]))
    time = calendar_times(corpus, times)
    return Examples(corpus, posts, time, unknown, none, np.full(size, float(DAY)), events, none > 0, none + np.nan)


def _or_held(corpus: Corpus, rows: Ints, count: Floats, age: Floats) -> tuple[Floats, Floats]:
    """Where a post has no counter, the reposts that are held stand in for it."""
    grown, cascade = growth(corpus), cascades(corpus).of_post[rows]
    day = np.full(len(rows), float(DAY))
    held = np.isnan(count) & (cascade != UNKNOWN) & grown.whole[cascade] & grown.unbroken(cascade, day)
    if (held & (grown.reposts.counts[cascade] > 0)).sum() < LEAST_EXAMPLES:
        return count, age
    return np.where(held, grown.reposts.counts[cascade], count), np.where(held, grown.seen[cascade], age)


def _ripeness(age: Floats, half_life: float) -> Floats:
    age = np.maximum(np.nan_to_num(age, nan=np.inf, posinf=np.inf), 1)
    return 1 / (1 + half_life / age)


def _half_life(count: Floats, age: Floats, authors: pl.Series, *, exact: bool) -> float:
    """The usual half-life, unless young and old posts clearly show another.

    An estimated reading time is only a lower bound, so there all are taken to have settled, and only the timelines of
    regular authors can show otherwise: a search also returns old posts for being hits.
    """
    regular = authors.to_frame().select(pl.len().over("author_id") >= _REGULAR).to_series().to_numpy()
    usual, rows = (_USUAL_HALF_LIFE, slice(None)) if exact else (0.0, regular)
    count, age, group = count[rows], age[rows], np.where(regular, authors.rank("dense").fill_null(0), 0)[rows]
    if len(count) < LEAST_EXAMPLES or not count.any():
        return usual
    misfits = {life: _misfit(count, _ripeness(age, life), group) for life in (0.0, *_HALF_LIVES)}
    best = min(misfits, key=misfits.__getitem__)
    return float(best if len(count) * (1 - misfits[best] / max(misfits[usual], 1e-12)) > _EVIDENCE else usual)


def _misfit(count: Floats, ripeness: Floats, group: Array) -> float:
    """The squared error of log counts, given each group's level and the share of it that each post has reached."""
    means = np.bincount(group, np.log1p(count / ripeness) * ripeness) / np.maximum(np.bincount(group, ripeness), 1e-9)
    return float(np.sum((np.log1p(count) - np.log1p(np.expm1(means[group]) * ripeness)) ** 2))


def _informative(posts: pl.DataFrame, name: str) -> Bools:
    return posts.select(((pl.col(name) > 0) & ~at_cap(name)).fill_null(False)).to_series().to_numpy()


def _better(posts: pl.DataFrame, task: Task) -> str | None:
    shares = {name: _informative(posts, name).mean() for name in ("likes", "replies", "reposts", "views")}
    return next((name for name, share in shares.items() if share > MOSTLY and name != task.target), None)


def _shortage(corpus: Corpus, task: Task, posts: pl.DataFrame, counted: int, ripe: int) -> str:
    opening = (
        f"A draft's forecast needs {LEAST_EXAMPLES} originals with a count of {task.target}, and there are {ripe}."
    )
    others = [name for name in COUNTERS if posts[name].count() >= LEAST_EXAMPLES]
    if counted >= LEAST_EXAMPLES:
        return f"{opening} Another {counted - ripe:,} were counted too soon after posting: crawl them again in a day."
    if others:
        return f"{opening} Try --target {' or '.join(others)}."
    embedded = corpus.posts("origin").to_series().eq("embedded").sum()
    aside = f" Posts that were only embedded in others ({embedded:,}) are hits by selection, and do not count."
    return f"{opening}{aside * bool(embedded)} Import a timeline or a search crawl that has counters."
