"""Counts, truth values, strings and lists from the ways that files spell them. What can't be read becomes null."""

from __future__ import annotations

import ast
import re
import warnings
from datetime import UTC, datetime
from typing import Any

import msgspec
import polars as pl

from ripplecast.tables.schema import STRINGS

NULL_WORDS = ("", "na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "none", "\\n", "-", "--", "—", "无")
EXACT_FLOATS = 2**53  # above this, a float has lost digits
_UNITS = {"万": 1e4, "萬": 1e4, "w": 1e4, "亿": 1e8, "億": 1e8, "千": 1e3, "k": 1e3, "m": 1e6, "b": 1e9}
_TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "是", "真", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "否", "假", "falsch", "faux", "falso"), False),
}
_JSON_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-cA-CeEfF][0-9a-fA-F]{3})*"'
_JSON_STRINGS = rf"^\[(?:{_JSON_STRING}(?:, ?{_JSON_STRING})*)?\]$"
_SIMPLE_PYTHON_STRINGS = r"""^\['[^'"\\]*'(?:,?\s+'[^'"\\]*')*\]$"""
# What Python prints that is no literal. Strings are matched first, so that their text is left alone.
_PRINTED = re.compile(
    r"""(?P<string>'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?)"""
    r"|datetime\.datetime\((?P<time>\d{1,6}(?:, \d{1,6}){4,6}), tzinfo=datetime\.timezone\.utc\)"
    r"|<[\w.]+: \w+>|\bnan\b"
)


def is_blank(values: pl.Series) -> pl.Series:
    """Whether each value is one of the ways of writing "missing"."""
    if values.dtype.is_float():
        return values.fill_nan(None).is_null()
    if values.dtype != pl.String:
        return values.is_null()
    return values.str.strip_chars().str.to_lowercase().is_in(NULL_WORDS).fill_null(True)


def parse_strings(values: pl.Series) -> pl.Series:
    """Whole floats lose their `.0`, since they are ids from a column with gaps."""
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary):
        return pl.Series(values.name, dtype=pl.String).extend_constant(None, len(values))
    if values.dtype.is_float():
        whole = (values == values.round()) & (values.abs() <= EXACT_FLOATS)
        digits = values.cast(pl.Int64, strict=False).cast(pl.String)
        return digits.zip_with(whole.fill_null(False), values.fill_nan(None).cast(pl.String))
    values = values.cast(pl.String)
    empty = values == ""
    return values.set(empty, None) if empty.any() else values


def parse_counts(values: pl.Series) -> pl.Series:
    """Whole numbers, also when written `210.0`, `1,234`, `1.2万`, `100万+` or `3.4K`."""
    if values.dtype.is_integer():
        return values.cast(pl.Int64, strict=False)
    values = parse_strings(values)
    counts = values.cast(pl.Int64, strict=False)
    left = (counts.is_null() & values.is_not_null()).arg_true()
    if left.is_empty():
        return counts
    text = pl.first().str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\s'’_]|\+$", "")
    grouped = text.str.contains(r"^-?[1-9]\d{0,2}(?:(?:,\d{3})+(?:\.0+)?|(?:\.\d{3})+(?:,0+)?)$")
    ungrouped = text.str.replace(r"[.,]0{1,2}$", "").str.replace_all("[.,]", "")
    unit = text.str.tail(1).replace_strict(_UNITS, default=None, return_dtype=pl.Float64)
    digits = pl.when(grouped).then(ungrouped).otherwise(text.str.strip_chars_end("".join(_UNITS)))
    number = digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    whole = pl.coalesce((number * unit).round(), pl.when(number == number.round()).then(number))
    return counts.scatter(left, values.gather(left).to_frame().select(whole.cast(pl.Int64, strict=False)).to_series())


def parse_truths(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Boolean:
        return values
    words = parse_strings(values).str.strip_chars().str.to_lowercase()
    return words.replace_strict(_TRUTH, default=None, return_dtype=pl.Boolean)


def parse_lists(values: pl.Series) -> pl.Series:
    """Lists from JSON, from Python's spelling, or from items joined by commas, semicolons or bars."""
    if isinstance(values.dtype, pl.List | pl.Array):
        return values.cast(pl.List(values.dtype.inner))
    text = parse_strings(values).str.strip_chars()
    if text.is_null().all():
        return text.cast(STRINGS)
    cell, item = pl.first(), pl.element().str.strip_chars()
    joined = pl.when(~cell.str.starts_with("[") & ~cell.str.to_lowercase().is_in(NULL_WORDS)).then(cell)
    quoted = pl.when(cell.str.contains(_SIMPLE_PYTHON_STRINGS)).then(cell).str.extract_all("'[^']*'")
    parsed = pl.coalesce(
        pl.when(cell.str.contains(_JSON_STRINGS)).then(cell).str.json_decode(STRINGS),
        quoted.list.eval(pl.element().str.strip_chars("'")),
        joined.str.extract_all("[^,;|]+").list.eval(item).list.filter(pl.element() != ""),
    )
    lists = text.to_frame().select(parsed).to_series()
    left = text.filter(lists.is_null() & text.str.starts_with("[")).unique()
    if left.is_empty():
        return lists
    slow = pl.DataFrame({"cell": left, "items": pl.Series([_items(cell) for cell in left], dtype=STRINGS)})
    found = text.to_frame("cell").join(slow, on="cell", how="left", maintain_order="left")["items"]
    return lists.zip_with(lists.is_not_null(), found)


def _items(cell: str) -> list[str] | None:
    value = literal(cell)
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return [str(item).encode(errors="replace").decode() for item in value if item is not None]
    plain = cell.endswith("]") and not any(sign in cell[1:] for sign in "[{'\"")
    return [item.strip() for item in cell[1:-1].split(",")] if plain else None


def literal(cell: str) -> Any:
    """The list or dict that a cell spells in JSON or Python, or None."""
    try:
        return msgspec.json.decode(cell)
    except (msgspec.DecodeError, RecursionError):
        try:
            with warnings.catch_warnings(action="ignore"):  # of invalid escapes
                return ast.literal_eval(_PRINTED.sub(_as_literal, cell))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None


def _as_literal(printed: re.Match[str]) -> str:
    if printed["time"]:
        return repr(datetime(*ast.literal_eval(printed["time"])).replace(tzinfo=UTC).isoformat())
    return printed["string"] or "None"
