"""What the store says of a post beside its words: reposts, copies, links and tags, each counted up to a time.

Rows are in order of time, so "up to the query's time" is "before the row `end`".
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ripplecast.arrays import Array, Ints, spans
from ripplecast.corpus.cascades import cascades
from ripplecast.corpus.view import Corpus, derived
from ripplecast.ids import UNKNOWN
from ripplecast.questions.search.index import open_index


@dataclass(frozen=True)
class Groups:
    """Posts by some whole number that they have: a cascade, a user, a hash."""

    names: Array
    entries: Ints  # sorted: a name's place in the upper half, and a row in the lower

    @classmethod
    def of(cls, names: Array, rows: Ints) -> Groups:
        distinct, place = np.unique(names, return_inverse=True)
        return cls(distinct, np.sort(place << 32 | rows))

    def count(self, names: Array, end: int) -> Ints:
        return self._ranges(names, end)[1]

    def members(self, names: Array, end: int) -> Ints:
        """The rows of each group in turn."""
        return self.entries[spans(*self._ranges(names, end))] & 0xFFFFFFFF

    def _ranges(self, names: Array, end: int) -> tuple[Ints, Ints]:
        first, after = (np.searchsorted(self.names, names, side) << 32 for side in ("left", "right"))
        starts = np.searchsorted(self.entries, first)
        return starts, np.where(after > first, np.searchsorted(self.entries, first | end) - starts, 0)


@dataclass(frozen=True)
class Reposts:
    """`family` is a post's cascade, or a number of its own. `heads` marks the posts that are no repost in one."""

    family: Ints
    heads: Array
    groups: Groups  # the reposts, by family

    def count(self, rows: Ints, end: int) -> Ints:
        return self.groups.count(self.family[rows], end) * self.heads[rows]

    def of(self, rows: Ints, end: int) -> Ints:
        """The reposts of each row in turn."""
        return self.groups.members(self.family[rows[self.heads[rows]]], end)


@derived
def reposts(corpus: Corpus) -> Reposts:
    found, rows = cascades(corpus), np.arange(len(corpus))
    family = np.where(found.of_post == UNKNOWN, len(found) + rows, found.of_post)
    heads = (found.of_post == UNKNOWN) | (np.append(found.post[found.heads], UNKNOWN)[found.of_post] == rows)
    return Reposts(family, heads, Groups.of(family[~heads], rows[~heads]))


@derived
def copies(corpus: Corpus) -> Groups:
    """By `Wording.copies`."""
    return Groups.of(open_index(corpus).wording.copies, np.arange(len(corpus)))
