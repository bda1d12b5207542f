"""TF-IDF rows reduced to a few dense dimensions by truncated SVD."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from ripplecast.arrays import Floats, Ints
from ripplecast.graph.svd import truncated_svd, unit_rows
from ripplecast.saved import saved

MOST_ROWS = 50_000
MOST_TERMS = 50_000


@saved
@dataclass(frozen=True)
class Latent:
    terms: Ints  # the commonest columns; the others are ignored
    axes: Floats

    @classmethod
    def fit(cls, rows: csr_array, dimensions: int, rng: Generator) -> Latent:
        rows = rows[:: rows.shape[0] // MOST_ROWS + 1]
        uses = np.bincount(rows.indices, minlength=rows.shape[1])
        terms = np.sort(np.argsort(-uses, kind="stable")[:MOST_TERMS])
        return cls(terms, truncated_svd(rows[:, terms], dimensions, rng, passes=2)[2])

    def transform(self, rows: csr_array) -> Floats:
        """Unit rows; zero for a text with no known term."""
        return unit_rows(rows[:, self.terms] @ self.axes)
