"""Give a user's frame the columns and types of a schema."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from pathlib import Path, PurePath
from typing import Any

import msgspec
import polars as pl

from ripplecast.errors import InputError
from ripplecast.tables.cells import is_blank, parse_counts, parse_lists, parse_strings, parse_truths
from ripplecast.tables.times import parse_times

_ABSOLUTE = r"^(?:[/\\]|[A-Za-z]:[/\\]|[a-z0-9]+://)"
_WANTED = {pl.Int64: "a whole number", pl.Boolean: "true or false", pl.Datetime: "a time", pl.String: "text"}
_SCALARS = (str, int, float, bool, date)


def column_name(heading: str) -> str:
    """A heading as it is compared: ` Post ID` is `post_id`."""
    return re.sub(r"[\s\-]+", "_", heading.strip('\ufeff" \t\r\n\xa0').lower())


def cast(frame: pl.DataFrame, schema: pl.Schema, folder: Path | None = None) -> pl.DataFrame:
    """Exactly the schema's columns, absent ones null. Times with no zone are UTC; `images` are relative to `folder`."""
    typed, faults = cast_rows(frame, schema, folder)
    if faults is not None:
        row = faults.is_not_null().arg_true()[0]
        raise InputError(f"Row {row + 1}: {faults[row]}. Correct it or leave it empty.")
    return typed


def cast_rows(
    frame: pl.DataFrame, schema: pl.Schema, folder: Path | None = None, zone: str = "UTC"
) -> tuple[pl.DataFrame, pl.Series | None]:
    """Like `cast`, but a bad value becomes null. If there is one, each row's fault (or null) comes too."""
    given = {column_name(column.name): column for column in reversed(frame.get_columns())}
    columns, faults = [], None
    for name, dtype in schema.items():
        values = frame.get_column(name, default=given.get(name))
        if values is None or values.null_count() == frame.height:
            columns.append(pl.Series(name, dtype=dtype).clear(frame.height))
            continue
        typed = _convert(values, dtype, zone).alias(name)
        if typed.null_count() > values.null_count() and (bad := typed.is_null() & ~is_blank(values)).any():
            found = _describe(name, dtype, values, bad)
            faults = found if faults is None else faults.fill_null(found)
        columns.append(_absolute(typed, folder) if name == "images" and folder else typed)
    return pl.DataFrame(columns), faults


def _convert(values: pl.Series, dtype: Any, zone: str) -> pl.Series:
    if values.dtype == dtype and dtype != pl.String:
        return values
    if isinstance(dtype, pl.List):
        return _convert_items(parse_lists(values), dtype, zone)
    if dtype == pl.String or values.dtype.is_nested():
        return parse_strings(values).cast(dtype)
    if dtype == pl.Boolean:
        return parse_truths(values)
    if isinstance(dtype, pl.Datetime):
        return parse_times(values, zone)
    return (parse_counts(values) if dtype.is_integer() else values).cast(dtype, strict=False)


def _convert_items(lists: pl.Series, dtype: pl.List, zone: str) -> pl.Series:
    """A list with an item that can't be converted becomes null."""
    if lists.dtype == dtype:
        return lists
    rows = lists.to_frame("item").with_row_index("row")
    flat = rows.drop_nulls().explode("item", empty_as_null=False)
    typed = _convert(flat["item"].alias(lists.name), dtype.inner, zone)
    flat = flat.with_columns(item=typed, bad=typed.is_null() & ~is_blank(flat["item"]))
    grouped = flat.group_by("row").agg("item", pl.col("bad").any())
    joined = rows.select("row", known=pl.col("item").is_not_null()).join(grouped, "row", "left", maintain_order="left")
    good = pl.col("known") & ~pl.col("bad").fill_null(False)
    return joined.select(pl.when(good).then(pl.col("item").fill_null(pl.lit([], dtype)))).to_series()


def _describe(name: str, dtype: pl.DataType, values: pl.Series, bad: pl.Series) -> pl.Series:
    wanted = _WANTED.get(dtype.base_type(), "a list of the right kind" if dtype.is_nested() else "a number")
    rows = bad.arg_true()
    faults = [f"`{value!s:.60}` in column `{name}` is not {wanted}" for value in values.gather(rows).to_list()]
    return pl.Series(dtype=pl.String).clear(len(values)).scatter(rows, faults)


def _absolute(images: pl.Series, folder: Path) -> pl.Series:
    path = pl.element()
    inside = pl.lit(folder.resolve().as_posix().rstrip("/") + "/") + path.str.replace_all("\\", "/", literal=True)
    return images.list.eval(pl.when(path.str.contains(_ABSOLUTE)).then(path).otherwise(inside))


def as_frame(data: Any) -> pl.DataFrame:
    """A polars frame from a polars or pandas frame, or from a list of dicts."""
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return data if isinstance(data, pl.DataFrame) else data.collect()
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        data = data.reset_index() if data.index.name and data.index.name not in data else data
        return pl.DataFrame([_from_pandas(str(name), column) for name, column in data.items()])
    if isinstance(data, Sequence) and not isinstance(data, str) and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        return pl.DataFrame([series_of(str(name), [row.get(name) for row in data]) for name in names])
    raise InputError(f"Expected a polars or pandas frame, or a list of dicts, but got {type(data).__name__}.")


def _from_pandas(name: str, column: Any) -> pl.Series:
    if getattr(column.dtype, "tz", None):
        return pl.Series(name, column.dt.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
    if column.dtype.kind in "iufbM" and hasattr(column.dtype, "char"):  # a NumPy type
        seconds = column.dtype.str.endswith("[s]")
        return pl.Series(name, column.to_numpy("datetime64[us]" if seconds else None), nan_to_null=True)
    return series_of(name, column.astype(object).where(column.notna(), None).tolist())


def series_of(name: str, values: list[Any]) -> pl.Series:
    """Values of one type keep it. Anything else becomes text, so that nothing is rounded and `cast` can read it."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {list}:
        kinds = {type(item) for value in values if value for item in value}
    if len(kinds) <= 1 and kinds <= set(_SCALARS):
        try:
            return pl.Series(name, values, dtype=None if kinds or not any(v == [] for v in values) else pl.List(str))
        except (OverflowError, TypeError, UnicodeError):
            pass
    return pl.Series(name, [None if value is None else _spelled(value) for value in values], dtype=pl.String)


def _spelled(value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | dict):
        return msgspec.json.encode(value, enc_hook=_spelled).decode()
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return value.as_posix() if isinstance(value, PurePath) else str(value).encode(errors="replace").decode()
