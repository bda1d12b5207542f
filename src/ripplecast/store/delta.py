"""One Delta table, read at a fixed version and changed by whole commits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import polars as pl
from deltalake import CommitProperties, DeltaTable, write_deltalake
from deltalake.exceptions import TableNotFoundError

ABSENT = -1  # the version before a table's first commit
# What is committed was worked out from one version, so a lost race must be worked out again, not replayed.
_ONE_TRY = CommitProperties(max_commit_retries=0)
# Column statistics would copy ids and text into the log, where `forget` cannot reach them.
_NO_STATISTICS = {"delta.dataSkippingNumIndexedCols": "0"}
_CHUNK_ROWS = 65_536


@dataclass(frozen=True)
class Table:
    """The table as it stood when first read. Each write raises a `DeltaError` if another writer got there first."""

    uri: str
    schema: pl.Schema
    at: int | None = None  # a version; by default the latest

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self.uri, self.schema, self.version)

    @cached_property
    def delta(self) -> DeltaTable | None:
        try:
            return DeltaTable(self.uri, self.at) if self.at != ABSENT and DeltaTable.is_deltatable(self.uri) else None
        except TableNotFoundError:  # its first commit is under way, or was killed
            return None

    @cached_property
    def version(self) -> int:
        return self.delta.version() if self.delta else ABSENT

    def scan(self) -> pl.LazyFrame:
        return pl.scan_delta(self.delta) if self.delta else pl.LazyFrame(schema=self.schema)

    def write(self, rows: pl.LazyFrame, mode: Literal["append", "overwrite"]) -> None:
        if self.delta:
            write_deltalake(self.delta, _stream(rows), mode=mode, commit_properties=_ONE_TRY)
        else:
            write_deltalake(self.uri, _stream(rows), configuration=_NO_STATISTICS, commit_properties=_ONE_TRY)

    def upsert(self, rows: pl.LazyFrame, key: Sequence[str]) -> None:
        """Add rows, each in place of the stored one with its key. The key must be unique among them."""
        assert self.delta
        same_key = " AND ".join(f"old.`{name}` = new.`{name}`" for name in key)
        merge = self.delta.merge(_stream(rows), same_key, "new", "old", commit_properties=_ONE_TRY)
        merge.when_matched_update_all().when_not_matched_insert_all().execute()


def _stream(rows: pl.LazyFrame) -> Any:
    return rows.collect_batches(chunk_size=_CHUNK_ROWS, lazy=True)
