"""String ids as integers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ripplecast.arrays import Ints
from ripplecast.saved import saved

UNKNOWN = -1
_ALWAYS_SEARCHED, _JOIN_RATIO = 2_000, 50  # a hash join reads every id, so it beats binary search only for many keys


@saved
@dataclass(frozen=True)
class Ids:
    """Distinct strings, numbered by position."""

    values: pl.Series

    @classmethod
    def of(cls, *columns: pl.Series) -> Ids:
        """The distinct values, sorted, so that the numbering does not depend on the order of rows."""
        return cls(pl.concat([column.alias("id") for column in columns]).drop_nulls().unique().sort())

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, numbers: Ints) -> pl.Series:
        """The ids with these numbers; null for `UNKNOWN`."""
        return self.values.gather(or_null(numbers))

    def index(self, keys: pl.Series) -> Ints:
        """Each key's number; `UNKNOWN` for a null or a stranger."""
        keys = keys.cast(pl.String)
        if not len(self):
            return np.full(len(keys), UNKNOWN, np.int32)
        if len(keys) > max(_ALWAYS_SEARCHED, len(self) // _JOIN_RATIO):
            numbered = self.values.to_frame("id").with_row_index("number")
            found = keys.to_frame("id").join(numbered, on="id", how="left", maintain_order="left")["number"]
            return found.cast(pl.Int32).fill_null(UNKNOWN).to_numpy(writable=True)
        order, ordered = self._sorted
        place = np.minimum(ordered.search_sorted(keys, side="left").to_numpy(), len(self) - 1)
        return np.where(ordered.gather(place).eq_missing(keys).to_numpy(), order[place], np.int32(UNKNOWN))

    @cached_property
    def _sorted(self) -> tuple[Ints, pl.Series]:
        if self.values.is_sorted():
            return np.arange(len(self), dtype=np.int32), self.values.rechunk()
        order = self.values.arg_sort()
        return order.cast(pl.Int32).to_numpy(), self.values.gather(order).rechunk()


def or_null(numbers: Ints) -> pl.Series:
    """Row numbers for polars' `gather`, with null in place of `UNKNOWN`, which would mean the last row."""
    return pl.Series(np.asarray(numbers, np.int64)).cast(pl.UInt32, strict=False)
