"""Posts compared by dense vectors: of their pictures, or of their meaning."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ripplecast.arrays import Floats, Ints
from ripplecast.ids import UNKNOWN
from ripplecast.kernels import kernel
from ripplecast.questions.hashtags.ranking.sight import Sight
from ripplecast.saved import saved
from ripplecast.text.nearest import offer

MOST_VECTORS = 50_000
_SCALE = 127  # vectors are kept as whole numbers: small, and their products are the same in any batch
_ROWS_AT_ONCE = 256


@saved
@dataclass(frozen=True)
class Vectors:
    """The latest posts that have a vector; a row of NaN stands for none. Likeness is the cosine about the mean."""

    posts: Ints
    mean: Floats
    whole: Ints

    @classmethod
    def of(cls, vectors: Floats, most: int = MOST_VECTORS) -> Vectors:
        posts = np.flatnonzero(np.isfinite(vectors[:, 0]))[-most:]
        mean = vectors[posts].sum(axis=0) / np.float32(max(len(posts), 1))
        return cls(posts, mean, _rounded(vectors[posts] - mean).astype(np.int8))

    def nearest(self, vectors: Floats, sight: Sight, count: int) -> tuple[Ints, Floats]:
        """As `Index.nearest`."""
        found = np.full((len(vectors), count), UNKNOWN, np.int32)
        likeness = np.zeros(found.shape, np.float32)
        asking = np.flatnonzero(np.isfinite(vectors[:, 0]))
        for start in range(0, len(asking), _ROWS_AT_ONCE):
            rows = asking[start : start + _ROWS_AT_ONCE]
            products = _rounded(vectors[rows] - self.mean) @ self._floats.T
            _keep_best(products, rows, self.posts, sight.before, sight.skip, found, likeness)
        return found, likeness / _SCALE**2

    def cosines(self, vectors: Floats, rows: Ints, stored: Ints) -> Floats:
        """Of pairs of a row of `vectors` and a stored vector."""
        return np.einsum("ij,ij->i", _rounded(vectors - self.mean)[rows], self._floats[stored]) / _SCALE**2

    @cached_property
    def _floats(self) -> Floats:
        return self.whole.astype(np.float32)


def _rounded(vectors: Floats) -> Floats:
    lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    return np.round(vectors / lengths * _SCALE).astype(np.float32)


@kernel
def _keep_best(products: Floats, rows: Ints, posts: Ints, before: Ints, skip: Ints, found: Ints, best: Floats) -> None:
    for place in range(len(rows)):
        row = rows[place]
        for at in range(len(posts) - 1, -1, -1):
            if products[place, at] > best[row, -1] and posts[at] < before[row] and posts[at] != skip[row]:
                offer(found[row], best[row], np.uint32(posts[at]), products[place, at])
