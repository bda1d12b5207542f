"""Queries, judgments and candidates, from TREC's topics, qrels and runs or from any plain table."""

from __future__ import annotations

import html
import io
import re
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from ripplecast.errors import InputError
from ripplecast.tables.casting import as_frame, cast, column_name
from ripplecast.tables.files import read_table, replacing
from ripplecast.tables.schema import JUDGMENTS, QUERIES
from ripplecast.tables.streams import find_encoding

RUN = pl.Schema({"id": pl.String(), "post_id": pl.String(), "score": pl.Float64()})
_QRELS_LINE = ("id", "iteration", "post_id", "grade")
_RUN_LINE = ("id", "iteration", "post_id", "rank", "score", "tag")
_HEAD_BYTES = 65_536
_TWITTER_EPOCH_MS, _ID_TIME_SHIFT = 1_288_834_974_657, 22


def read_queries_table(source: Any) -> pl.DataFrame:
    """`id`, `text` and `at`. Ids are distinct."""
    text = _text_of(source, r"(?is).*<top>")
    rows = _checked(_topics(text) if text else _table(source), QUERIES, ("id", "text"), "queries")
    if rows["id"].is_duplicated().any():
        raise InputError(
            f"The query id `{rows.filter(rows['id'].is_duplicated())['id'][0]}` is used twice. Rename one."
        )
    return rows


def read_judgments(source: Any) -> pl.DataFrame:
    """A grade below 0, which TREC gives to spam, counts as 0. Of two grades for one post, the last counts."""
    text = _text_of(source, r"\s*\S+[ \t]+\S+[ \t]+\S+[ \t]+-?\d+\s*(?:\n|$)")
    rows = _checked(_lines(text, _QRELS_LINE) if text else _table(source), JUDGMENTS, JUDGMENTS.names(), "judgments")
    rows = rows.drop_nulls().unique(["id", "post_id"], keep="last", maintain_order=True)
    return rows.with_columns(pl.col("grade").clip(0))


def read_candidates(source: Any) -> pl.DataFrame:
    """A row for each query `id`, with lists of `candidates` and their `scores`."""
    text = _text_of(source, r"\s*(?:\S+[ \t]+){3}\d+[ \t]+[-+.\d]\S*[ \t]+\S+\s*(?:\n|$)")
    rows = _checked(_lines(text, _RUN_LINE) if text else _table(source), RUN, RUN.names(), "candidates")
    if not rows["score"].is_finite().fill_null(False).all():
        raise InputError("Every candidate needs a finite score.")
    rows = rows.unique(["id", "post_id"], maintain_order=True)
    return rows.group_by("id", maintain_order=True).agg(candidates="post_id", scores="score")


def write_run(ranked: pl.DataFrame, path: Path, tag: str) -> None:
    """`ranked` has `id`, `post_id`, `rank` and `score`."""
    if ranked.select(pl.any_horizontal(pl.col("id", "post_id").str.contains(r"\s").any())).item():
        raise InputError("A TREC run cannot hold ids with spaces. Write a .csv or .parquet file instead.")
    lines = ranked.with_columns(iteration=pl.lit("Q0"), tag=pl.lit(run_name(tag))).select(_RUN_LINE)
    with replacing(path) as draft:
        lines.write_csv(draft, separator=" ", include_header=False, quote_style="never")


def run_name(label: str) -> str:
    return re.sub(r"\W+", "-", label).strip("-")


def _table(source: Any) -> pl.DataFrame:
    return read_table(Path(source)) if isinstance(source, str | PathLike) else as_frame(source)


def _text_of(source: Any, opening: str) -> str | None:
    """The content of a text file that opens so; None for anything else."""
    if not (isinstance(source, str | PathLike) and Path(source).is_file()):
        return None
    with Path(source).open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
        encoding = find_encoding(head)
        if not (encoding and re.match(opening, head.decode(encoding, "replace").lstrip("\ufeff"))):
            return None
        stream.seek(0)
        return io.TextIOWrapper(stream, encoding, "replace").read().lstrip("\ufeff")


def _checked(rows: pl.DataFrame, schema: pl.Schema, needed: Any, what: str) -> pl.DataFrame:
    if missing := [name for name in needed if name not in map(column_name, rows.columns)]:
        raise InputError(
            f"The {what} have no column `{missing[0]}`. Give a table of {', '.join(schema)}, or a TREC file."
        )
    rows = cast(rows, schema)
    if rows["id"].has_nulls():
        raise InputError(f"Row {rows['id'].is_null().arg_true()[0] + 1} of the {what} has no `id`.")
    return rows


def _lines(text: str, names: tuple[str, ...]) -> pl.DataFrame:
    lines = pl.Series(text.splitlines()).str.strip_chars().str.replace_all(r"\t[ \t]*| [ \t]+", " ")
    fields = lines.str.split(" ")
    if (odd := (lines != "") & (fields.list.len() != len(names))).any():
        raise InputError(f"Line {odd.arg_true()[0] + 1} is not in TREC's format: {' '.join(names)}.")
    fields = fields.filter(lines != "")
    return pl.DataFrame({name: fields.list.get(place) for place, name in enumerate(names)})


def _topics(text: str) -> pl.DataFrame:
    """The Microblog tracks' MB007 is 7 in their qrels, and their cut-off is a tweet, whose id holds its time."""
    rows = []
    for topic in re.split(r"(?i)<top>", text)[1:]:
        tags = {name.lower(): html.unescape(value).strip() for name, value in re.findall(r"<(\w+)>([^<]*)", topic)}
        number = re.sub(r"(?i)^(?:number:\s*)?(?:MB0*(?=\d))?", "", tags.get("num", ""))
        cut = tags.get("querytweettime", "")
        at = str((int(cut) >> _ID_TIME_SHIFT) + _TWITTER_EPOCH_MS) if cut.isdecimal() else tags.get("querytime")
        rows.append({"id": number or None, "text": tags.get("query") or tags.get("title"), "at": at})
    return pl.DataFrame(rows, dict.fromkeys(QUERIES, pl.String))
