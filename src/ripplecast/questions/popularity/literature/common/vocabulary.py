"""Users and tokens as the rows of an embedding table."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from ripplecast.arrays import Ints, flat, offsets, owners
from ripplecast.errors import TooLittleData
from ripplecast.ids import UNKNOWN, Ids
from ripplecast.questions.popularity.events import Events
from ripplecast.questions.popularity.examples import Examples
from ripplecast.saved import saved

PADDING, RARE = 0, 1
_LEAST_USES, _MOST_ROWS = 3, 50_000
_TOKEN = r"\p{Han}|[\p{L}\p{N}--\p{Han}]+|[!?#@【]"  # a Chinese character, another word, or a telling sign


@saved
@dataclass(frozen=True)
class Vocabulary:
    """Row `PADDING`, row `RARE`, which all that are seldom seen share, then a row for each of `ids`."""

    ids: Ids

    @classmethod
    def fit(cls, uses: pl.Series, least: int = _LEAST_USES) -> Vocabulary:
        counts = uses.alias("id").drop_nulls().value_counts().filter(pl.col("count") >= least)
        return cls(Ids.of(counts.sort("count", "id").tail(_MOST_ROWS)["id"]))

    def __len__(self) -> int:
        return len(self.ids) + 2

    def rows(self, keys: pl.Series) -> Ints:
        return self.ids.index(keys).astype(np.int64) + (RARE - UNKNOWN)

    def padded(self, lists: pl.Series, width: int) -> Ints:
        """The rows of each list's first `width` items."""
        lists = lists.list.head(width)
        starts = offsets(lists.list.len().fill_null(0).to_numpy())
        owner, table = owners(starts), np.full((len(lists), width), PADDING, np.int64)
        table[owner, np.arange(len(owner)) - starts[owner]] = self.rows(flat(lists))
        return table


def tokens(texts: pl.Series) -> pl.Series:
    return texts.str.normalize("NFKC").str.to_lowercase().str.extract_all(_TOKEN)


def require_reposters(examples: Examples) -> None:
    if not ((examples.events.user != UNKNOWN) & (examples.events.weight > 0)).any():
        raise TooLittleData("This model needs to know who reposted early: import reposts with their `author_id`.")


def parents(events: Events) -> Ints:
    """The entry that each one reposts. The original stands for itself, and for a parent beyond the window."""
    return events.indptr[events.owner] + events.parent * (events.parent < events.lengths[events.owner])
