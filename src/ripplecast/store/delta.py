"""One Delta table, read at a fixed version and changed by whole commits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl
from deltalake import CommitProperties, DeltaTable, write_deltalake
from deltalake.exceptions import TableNotFoundError

# What is committed was worked out from one version, so a lost race must be worked out again, not replayed.
_ONE_TRY = CommitProperties(max_commit_retries=0)
_CHUNK_ROWS = 65_536
ABSENT = -1  # the version before a table's first commit


@dataclass(frozen=True)
class Table:
    """The table as it stood when first read. Open another `Table` to see later commits."""

    uri: str
    schema: pl.Schema
    at: int | None = None  # a version; by default the latest

    @cached_property
    def delta(self) -> DeltaTable | None:
        try:
            return DeltaTable(self.uri, self.at) if self.at != ABSENT and DeltaTable.is_deltatable(self.uri) else None
        except TableNotFoundError:  # its first commit is under way, or was killed
            return None

    @property
    def version(self) -> int:
        return self.delta.version() if self.delta else ABSENT

    def scan(self) -> pl.LazyFrame:
        return pl.scan_delta(self.delta) if self.delta else pl.LazyFrame(schema=self.schema)

    def append(self, parts: Sequence[Path]) -> None:
        """Commit the rows of these Parquet files. Raises a `DeltaError` if another writer got there first."""
        mode = "append" if self.delta else "error"
        write_deltalake(self.delta or self.uri, _stream(parts), mode=mode, commit_properties=_ONE_TRY)  # type: ignore[call-overload]

    def upsert(self, parts: Sequence[Path], key: Sequence[str]) -> None:
        """Like `append`, but a row replaces the stored one with its key. The key must be unique in `parts`."""
        assert self.delta
        same_key = " AND ".join(f"old.`{name}` = new.`{name}`" for name in key)
        merge = self.delta.merge(_stream(parts), same_key, "new", "old", commit_properties=_ONE_TRY)  # type: ignore[arg-type]
        merge.when_matched_update_all().when_not_matched_insert_all().execute()


def _stream(parts: Sequence[Path]) -> object:
    return pl.scan_parquet(list(parts), glob=False).collect_batches(chunk_size=_CHUNK_ROWS, lazy=True)
