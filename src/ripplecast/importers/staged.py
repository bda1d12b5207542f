"""What reading one file leaves for the store."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

REJECTED = pl.Schema({"reason": pl.String(), "record": pl.String()})


@dataclass
class Staged:
    """One input file as Parquet parts in a scratch folder. Parts have every column of their table, in file order."""

    name: str
    format: str | None = None  # None: not a file that we read, so skipped
    digest: str = ""  # of the content and the options that it was read with
    parts: dict[str, list[Path]] = field(default_factory=dict)  # by table name, and under "rejected"
    notes: list[str] = field(default_factory=list)
    error: str | None = None  # why a file of a known format could not be read; it then has no parts
