"""MS-HGAT and FOREST text: one cascade a line as `user time,user time` or `user,time user,time`, and `a,b` edges."""

from __future__ import annotations

import re

import polars as pl
import xxhash

from ripplecast.importers import rows
from ripplecast.importers.batches import Batch
from ripplecast.importers.formats.base import Format
from ripplecast.importers.reading import Reading
from ripplecast.tables.schema import TIME

EARLIEST_UNIX_TIME = 1e8  # 1973; smaller times count from something else
_MADE_UP_START = 1_262_304_000  # 2010-01-01, where cascades with no calendar begin
_USER, _TIME = r"[^\s,]+", r"\d+(?:\.\d+)?(?:[eE]\+?\d+)?"


def starts_cascades(text: str, file_name: str) -> bool:
    """Short cascades look like many other files, so they need a telling name."""
    least = 1 if "cascade" in file_name.lower() else 3
    hgat = rf"(?:{_USER} )?{_USER} {_TIME}(?:, ?{_USER} {_TIME}){{{least}}}"
    forest = rf"{_USER},{_TIME}(?: {_USER},{_TIME}){{{least}}}"
    lone = rf"(?:{_USER} ){{0,2}}{_USER}[ ,]{_TIME},?\s*?\n"
    return bool(re.match(rf"(?:{lone}){{0,20}}(?:{hgat}|{forest})(?:[, \r\n]|$)", text))


def starts_edges(text: str, file_name: str) -> bool:
    pair = r"[\w.\-]*\d[\w.\-]*[,\t ][\w.\-]*\d[\w.\-]*[ \r]*(?:\n|$)"
    return "edge" in file_name.lower() and bool(re.match(pair, text))


def moment(seconds: pl.Expr, undated: pl.Expr) -> pl.Expr:
    unix = seconds + pl.when(undated).then(_MADE_UP_START).otherwise(0)
    return pl.when(unix < 1e11).then((unix * 1e6).round()).cast(pl.Int64, strict=False).cast(TIME)


def _entries(lines: pl.Series, first_line: int) -> pl.DataFrame:
    """A row for each `user time`. A first entry of `root user time` gives the root a row at time 0."""
    line = pl.col("line").str.strip_chars()
    swapped = (
        pl.when(line.str.contains(r"^[^\s,]+,")).then(line.str.replace_many([",", " "], [" ", ","])).otherwise(line)
    )
    three = r"^([^\s,]+) +([^\s,]+ +[^\s,]+)"
    return (
        lines.to_frame("line")
        .with_row_index("cascade", first_line)
        .select(
            "cascade",
            relative=swapped.str.contains(three),
            entry=swapped.str.replace(three, "$1 0,$2").str.extract_all(r"[^,\s][^,]*"),
        )
        .explode("entry")
        .with_columns(
            author_id=pl.col("entry").str.extract(r"^\S+", 0),
            seconds=pl.col("entry").str.extract(rf"^\S+ +({_TIME})\s*$").cast(pl.Float64, strict=False),
        )
    )


def _read_cascades(batch: Batch, reading: Reading) -> None:
    lines = batch.table()["line"]
    # Ids hold a mark of the file, since sets come split into files whose lines all count from 0.
    mark = reading.memory.setdefault("mark", xxhash.xxh3_64_hexdigest(lines[0].strip().encode())[:6])
    entries = _entries(lines, reading.memory.get("lines", 0))
    reading.memory["lines"] = reading.memory.get("lines", 0) + len(lines)
    seconds, place = pl.col("seconds"), pl.int_range(pl.len()).over("cascade")
    start = seconds.first().over("cascade")
    cut_short = (place == pl.len().over("cascade") - 1) & (seconds < start / 2)  # as `1.28` of `1.284967588e+9`
    whole = entries.filter(seconds.is_not_null() & ~cut_short)
    reading.count("unfinished entries skipped", entries.height - whole.height)
    root = pl.format("{}-{}", pl.lit(mark), "cascade")
    undated = pl.when(pl.col("relative") | (start < EARLIEST_UNIX_TIME)).then(True)
    posts = whole.with_columns(place=place, undated=undated).select(
        "author_id",
        post_id=pl.when(pl.col("place") == 0).then(root).otherwise(pl.format("{}-{}", root, "place")),
        root_id=pl.when(pl.col("place") > 0).then(root),
        created_at=moment(seconds, pl.col("undated")),
        kind=pl.when(pl.col("place") == 0).then(pl.lit("original")).otherwise(pl.lit("repost")),
        no_calendar="undated",
        origin=pl.lit("crawled"),
    )
    if posts["no_calendar"].any():
        reading.remark("it has no calendar: only the times within one cascade are real")
    reading.add("posts", posts)


def _read_edges(batch: Batch, reading: Reading) -> None:
    pairs = batch.table()["line"].str.extract_groups(r"^\s*([^\s,]+)[,\s]+([^\s,]+)\s*$").struct.unnest()
    reading.reject(batch, {"it is not a pair of users": pairs["1"].is_null()})
    reading.remark("each line `a,b` is read as: a follows b")
    rows.add_follows(reading, pairs["1"], pairs["2"])


CASCADES = Format("MS-HGAT cascades", _read_cascades)
EDGES = Format("MS-HGAT edges", _read_edges)
