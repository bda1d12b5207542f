"""The stored rows most like a given one, through an inverted index."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ripplecast.arrays import Floats, Ints
from ripplecast.ids import UNKNOWN
from ripplecast.kernels import kernel
from ripplecast.saved import saved

DEPTH = 1_000


@saved
@dataclass(frozen=True)
class Index:
    """Stored rows are numbered oldest first. Only the latest `depth` of each term are read, which bounds the cost."""

    postings: csr_array  # terms by stored rows

    @classmethod
    def of(cls, rows: csr_array) -> Index:
        return cls(csr_array(rows.T, dtype=np.float32))

    def __len__(self) -> int:
        return self.postings.shape[1]

    def nearest(
        self, rows: csr_array, count: int, *, before: Ints | None = None, skip: Ints | None = None, depth: int = DEPTH
    ) -> tuple[Ints, Floats]:
        """For each row, `count` stored rows and their dot products, best first, padded with `UNKNOWN` and 0.

        A row sees only the stored rows numbered below its `before`, and never its `skip`.
        """
        size = rows.shape[0]
        found, likeness = np.full((size, count), UNKNOWN, np.int32), np.zeros((size, count), np.float32)
        before = np.full(size, len(self), np.int64) if before is None else before.astype(np.int64)
        skip = np.full(size, UNKNOWN, np.int64) if skip is None else skip.astype(np.int64)
        sums, touched = np.zeros(len(self), np.float32), np.empty(len(self) + 1, np.int32)
        _nearest(parts(rows), parts(self.postings), before, skip, depth, sums, touched, found, likeness)
        return found, likeness


Sparse = tuple[Ints, Ints, Floats]


def parts(matrix: csr_array) -> Sparse:
    """A matrix as kernels take it, always in the same types, so that each is compiled once."""
    indptr, indices = (np.asarray(array, np.int32) for array in (matrix.indptr, matrix.indices))
    return indptr, indices, np.asarray(matrix.data, np.float32)


@kernel
def latest(indptr: Ints, stored: Ints, term: int, before: int, depth: int) -> tuple[np.int64, np.int64]:
    """The span of a term's last `depth` postings below `before`."""
    low, high = np.int64(indptr[term]), np.int64(indptr[term + 1])
    if low < high and stored[high - 1] < before:
        low = high
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if stored[middle] < before else (low, middle)
    return max(np.int64(indptr[term]), low - depth), low


@kernel
def offer(items: Ints, scores: Floats, item: np.uint32, score: float) -> None:
    """Put an item that beats the last one into a list kept best first."""
    place = len(scores) - 1
    while place and scores[place - 1] < score:
        items[place], scores[place] = items[place - 1], scores[place - 1]
        place -= 1
    items[place], scores[place] = item, score


@kernel
def _nearest(
    rows: Sparse,
    postings: Sparse,
    before: Ints,
    skip: Ints,
    depth: int,
    sums: Floats,
    touched: Ints,
    found: Ints,
    likeness: Floats,
) -> None:
    (starts, terms, weights), (indptr, stored, values) = rows, postings
    for row in range(len(found)):
        count = np.uint64(0)  # unsigned indices spare numba its check for negative ones
        for at in range(starts[row], starts[row + 1]):
            first, end = latest(indptr, stored, terms[at], before[row], depth)
            weight = weights[at]
            for posting in range(np.uint64(first), np.uint64(end)):
                other = np.uint32(stored[posting])
                touched[count] = other
                count += np.uint64(sums[other] == 0)
                sums[other] += weight * values[posting]
        for place in range(count):
            other = np.uint32(touched[place])
            if sums[other] > likeness[row, -1] and other != skip[row]:
                offer(found[row], likeness[row], other, sums[other])
            sums[other] = 0
