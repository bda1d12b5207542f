"""The state of reading one source: the rows so far, the rejected ones, and what the user should be told."""

from __future__ import annotations

import uuid
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import polars as pl

from ripplecast.importers.batches import Batch, spelled_records
from ripplecast.importers.entries import Entry
from ripplecast.importers.options import ReadOptions
from ripplecast.importers.staged import REJECTED
from ripplecast.tables.schema import PLAIN_TABLES

PART_BYTES = 100 << 20
_PART_ROWS = 400_000  # polars' estimate of size leaves out 16 bytes for each string


class Spool:
    """Frames of one schema, in order. They are held in memory until they fill a part, which then goes to disk."""

    def __init__(self, schema: pl.Schema, scratch: Path) -> None:
        self._schema, self._scratch = schema, scratch
        self._held: list[pl.DataFrame] = []
        self._parts: list[Path] = []
        self._bytes = self._rows = self.height = 0

    def add(self, frame: pl.DataFrame) -> None:
        if frame.is_empty():
            return
        if self._bytes + frame.estimated_size() > PART_BYTES or self._rows + frame.height > _PART_ROWS:
            self._spill(lambda rows: rows)
        self._held.append(conform(frame, self._schema))
        self._bytes += int(frame.estimated_size())
        self._rows += frame.height
        self.height += frame.height

    def scan(self) -> pl.LazyFrame:
        parts = [pl.scan_parquet(path, glob=False) for path in self._parts]
        return pl.concat([*parts, pl.concat([pl.DataFrame(schema=self._schema), *self._held]).lazy()])

    def finish(self, change: Callable[[pl.DataFrame], pl.DataFrame] | None = None) -> list[Path]:
        """The parts, after passing each through `change`."""
        for path in self._parts if change else ():
            _write(change(pl.read_parquet(path.read_bytes())), path)  # type: ignore[misc]
        self._spill(change or (lambda rows: rows))
        return self._parts

    def _spill(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
        if self._held:
            self._scratch.mkdir(parents=True, exist_ok=True)
            self._parts.append(self._scratch / f"{uuid.uuid4().hex}.parquet")
            _write(change(pl.concat(self._held)), self._parts[-1])
        self._held, self._bytes, self._rows = [], 0, 0


def _write(rows: pl.DataFrame, path: Path) -> None:
    rows.write_parquet(path, compression="lz4", statistics=False)


def conform(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """The frame with exactly these columns, the absent ones null."""
    given = frame.to_dict()
    return pl.DataFrame(
        given[name].cast(dtype) if name in given else pl.Series(name, dtype=dtype).clear(frame.height)
        for name, dtype in schema.items()
    )


@dataclass
class Reading:
    entry: Entry | None  # None for a frame
    options: ReadOptions
    scratch: Path
    pictures: Path
    chosen: bool = True  # named by the user, not just found in a folder
    is_known: bool = False  # recognised, so a fault from here on is an error and not a reason to skip it
    writes_originals: bool = False  # whether the tool puts a repost's original in a row just ahead of it
    container: Literal["csv", "workbook", "other"] = "other"
    spools: dict[str, Spool] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)  # things to tell, such as "rows skipped: ...", and how many
    remarks: dict[str, None] = field(default_factory=dict)
    memory: dict[Any, Any] = field(default_factory=dict)  # what a format keeps from one batch to the next

    @property
    def is_sheet(self) -> bool:
        """Whether a spreadsheet may have saved it."""
        return self.container != "other"

    def add(self, table: str, rows: pl.DataFrame, schema: pl.Schema | None = None) -> None:
        if table not in self.spools:
            self.spools[table] = Spool(schema or PLAIN_TABLES[table], self.scratch)
        self.spools[table].add(rows)

    def reject(self, batch: Batch, reasons: Mapping[str, pl.Series]) -> pl.Series:
        """Set aside the records for which a reason holds, and say which records are left."""
        left = pl.repeat(True, batch.height, eager=True)
        for reason, holds in reasons.items():
            if (holds := holds.fill_null(False) & left).any():
                records = pl.DataFrame({"record": spelled_records(batch.filter(holds))})
                self.add("rejected", records.with_columns(reason=pl.lit(reason)), REJECTED)
                left &= ~holds
        return left

    def count(self, what: str, which: pl.Series | int) -> None:
        self.counts[what] += which if isinstance(which, int) else int(which.sum())

    def remark(self, text: str) -> None:
        self.remarks[text] = None

    def notes(self) -> list[str]:
        return [*self.remarks, *(f"{what}: {count:,}" for what, count in self.counts.items() if count)]

    def zone(self, usual: str = "UTC") -> str:
        return self.options.timezone or usual
