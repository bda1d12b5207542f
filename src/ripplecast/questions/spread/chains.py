"""The cascades that spread learns from: who joined each, in order."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ripplecast.arrays import Bools, Floats, Ints, offsets, owners, spans
from ripplecast.corpus.cascades import Joins, cascades, joins
from ripplecast.corpus.keeping import kept
from ripplecast.corpus.prefixes import Prefixes, mend_times
from ripplecast.corpus.view import Corpus, derived
from ripplecast.ids import UNKNOWN
from ripplecast.saved import saved
from ripplecast.times import MINUTE

LACKING = (
    "Spread needs at least one post with a repost by another user, both with `author_id`. "
    "Import repost lists: counters alone do not say who reposted."
)
LONGEST_ASKED = 200  # users of a cascade that training rows and backtests reach
_GAPS_SAMPLED = 200_000
_MOST_TIED = 64  # chains that start in the same instant


@saved
@dataclass(frozen=True)
class Chains(Prefixes):
    """The cascades of two users or more, by start. A user stands once in each. Undated ones are evenly paced."""

    cascade: Ints  # each one's number in `cascades`
    post: Ints  # each entry's row in the corpus
    gap: float  # the median time between neighbours, which is every feature's unit of time

    @cached_property
    def starts(self) -> Floats:
        return self.time[self.indptr[:-1]]

    def steps(self, chosen: Ints, longest: int) -> tuple[Ints, Ints]:
        """The steps of these chains, up to each one's `longest`-th user: their chains, and their prefixes' lengths."""
        counts = np.minimum(self.lengths[chosen], longest) - 1
        return np.repeat(chosen, counts), spans(np.ones_like(counts), counts)

    def prefixes(self, chosen: Ints, lengths: Ints) -> Prefixes:
        entries = spans(self.indptr[chosen], lengths)
        return Prefixes(offsets(lengths), self.user[entries], self.time[entries], self.dated[chosen])

    def stored(self, asked: Prefixes) -> Ints:
        """The chain that each row is a part of, known by its author and start; else `UNKNOWN`."""
        found = np.full(len(asked), UNKNOWN)
        rows = np.flatnonzero(asked.dated)
        user, time = asked.user[asked.indptr[rows]], asked.time[asked.indptr[rows]]
        low, high = (np.searchsorted(self.starts, time, side) for side in ("left", "right"))
        counts = np.minimum(high - low, _MOST_TIED)
        tied, row = spans(low, counts), owners(offsets(counts))
        same = self.user[self.indptr[tied]] == user[row]
        found[rows[row[same]]] = tied[same]
        return found


@derived
def members(corpus: Corpus) -> Joins:
    """As `joins`, with undated posts too."""
    found = cascades(corpus)
    known = found.user != UNKNOWN
    if not np.isnan(found.time[known]).any():
        return joins(corpus)
    cascade = owners(found.indptr)
    first = known & pl.Series(cascade * (len(corpus.people) + 1) + found.user).is_first_distinct().to_numpy()
    indptr = offsets(np.bincount(cascade[first], minlength=len(found)))
    return Joins(indptr, found.post[first], found.user[first], found.time[first])


@derived
@kept
def chains(corpus: Corpus) -> Chains:
    joined = members(corpus)
    time, sizes = joined.time.copy(), np.diff(joined.indptr)
    dated = mend_times(time, joined.indptr, _first_time(corpus))
    kept = np.flatnonzero(sizes > 1)
    kept = kept[np.argsort(time[joined.indptr[kept]], kind="stable")]
    entries, indptr = spans(joined.indptr[kept], sizes[kept]), offsets(sizes[kept])
    time, dated = time[entries], dated[kept]
    gap = _median_gap(time, indptr)
    return Chains(
        indptr, joined.user[entries], _paced(time, indptr, dated, gap), dated, kept, joined.post[entries], gap
    )


def read_prefixes(corpus: Corpus, asked: pl.DataFrame) -> Prefixes:
    """Asked rows in the corpus's numbering. Rows with no times are evenly paced, and end at the newest post."""
    found = Prefixes.of(asked, corpus.people, now(corpus))
    time = _paced(found.time, found.indptr, found.dated, chains(corpus).gap)
    return Prefixes(found.indptr, found.user, time, found.dated)


def chain_texts(corpus: Corpus, chosen: Ints) -> pl.Series:
    found = cascades(corpus)
    return corpus.take(found.post[found.heads[chains(corpus).cascade[chosen]]], "text").to_series()


def last_times(prefixes: Prefixes, default: float) -> Floats:
    times, filled = np.full(len(prefixes), default), prefixes.lengths > 0
    times[filled] = prefixes.time[prefixes.indptr[1:][filled] - 1]
    return times


def now(corpus: Corpus) -> float:
    return float(np.nan_to_num(corpus.times[-1])) if len(corpus) else 0.0


def _first_time(corpus: Corpus) -> float:
    return float(np.nanmin(corpus.times)) if corpus.newest else 0.0


def _median_gap(time: Floats, indptr: Ints) -> float:
    gaps = np.delete(np.diff(time), indptr[1:-1] - 1)
    gaps = gaps[gaps > 0][-_GAPS_SAMPLED:]
    return max(float(np.median(gaps)), 1.0) if len(gaps) else float(MINUTE)


def _paced(time: Floats, indptr: Ints, dated: Bools, gap: float) -> Floats:
    """Spread the undated rows' entries, which share one time, out before it."""
    lengths = np.diff(indptr)[~dated]
    time[spans(indptr[:-1][~dated], lengths)] += gap * spans(1 - lengths, lengths)
    return time
