"""Exposures as arrays: a user, a cascade so far, and a moment."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ripplecast.arrays import Array, Bools, Floats, Ints, offsets
from ripplecast.corpus import Corpus
from ripplecast.corpus.prefixes import Prefixes
from ripplecast.graph.adjacency import Graph
from ripplecast.graph.walks import find
from ripplecast.kernels import kernel
from ripplecast.times import seconds

_ROW_FIELDS = ("start", "end", "user", "at", "horizon", "text")
_SCAN_RATIO = 8  # a user's list is scanned up to this many times the cascade's size, and searched beyond that


@dataclass(frozen=True)
class Exposures:
    """Row r asks whether `user[r]` joins the cascade `members[start[r]:end[r]]` after `at[r]`.

    Users are numbers in `corpus.people`, or UNKNOWN. Neighbouring rows that share a cascade share the work on it.
    """

    members: Ints
    times: Floats
    texts: pl.Series
    start: Ints
    end: Ints
    user: Ints
    at: Floats
    horizon: Floats  # the stored posts up to this time are the row's history
    text: Ints  # its place in `texts`

    @classmethod
    def of(cls, corpus: Corpus, asked: pl.DataFrame) -> Exposures:
        """From a batch. `at` defaults to the last of `times`, and members later than `at` are left out."""
        given = seconds(asked["at"])
        now = np.nan_to_num(corpus.times[-1])
        prefixes = Prefixes.of(asked, corpus.people, now)
        start, end = prefixes.indptr[:-1], prefixes.indptr[1:]
        last = np.full(len(start), now)
        last[end > start] = prefixes.time[end[end > start] - 1]
        at = np.where(np.isnan(given), last, given)
        if not prefixes.dated.all():
            undated = ~prefixes.dated
            prefixes.time[np.repeat(undated, prefixes.lengths)] = np.repeat(at[undated], prefixes.lengths[undated])
        end = places_after(prefixes.time, start, end, at)
        user, horizon = corpus.people.index(asked["user_id"]), np.minimum(at, now)
        return cls(prefixes.user, prefixes.time, asked["text"], start, end, user, at, horizon, np.arange(len(at)))

    def __len__(self) -> int:
        return len(self.user)

    def __getitem__(self, rows: Array | slice) -> Exposures:
        return replace(self, **{name: getattr(self, name)[rows] for name in _ROW_FIELDS})

    @property
    def sizes(self) -> Ints:
        return self.end - self.start

    def time_of(self, places: Ints) -> Floats:
        """The time of each row's member at this place in `members`, held within the cascade; `at` if it is empty."""
        filled, times = self.sizes > 0, self.at.copy()
        times[filled] = self.times[np.clip(places, self.start, self.end - 1)[filled]]
        return times

    def active(self, ties: Graph) -> tuple[Ints, Ints]:
        """The members that each row's user had a tie to by its horizon: a CSR `indptr`, and places in `members`."""
        degrees = np.where(self.user >= 0, ties.indptr[self.user + 1] - ties.indptr[self.user], 0)
        counts, places = np.zeros(len(self), np.int64), np.empty(np.minimum(degrees, self.sizes).sum(), np.int64)
        rows = self.members, self.start, self.end, self.user, self.horizon
        _active(ties.indptr, ties.indices, ties.weights, *rows, np.zeros(len(ties) + 1, np.int64), counts, places)
        return offsets(counts), places[: counts.sum()]

    def are_members(self, users: Ints, people: int) -> Bools:
        """Whether each of a row's `users` is in its cascade. They are numbered below `people`."""
        found = np.zeros(users.shape, bool)
        _are_members(self.members, self.start, self.end, users, np.zeros(people + 1, np.int64), found)
        return found

    def renumbered(self, numbers: Ints) -> Exposures:
        """The last of `numbers` is that of a stranger."""
        return replace(self, members=numbers[self.members], user=numbers[self.user])


def places_after(times: Floats, start: Ints, end: Ints, limit: Floats) -> Ints:
    """For each sorted range `times[start:end]`, the first place that is later than its limit."""
    return _places_after(times, start, end, limit, np.empty(len(start), np.int64))


@kernel
def _places_after(times: Floats, start: Ints, end: Ints, limit: Floats, places: Ints) -> Ints:
    for row in range(len(start)):
        places[row] = find(times, start[row], end[row], limit[row])
    return places


@kernel
def _mark(members: Ints, start: Ints, end: Ints, row: int, marks: Ints) -> None:
    """Set `marks` to one more than each member's first place, reusing the last row's. Strangers share the last."""
    first, last = (start[row - 1], end[row - 1]) if row else (0, 0)
    if start[row] != first or end[row] < last:
        for place in range(first, last):
            marks[members[place]] = 0
        last = start[row]
    for place in range(last, end[row]):
        if not marks[members[place]]:
            marks[members[place]] = place + 1


@kernel
def _are_members(members: Ints, start: Ints, end: Ints, users: Ints, marks: Ints, found: Bools) -> None:
    for row in range(len(users)):
        _mark(members, start, end, row, marks)
        for column, user in enumerate(users[row]):
            found[row, column] = user >= 0 and marks[user] > 0


@kernel
def _active(
    indptr: Ints,
    indices: Ints,
    since: Floats,
    members: Ints,
    start: Ints,
    end: Ints,
    user: Ints,
    horizon: Floats,
    marks: Ints,
    counts: Ints,
    places: Ints,
) -> None:
    filled = 0
    for row in range(len(user)):
        _mark(members, start, end, row, marks)
        if user[row] < 0:
            continue
        low, high, before = indptr[user[row]], indptr[user[row] + 1], filled
        if high - low <= _SCAN_RATIO * (end[row] - start[row]):
            for edge in range(low, high):
                if marks[indices[edge]] and since[edge] <= horizon[row]:
                    places[filled] = marks[indices[edge]] - 1
                    filled += 1
        else:
            for place in range(start[row], end[row]):
                edge = find(indices, low, high, members[place]) - 1
                tied = edge >= low and indices[edge] == members[place] and since[edge] <= horizon[row]
                if tied and marks[members[place]] == place + 1:
                    places[filled] = place
                    filled += 1
        counts[row] = filled - before
