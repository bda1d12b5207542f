"""All that a corpus shows of each post's growth: from its reposts, or from readings of its counters."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TypeVar

import numpy as np
import polars as pl

from ripplecast.arrays import Bools, Floats, Ints, offsets, owners
from ripplecast.corpus.cascades import cascades
from ripplecast.corpus.coverage import Coverage, coverage
from ripplecast.corpus.view import Corpus, derived
from ripplecast.ids import UNKNOWN
from ripplecast.questions.popularity.events import Events
from ripplecast.questions.popularity.task import Task
from ripplecast.times import MINUTE, seconds

T = TypeVar("T")
_LEAST_HELD = 1 / 3  # of the counted reposts. Many are deleted or private, but with fewer the list is a fragment
STEPS = 4  # entries over which the growth between two readings is spread


@dataclass(frozen=True)
class Growth:
    """A row for each cascade, numbered as in `Cascades`."""

    post: Ints  # the original's row in the corpus
    start: Floats  # its time
    reposts: Events
    replies: Events
    counted: Floats  # its repost counter, or NaN
    whole: Bools  # whether its reposts were collected, bar those that are always deleted or private
    seen: Floats  # the age up to which they were
    coverage: Coverage

    def unbroken(self, rows: Ints, ages: Floats) -> Bools:
        """Whether the crawl had no hole from each post's start up to this age, or to the crawl's end."""
        start = self.start[rows]
        start = np.where(self.counted[rows] > 0, np.maximum(start, self.coverage.start), start)  # the counter vouches
        end = np.minimum(self.start[rows] + ages, self.coverage.end)
        return self.coverage.crawled(start, np.maximum(start, end)) | (start > self.coverage.end)


@derived
def growth(corpus: Corpus) -> Growth:
    found, covered = cascades(corpus), coverage(corpus)
    post, start, owner = found.post[found.heads], found.time[found.heads], owners(found.indptr)
    age = _ages(found.time, start[owner])
    weight = (np.isfinite(age) & (found.depth > 0)).astype(np.float32)
    parent = (found.parent - found.heads[owner]).astype(np.int32)
    reposts = Events(found.indptr, np.nan_to_num(age), weight, parent, found.depth, found.post, found.user)

    heads = corpus.take(post, "reposts", "counted_at", "counted_at_estimated")
    counted = heads["reposts"].cast(pl.Float64).to_numpy()
    whole = ~(reposts.counts < _LEAST_HELD * counted)
    if 2 * (whole & (counted > 0)).sum() < (counted > 0).sum() or not reposts.counts.any():
        whole &= reposts.counts > 0  # reposts were not collected as a rule, so holding none says nothing
    last = reposts.age[found.indptr[1:] - 1]
    read = np.where(heads["counted_at_estimated"].fill_null(False), np.nan, seconds(heads["counted_at"]) - start)
    seen = np.where(read > last + MINUTE, read, np.maximum(covered.end - start, last))
    return Growth(post, start, reposts, _replies(corpus, start), counted, whole, seen, covered)


def per_target(build: Callable[[Corpus, Task], T]) -> Callable[[Corpus, Task], T]:
    """Like `derived`, for what depends on the target too. Only the latest is kept, since heat indexes are endless."""

    @wraps(build)
    def once(corpus: Corpus, task: Task) -> T:
        with corpus.lock:
            if corpus.memo.get(build, (None,))[0] != task.target:
                corpus.memo[build] = task.target, build(corpus, task)
            return corpus.memo[build][1]

    return once


@per_target
def readings(corpus: Corpus, task: Task) -> Events:
    """Each cascade's dated readings of the target. Its entries `STEPS`, `2 * STEPS`... are the readings themselves."""
    start, read = growth(corpus).start, corpus.readings.select("post_id", "counted_at", task.counter).drop_nulls()
    row = cascades(corpus).ids.index(read["post_id"])
    age = _ages(seconds(read["counted_at"]), np.append(start, np.nan)[row])
    known = pl.DataFrame({"row": row, "age": age, "count": read["count"]}).filter(age > 0).sort("row", "age")
    row, age, count = (column.to_numpy() for column in known)
    count = np.maximum.accumulate(count + (lift := row * (count.max(initial=0) + 1))) - lift  # deletions are no growth
    first = np.diff(row, prepend=UNKNOWN) != 0
    since, gained = np.where(first, 0, np.roll(age, 1)), count - np.where(first, 0, np.roll(count, 1))
    ages = age[:, None] - (age - since)[:, None] * np.arange(STEPS)[::-1] / STEPS
    return _flat(len(start), np.repeat(row, STEPS), ages.ravel(), np.repeat(gained / STEPS, STEPS))


def _replies(corpus: Corpus, start: Floats) -> Events:
    links = corpus.posts("kind", "root_id", "parent_id")
    replies = np.flatnonzero(links["kind"].eq_missing("reply"))
    row = cascades(corpus).ids.index(links[replies].select(pl.coalesce("root_id", "parent_id")).to_series())
    age = _ages(corpus.times[replies], np.append(start, np.nan)[row])
    order = np.flatnonzero(np.isfinite(age))
    order = order[np.argsort(row[order], kind="stable")]
    return _flat(len(start), row[order], age[order], np.ones(len(order)))


def _flat(rows: int, row: Ints, age: Floats, weight: Floats) -> Events:
    """Events with no tree and no people, from entries in the order of row and age."""
    indptr = offsets(np.bincount(row, minlength=rows) + 1)
    ages, weights = np.zeros((2, indptr[-1]))
    entries = np.arange(len(row)) + row + 1
    ages[entries], weights[entries] = age, weight
    zeros, unknown = np.zeros(indptr[-1], np.int32), np.full(indptr[-1], UNKNOWN, np.int32)
    return Events(indptr, ages, weights, zeros, zeros, unknown, unknown)


def _ages(times: Floats, starts: Floats) -> Floats:
    """Rounded, so that a repost at exactly one hour is inside a window of one hour."""
    return np.maximum(np.round(times - starts, 4), 0)
