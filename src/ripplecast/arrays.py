"""Names for the NumPy arrays that pass between modules, and the arithmetic that they share, mostly on CSR rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import polars as pl

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def offsets(lengths: Ints) -> Ints:
    """Where each row starts, and where the last one ends: a CSR `indptr`."""
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(lengths, dtype=np.int64)])


def owners(indptr: Ints) -> Ints:
    """The row of every item."""
    return np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges `start, start + 1, ...` of the given lengths, end to end."""
    ends = offsets(lengths)
    return np.repeat(starts - ends[:-1], lengths) + np.arange(ends[-1])


def flat(lists: pl.Series) -> pl.Series:
    """The items of all the lists, end to end. An empty or null list gives none."""
    return lists.explode(empty_as_null=False, keep_nulls=False)


def sigmoid(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))
