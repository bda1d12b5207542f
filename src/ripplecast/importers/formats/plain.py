"""Our own plain tables. They are only cast: no id is rewritten and no text cleaned."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import polars as pl

from ripplecast.importers import fields
from ripplecast.importers.batches import Batch, Table
from ripplecast.importers.formats.base import Format, Unrelated
from ripplecast.importers.reading import Reading
from ripplecast.tables import schema
from ripplecast.tables.casting import cast_rows, column_name
from ripplecast.tables.excel import unguarded
from ripplecast.tables.grids import OVERFLOW, overflows
from ripplecast.text import entities

_KEYS = {"posts": ("post_id",), "users": ("user_id",), "follows": ("follower_id", "followee_id")}
_ANSWERS = ("grade", "rank", "forecast", "probability")
_SPELLED_NULLS = ("NA", "N/A", "NULL", "null", "NaN", "nan", "None", "\\N")  # as R, pandas and databases write them
_OPENED_PICTURES = 2_000  # in each batch; the rest are only looked for


def refuse_questions(table: Table) -> None:
    """Judgments, queries and answers share column names with the plain tables."""
    describes_posts = table.has("created_at") or table.has("author_id") or table.has("text", "post_id")
    if any(map(table.has, _ANSWERS)) and (table.has("id") or table.has("post_id")) and not describes_posts:
        raise Unrelated("it holds judgments or answers")
    if table.has("id") and not table.has("post_id") and (table.has("at") or table.has("users")):
        raise Unrelated("it holds queries")


def for_table(table: Table) -> Format | None:
    if table.has("post_id"):
        return POSTS
    if table.has(*_KEYS["follows"]):
        return FOLLOWS
    known = sum(map(table.has, schema.USERS))
    return USERS if table.has("user_id") and (known > 2 or 2 * known > table.frame.width) else None


def renamed(frame: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    """The frame with the columns that --map names under our names."""
    given = {column_name(column.name): column for column in frame}
    wanted = {ours: column_name(theirs) for ours, theirs in reading.options.map.items()}
    if not given.keys() >= set(wanted.values()):
        return frame
    others = [column for name, column in given.items() if name not in wanted and name not in wanted.values()]
    return pl.DataFrame([*(given[theirs].alias(ours) for ours, theirs in wanted.items()), *others])


def _read(name: str, batch: Batch, reading: Reading) -> None:
    table = Table(renamed(batch.table(), reading))
    columns = schema.PLAIN_TABLES[name]
    if unused := [n for n in table.frame.columns if column_name(n) not in columns and not n.startswith(OVERFLOW)]:
        reading.remark(f"columns not used: {', '.join(unused[:12])} (--map ours=theirs names one)")
    frame = _from_text(table.frame) if reading.container == "csv" else table.frame
    rows, faults = cast_rows(frame, columns, zone=reading.zone())
    reasons = {"it has more cells than headings": overflows(frame)}
    for key in _KEYS[name]:
        reasons[f"it has no {key}"] = rows[key].is_null()
        reasons[f"a spreadsheet has rounded its {key}"] = fields.are_rounded(rows[key], reading.container == "workbook")
    if faults is not None:  # one reason for each column, not for each value
        causes = faults.str.replace(r"(?s)^`.*` (in column `\w+` is not)", "the value $1")
        reasons |= {cause: causes == cause for cause in causes.drop_nulls().unique(maintain_order=True)}
    if name == "posts":
        rows = _completed(rows, table, reading)
        reasons[f"its kind is none of {', '.join(schema.KINDS)}"] = ~rows["kind"].is_in(schema.KINDS)
    kept = reading.reject(table, reasons)
    reading.add(name, rows if kept.all() else rows.filter(kept))


def _from_text(frame: pl.DataFrame) -> pl.DataFrame:
    links = [
        c.name for c in frame if column_name(c.name) in ("parent_id", "root_id", "author_id") and c.dtype == pl.String
    ]
    return unguarded(frame).with_columns(pl.when(~pl.col(n).is_in(_SPELLED_NULLS)).then(n).alias(n) for n in links)


def _completed(posts: pl.DataFrame, table: Table, reading: Reading) -> pl.DataFrame:
    text, linked = pl.col("text"), pl.col("root_id").is_not_null() | pl.col("parent_id").is_not_null()
    in_text = {
        "hashtags": entities.hashtags(text, pl.col("platform")),
        "mentions": entities.mentions(text),
        "urls": entities.urls(text),
    }
    kind, origin = pl.col("kind"), pl.col("origin")
    if not posts["kind"].is_in(schema.KINDS).all():
        kind = kind.str.strip_chars().str.to_lowercase().replace("retweet", "repost")
    counted = pl.any_horizontal(pl.col(*schema.COUNTERS).is_not_null())
    posts = posts.with_columns(
        kind.fill_null(pl.when(linked).then(pl.lit("repost")).otherwise(pl.lit("original"))),
        pl.col("counted_at").fill_null(pl.when(counted).then(pl.lit(reading.options.counted_at, schema.TIME))),
        origin=pl.when(origin.is_in(schema.ORIGINS)).then(origin).otherwise(pl.lit("crawled")),
        **{name: found for name, found in in_text.items() if not table.has(name) and posts["text"].count()},
    )
    return posts.with_columns(images=picture_files(posts["images"], reading)) if posts["images"].count() else posts


def picture_files(images: pl.Series, reading: Reading) -> pl.Series:
    """Paths relative to the table, made absolute. In a zip, the pictures are copied out."""
    from ripplecast.images.files import header_fault

    entry = reading.entry
    if entry and entry.member:
        return fields.picture_paths(
            reading, ([entry.beside(n) for n in names or () if n] for names in images.to_list())
        )
    only_images = pl.Schema({"images": schema.STRINGS})
    paths = cast_rows(images.to_frame("images"), only_images, entry.file.parent if entry else Path())[0]["images"]
    distinct = paths.explode().drop_nulls().unique(maintain_order=True)
    opened, others = distinct.head(_OPENED_PICTURES), distinct.slice(_OPENED_PICTURES)
    faults = [*map(header_fault, opened), *("missing" for path in others if not Path(path).is_file())]
    reading.count(fields.MISSING_PICTURES, faults.count("missing"))
    reading.count(
        "picture files that are corrupt or oversized", sum(fault not in (None, "missing") for fault in faults)
    )
    return paths


POSTS, USERS, FOLLOWS = (Format(f"plain {name}", partial(_read, name), is_plain=True) for name in schema.PLAIN_TABLES)
