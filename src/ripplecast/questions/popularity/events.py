"""What happened to each post, and at what age."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ripplecast.arrays import Array, Bools, Floats, Ints, offsets, owners, spans


@dataclass(frozen=True)
class Events:
    """Row r holds the entries `indptr[r]:indptr[r + 1]`: the original, then its reposts by age.

    In a row made from counter readings, an entry stands for a share of the growth between two readings.
    """

    indptr: Ints
    age: Floats  # seconds since the original
    weight: Floats  # what the entry adds to the count: 1 for a repost, 0 for the original and for an undated repost
    parent: Ints  # the place in its own row of the entry that it reposts: 0 is the original
    depth: Ints  # 0 for the original
    post: Ints  # its row in the corpus, or UNKNOWN
    user: Ints  # its author's number in `corpus.people`, or UNKNOWN. Other corpora number people differently

    @classmethod
    def joined(cls, *parts: Events) -> Events:
        columns = (np.concatenate(column) for column in zip(*(part._columns for part in parts), strict=True))
        return cls(offsets(np.concatenate([part.lengths for part in parts])), *columns)

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.indptr)

    @cached_property
    def owner(self) -> Ints:
        """Each entry's row."""
        return owners(self.indptr)

    @cached_property
    def counts(self) -> Floats:
        return np.round(self.sums(self.weight), 3)

    def sums(self, values: Array | Bools) -> Floats:
        """Each row's sum of a value that every entry has."""
        return np.bincount(self.owner, values, len(self)).astype(np.float64, copy=False)

    def take(self, rows: Ints, until: Floats | None = None) -> Events:
        """These rows, each up to and including the age `until`."""
        lengths = self.indptr[rows + 1] - self.indptr[rows] if until is None else self.lengths_at(rows, until)
        entries = spans(self.indptr[rows], lengths)
        return Events(offsets(lengths), *(column[entries] for column in self._columns))

    def lengths_at(self, rows: Ints, ages: Floats) -> Ints:
        return places(self.age, self.indptr[rows], self.indptr[rows + 1], ages) - self.indptr[rows]

    def counts_at(self, rows: Ints, ages: Floats) -> Floats:
        starts = self.indptr[rows]
        return np.round(self._running[starts + self.lengths_at(rows, ages)] - self._running[starts], 3)

    def bins(self, ends: Floats, count: int) -> Floats:
        """Each row's counts in `count` equal slices of the ages from 0 to its end."""
        share = self.age / np.maximum(ends, 1e-9)[self.owner]
        cell = self.owner * count + np.clip(np.ceil(share * count) - 1, 0, count - 1).astype(np.int64)
        return np.bincount(cell, self.weight * (share <= 1), len(self) * count).reshape(-1, count).astype(np.float64)

    def heat(self, ends: Floats, memory: float) -> Floats:
        """The log of a count in which each entry fades over `memory` times its row's end."""
        share = self.age / np.maximum(ends, 1e-9)[self.owner]
        return np.log(0.3 + self.sums(self.weight * np.exp((share - 1) / memory)))

    @cached_property
    def _running(self) -> Floats:
        return np.concatenate([[0], np.cumsum(self.weight, dtype=np.float64)])

    @property
    def _columns(self) -> list[Array]:
        return [getattr(self, field.name) for field in fields(self)[1:]]


def places(values: Floats, starts: Ints, ends: Ints, limits: Floats) -> Ints:
    """In each sorted stretch `values[start:end]`, the place of the first value above its limit, else `end`."""
    low, high = np.array(starts, np.int64), np.array(ends, np.int64)
    while (searching := low < high).any():
        middle = (low + high) // 2
        right = searching & (values[np.minimum(middle, len(values) - 1)] <= limits)
        low, high = np.where(right, middle + 1, low), np.where(right, high, middle)
    return low
