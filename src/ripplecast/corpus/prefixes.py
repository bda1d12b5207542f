"""Cascades so far, as the batch columns `users`, `times` and `text`, and as arrays."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from ripplecast.arrays import Bools, Floats, Ints, flat, offsets, owners, spans
from ripplecast.corpus.cascades import Joins, cascades, joins
from ripplecast.corpus.view import Corpus
from ripplecast.errors import InputError
from ripplecast.ids import UNKNOWN, Ids
from ripplecast.tables.schema import STRINGS, TIME
from ripplecast.times import seconds

PREFIX_COLUMNS = {"users": STRINGS, "times": pl.List(TIME), "text": pl.String()}
_AT_ONCE = 2_000_000  # ids looked up in one go, which bounds the memory of a long batch


@dataclass(frozen=True)
class Prefixes:
    """Row r holds the entries `indptr[r]:indptr[r + 1]`, its author first. A row may be empty, or repeat a user."""

    indptr: Ints
    user: Ints  # UNKNOWN for a stranger or a null
    time: Floats  # Unix seconds, never NaN and never falling within a row
    dated: Bools  # for each row: whether it came with any time

    @classmethod
    def of(cls, rows: pl.DataFrame, people: Ids, now: float) -> Prefixes:
        """From checked rows. A missing time is the one before it, else the row's first known one, else `now`."""
        indptr = offsets(rows["users"].list.len().fill_null(0).to_numpy())
        user, time = np.empty(indptr[-1], np.int32), np.full(indptr[-1], np.nan)
        timed = rows["times"].list.len().fill_null(0).to_numpy() > 0
        edges = [*np.unique(indptr[:-1] // _AT_ONCE, return_index=True)[1], rows.height]
        for first, last in pairwise(edges):
            part, entries = rows[first:last], slice(indptr[first], indptr[last])
            user[entries] = people.index(flat(part["users"]))
            time[entries][np.repeat(timed[first:last], np.diff(indptr[first : last + 1]))] = seconds(
                flat(part["times"])
            )
        return cls(indptr, user, time, mend_times(time, indptr, now))

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.indptr)


def check_prefixes(rows: pl.DataFrame) -> None:
    """Refuse rows, already cast to `PREFIX_COLUMNS`, whose lists do not pair up."""
    users, times = (rows[name].list.len().fill_null(0) for name in ("users", "times"))
    if (odd := (times > 0) & (times != users)).any():
        row = odd.arg_true()[0]
        raise InputError(
            f"Row {row + 1} has {users[row]} `users` and {times[row]} `times`. Give a time for each user, or none."
        )


def prefix_rows(corpus: Corpus, chosen: Ints, lengths: Ints | None = None, joined: Joins | None = None) -> pl.DataFrame:
    """`PREFIX_COLUMNS` for these cascades' numbers: the first `lengths` of their `joins`, or all of them."""
    found, joined = cascades(corpus), joined or joins(corpus)
    starts = joined.indptr[chosen]
    lengths = joined.indptr[chosen + 1] - starts if lengths is None else lengths
    needed, place = np.unique(chosen, return_inverse=True)
    whole = _lists(corpus, joined.post, joined.indptr[needed], joined.indptr[needed + 1] - joined.indptr[needed])
    rows = whole[place].select(pl.all().list.head(pl.lit(pl.Series(lengths))))
    return rows.hstack(corpus.take(found.post[found.heads[chosen]], "text"))


def post_prefix(corpus: Corpus, post_id: str) -> pl.DataFrame:
    """One row, `id` and `PREFIX_COLUMNS`: the whole cascade of a stored original or repost, undated posts included.

    `id` is the original's. A reply or quote that nobody reposted is a cascade of its own.
    """
    found, row = cascades(corpus), corpus.find_post(post_id)
    cascade = found.of_post[row]
    if cascade == UNKNOWN:
        posts, name = np.array([row]), corpus.post_ids.values[row]
    else:
        posts, name = found.post[found.indptr[cascade] : found.indptr[cascade + 1]], found.ids.values[int(cascade)]
    members = corpus.take(posts, "author_id", "created_at").drop_nulls("author_id")
    members = members.filter(pl.col("author_id").is_first_distinct())
    return members.select(
        id=pl.lit(name),
        users=pl.col("author_id").implode(),
        times=pl.col("created_at").implode(),
        text=pl.lit(corpus.take(posts[:1], "text").item(), pl.String),
    )


def mend_times(time: Floats, indptr: Ints, now: float) -> Bools:
    """Fill and order the times in place, touching only the rows that need it. Returns which rows had any."""
    lengths = np.diff(indptr)
    faulty = np.isnan(time)
    falls = np.append(False, time[1:] < time[:-1])[: len(time)]
    falls[indptr[:-1][lengths > 0]] = False
    rows = np.unique(np.searchsorted(indptr, np.flatnonzero(faulty | falls), side="right") - 1)
    dated = lengths > 0
    if len(rows):
        entries = spans(indptr[rows], lengths[rows])
        frame = pl.DataFrame({"row": np.repeat(rows, lengths[rows]), "time": time[entries]}, nan_to_null=True)
        mended = frame.select(pl.col("time").cum_max().forward_fill().backward_fill().over("row")).to_series()
        dated[rows] = mended.is_not_null().to_numpy()[offsets(lengths[rows])[:-1]]
        time[entries] = mended.fill_null(now).to_numpy()
    return dated


def _lists(corpus: Corpus, posts: Ints, starts: Ints, lengths: Ints) -> pl.DataFrame:
    members = corpus.take(posts[spans(starts, lengths)], "author_id", "created_at")
    grouped = members.group_by(row=pl.Series(owners(offsets(lengths)))).agg(users="author_id", times="created_at")
    rows = pl.DataFrame({"row": np.arange(len(starts))}).join(grouped, on="row", how="left", maintain_order="left")
    return rows.select(pl.col("users", "times").fill_null([]))
