"""CasFlow and DeepHawkes text: `cascade, author, Unix time, count, paths`, where `a/b/c:95` is one repost."""

from __future__ import annotations

import re

import polars as pl

from ripplecast.importers.batches import Batch, Table
from ripplecast.importers.formats.base import Format
from ripplecast.importers.formats.hgat import EARLIEST_UNIX_TIME, moment
from ripplecast.importers.reading import Reading

_PATH = r"[^\s:/]+(?:/[^\s:/]+)*:\d+(?:\.\d+)?"
_LINE = rf"^(\S+)\t(\S+)\t(\d+(?:\.\d+)?)\t\d+\t({_PATH}(?: +{_PATH})*)\s*$"


def starts(text: str) -> bool:
    return bool(re.match(r"\S+\t\S+\t[\d.]+\t\d+\t[^\s:]+:\d", text))


def _read(batch: Batch, reading: Reading) -> None:
    lines = (
        batch.table()["line"]
        .str.extract_groups(_LINE)
        .struct.rename_fields(["root_id", "author", "start", "path"])
        .struct.unnest()
    )
    kept = reading.reject(Table(batch.table()), {"it is not a cascade of five fields": lines["path"].is_null()})
    lines = lines.filter(kept).with_columns(pl.col("start").cast(pl.Float64, strict=False))
    undated = pl.when(pl.col("start") < EARLIEST_UNIX_TIME).then(True)
    reading.add(
        "posts",
        lines.select(
            post_id="root_id",
            author_id="author",
            created_at=moment(pl.col("start"), undated),
            no_calendar=undated,
            kind=pl.lit("original"),
            origin=pl.lit("crawled"),
        ),
    )
    path = pl.col("path")
    reposts = (
        lines.with_columns(path.str.extract_all(r"\S+"))
        .with_columns(number=pl.int_ranges(path.list.len()))
        .explode("path", "number")
        .with_columns(path.str.extract("^[^:]+", 0), delay=path.str.extract(":(.*)").cast(pl.Float64, strict=False))
        .filter(path.str.contains("/", literal=True))
        .with_columns(post_id=pl.format("{}-{}", "root_id", "number"), above=path.str.replace("/[^/]*$", ""))
    )
    earliest = reposts.sort("delay", "number").unique(["root_id", "path"], keep="first")
    reposts = reposts.join(
        earliest.select("root_id", above="path", parent_id="post_id"),
        ["root_id", "above"],
        "left",
        maintain_order="left",
    )
    parent = pl.when(pl.col("above").str.contains("/", literal=True)).then("parent_id").otherwise("root_id")
    reading.add(
        "posts",
        reposts.select(
            "post_id",
            "root_id",
            parent_id=parent,
            author_id=path.str.extract("[^/]+$", 0),
            created_at=moment(pl.col("start") + pl.col("delay"), undated),
            chain=pl.when(parent.is_null()).then(pl.col("above").str.split("/").list.slice(1).list.reverse()),
            no_calendar=undated,
            kind=pl.lit("repost"),
            origin=pl.lit("crawled"),
        ),
    )


FORMAT = Format("CasFlow cascades", _read)
