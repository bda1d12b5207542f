"""Turn the files that people have into plain tables, staged as Parquet parts for the store."""

from __future__ import annotations

import hashlib
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from ripplecast.errors import InputError
from ripplecast.importers.options import ReadOptions
from ripplecast.importers.staged import Staged
from ripplecast.tables.casting import cast
from ripplecast.tables.files import read_table
from ripplecast.tables.schema import PLAIN_TABLES
from ripplecast.text import entities

__all__ = ["ReadOptions", "Staged", "find_sources", "stage", "stage_frame", "stage_source"]


def find_sources(paths: Sequence[Path]) -> list[Path]:
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
    return [file for path in paths for file in (sorted(path.rglob("*.*")) if path.is_dir() else [path])]


def stage_source(source: Path, scratch: Path, pictures: Path, options: ReadOptions) -> Staged:
    if source.suffix not in (".parquet", ".csv", ".tsv", ".jsonl", ".xlsx"):
        return Staged(str(source))
    staged = stage_frame(read_table(source), scratch, options, source.parent)
    staged.name, staged.digest = str(source), hashlib.sha256(source.read_bytes()).hexdigest()[:32]
    return staged


def stage(paths: Sequence[Path], scratch: Path, pictures: Path, options: ReadOptions) -> Iterator[Staged]:
    for source in find_sources(paths):
        yield stage_source(source, scratch, pictures, options)


def stage_frame(frame: pl.DataFrame, scratch: Path, options: ReadOptions, folder: Path = Path()) -> Staged:
    keys = {"posts": "post_id", "follows": "followee_id", "users": "user_id"}
    table = next((table for table, key in keys.items() if key in frame.columns), None)
    if table is None or "grade" in frame.columns or "id" in frame.columns:
        return Staged("frame")
    rows = cast(frame, PLAIN_TABLES[table], folder).drop_nulls(keys[table])
    if table == "posts":
        text, linked = pl.col("text"), pl.col("root_id").is_not_null() | pl.col("parent_id").is_not_null()
        found = {
            "hashtags": entities.hashtags(text, pl.col("platform")),
            "mentions": entities.mentions(text),
            "urls": entities.urls(text),
        }
        rows = rows.with_columns(
            pl.col("kind").fill_null(pl.when(linked).then(pl.lit("repost")).otherwise(pl.lit("original"))),
            pl.col("origin").fill_null("crawled"),
            **{name: value for name, value in found.items() if name not in frame.columns},
        )
    scratch.mkdir(parents=True, exist_ok=True)
    parts = []
    for part in rows.iter_slices(200_000):
        parts.append(scratch / f"{uuid.uuid4().hex}.parquet")
        part.write_parquet(parts[-1], compression="lz4")
    return Staged("frame", f"plain {table}", str(frame.hash_rows().sum()), {table: parts})
