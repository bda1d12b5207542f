"""Which remembered posts each draft may see. A post replayed as a draft sees neither itself nor its future."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ripplecast.arrays import Floats, Ints
from ripplecast.ids import UNKNOWN
from ripplecast.kernels import kernel
from ripplecast.text.nearest import Index, latest, parts


@dataclass(frozen=True)
class Sight:
    """For each draft: it sees the posts numbered below `before`, except `skip`."""

    before: Ints
    skip: Ints

    @classmethod
    def everything(cls, drafts: int, posts: int) -> Sight:
        return cls(np.full(drafts, posts, np.int64), np.full(drafts, UNKNOWN, np.int64))

    def __getitem__(self, rows: Ints | slice) -> Sight:
        return Sight(self.before[rows], self.skip[rows])

    def count(self, index: Index, terms: Ints) -> Floats:
        """How many posts in sight hold the term: one term for each draft, and 0 for `UNKNOWN`."""
        indptr, posts, _ = parts(index.postings)
        return _count(indptr, posts, terms.astype(np.int64), self.before, self.skip, np.zeros(len(terms), np.float32))

    def latest(self, index: Index, terms: Ints, most: int) -> Ints:
        """The latest posts in sight that hold each draft's term, newest first, padded with `UNKNOWN`."""
        indptr, posts, _ = parts(index.postings)
        found = np.full((len(terms), most), UNKNOWN, np.int32)
        return _latest(indptr, posts, terms.astype(np.int64), self.before, self.skip, found)

    def nearest(self, index: Index, rows: csr_array, count: int, depth: int) -> tuple[Ints, Floats]:
        return index.nearest(rows, count, before=self.before, skip=self.skip, depth=depth)


def index_of(posts: Ints, terms: Ints, shape: tuple[int, int]) -> Index:
    """From pairs of a post and a term, where `shape` counts each. Repeats count once, and `UNKNOWN` not at all."""
    known = terms != UNKNOWN
    pairs = terms[known].astype(np.int32), posts[known].astype(np.int32)
    return Index(csr_array((np.ones(known.sum(), bool), pairs), shape[::-1]).astype(np.float32))


@kernel
def _count(indptr: Ints, posts: Ints, terms: Ints, before: Ints, skip: Ints, counts: Floats) -> Floats:
    for row in range(len(terms)):
        if terms[row] != UNKNOWN:
            first, end = latest(indptr, posts, terms[row], before[row], len(posts))
            counts[row] = end - first
            if 0 <= skip[row] < before[row]:
                _, end = latest(indptr, posts, terms[row], skip[row] + 1, len(posts))
                counts[row] -= end > first and posts[end - 1] == skip[row]
    return counts


@kernel
def _latest(indptr: Ints, posts: Ints, terms: Ints, before: Ints, skip: Ints, found: Ints) -> Ints:
    for row in range(len(terms)):
        if terms[row] != UNKNOWN:
            first, end = latest(indptr, posts, terms[row], before[row], found.shape[1] + 1)
            count = 0
            for at in range(end - 1, first - 1, -1):
                if posts[at] != skip[row] and count < found.shape[1]:
                    found[row, count] = posts[at]
                    count += 1
    return found
