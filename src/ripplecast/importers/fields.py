"""Ids, counters, markup and pictures as tools write them."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Iterable

import polars as pl
import xxhash

from ripplecast.importers.entries import Entry
from ripplecast.importers.reading import Reading
from ripplecast.tables.cells import NULL_WORDS, is_blank, parse_counts, parse_strings
from ripplecast.tables.schema import STRINGS

_ROUNDED = r"^\d[.,]?\d*[eE]\+\d+$"
MISSING_PICTURES = "picture files not found"
_GROUPED = r"^\d{1,3}(?:[,.\s]\d{3}){2,}$"  # with thousands separators
_HASHED_BYTES = 64 << 20
_EXCEL_DIGITS = 15
_NO_ID = (*NULL_WORDS, "root")
_LABELS = ("转发", "评论", "赞", "点赞", "分享")  # Weibo shows the bare label where the count is 0
_LABELLED = rf"^(?:{'|'.join(_LABELS)})[数量]?[\s:：\[(（]*|[\])）\s]+$"
_MARKUP = r"(?i)<(?:br|p|a|span|img|div|em|strong|b|i)(?:\s[^<>]*)?/?>"


def where(values: pl.Series, mask: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Change the few values that need it, and spend no time on the rest."""
    rows = mask.arg_true()
    return values.clone().scatter(rows, change(values.gather(rows))) if len(rows) else values


def spelled_ids(values: pl.Series) -> pl.Series:
    """Ids without the tabs, marks, quotes and `.0` that files add. Rounded ones stay as they are spelled."""

    def cleaned(ids: pl.Series) -> pl.Series:
        ids = ids.str.strip_chars("\t\r\n \xa0\ufeff\"'=").str.replace(r"^(\d+)[.,]0+$", "$1")
        ids = where(ids, ids.str.contains(_GROUPED), lambda grouped: grouped.str.replace_all(r"\D", ""))
        ids = where(ids, ids.str.contains(_ROUNDED), _unless_rounded)
        return where(
            ids, ids.str.len_bytes() <= 4, lambda short: short.set(short.str.to_lowercase().is_in(_NO_ID), None)
        )

    ids = parse_strings(values)
    return where(ids, ids.cast(pl.UInt64, strict=False).is_null() & ids.is_not_null(), cleaned)


def _unless_rounded(ids: pl.Series) -> pl.Series:
    """`5.780124388E+09` still has every digit."""
    digits = ids.str.replace(r"[eE].*", "").str.replace("[.,]", "")
    length = ids.str.extract(r"\+(\d+)").cast(pl.Int64, strict=False) + 1
    return digits.zip_with(((digits.str.len_bytes() == length) & (length <= 16)).fill_null(False), ids)


def are_rounded(ids: pl.Series, from_sheet: bool) -> pl.Series:
    """Which ids have lost digits: those like `4.45571E+15`, or a sheet's long ones where they all end in zeros."""
    rounded = ids.str.contains(_ROUNDED).fill_null(False)
    if not from_sheet:
        return rounded
    long = (ids.str.len_bytes() > _EXCEL_DIGITS) & ids.cast(pl.UInt64, strict=False).is_not_null()
    ends = ids.filter(long)
    if ends.str.ends_with("0").all():
        zeros = ends.unique().str.slice(_EXCEL_DIGITS).str.extract("(0*)$").str.len_bytes()
        if zeros.sum() >= 6:  # one chance in a million for true ids
            return long.fill_null(False) | rounded
    return rounded


def ids(reading: Reading, values: pl.Series) -> pl.Series:
    """Ids, null where a spreadsheet has rounded them."""
    found = spelled_ids(values)
    rounded = are_rounded(found, reading.is_sheet)
    reading.count(f"ids in `{values.name}` that a spreadsheet had rounded", rounded)
    return found.set(rounded, None) if rounded.any() else found


def made_ids(*parts: pl.Series) -> pl.Series:
    """A stable id for posts that have none."""
    keys = pl.select(pl.concat_str([part.cast(pl.String).fill_null("") for part in parts], separator="\x1f"))
    return pl.Series([f"h{xxhash.xxh3_128_hexdigest(key.encode())[:20]}" for key in keys.to_series()], dtype=pl.String)


def counts(reading: Reading, values: pl.Series) -> pl.Series:
    numbers = parse_counts(values)
    if numbers.null_count() > values.null_count():
        text = parse_strings(values).str.strip_chars()
        bare = text.str.replace_all(_LABELLED, "")
        numbers = numbers.fill_null(parse_counts(bare.set((bare == "") & (text != ""), "0")))
        reading.count(
            f"values in `{values.name}` left empty as they are no counts", numbers.is_null() & ~is_blank(values)
        )
    return numbers.set(numbers < 0, None) if (numbers < 0).any() else numbers  # some tools write -1 for unknown


def without_html(text: pl.Series, always: bool = False) -> pl.Series:
    """Strip elements, then decode entities. Unless `always`, `<` only counts in text that has a known element."""

    def stripped(marked: pl.Series) -> pl.Series:
        marked = marked.str.replace_all(r"(?i)<br\s*/?>|</p>", "\n")
        marked = marked.str.replace_all(r"""(?i)<img[^<>]*?\salt=(?:"([^"]*)"|'([^']*)'|([^\s>]*))[^<>]*>""", "$1$2$3")
        return marked.str.replace_all(r"</?[A-Za-z][^<>]*>", "")

    def decoded(escaped: pl.Series) -> pl.Series:
        entity = re.compile(r"&#?\w{1,32};")
        return pl.Series([entity.sub(lambda found: html.unescape(found[0]), one) for one in escaped], dtype=pl.String)

    text = where(text, text.str.contains("<" if always else _MARKUP), stripped)
    return where(text, text.str.contains(r"&#?[0-9A-Za-z]+;"), decoded)


def picture_paths(reading: Reading, pictures: Iterable[list[Entry]]) -> pl.Series:
    """Each post's picture files as lasting paths. Those in a zip are copied out, under a name made from their bytes."""

    def lasting(entry: Entry) -> str:
        if entry.member is None:
            return entry.file.resolve().as_posix()
        with entry.open() as stream:
            name = xxhash.xxh3_128_hexdigest(stream.read(_HASHED_BYTES)) + entry.suffix
        return entry.on_disk(reading.pictures, name).as_posix()

    paths = []
    for entries in pictures:
        found = [lasting(entry) for entry in entries if entry.exists()]
        reading.count(MISSING_PICTURES, len(entries) - len(found))
        paths.append(found or None)
    return pl.Series(paths, dtype=STRINGS)


def html_text(markup: pl.Series) -> pl.Series:
    """The text of a field that is always HTML."""
    return parse_strings(without_html(markup, always=True).str.strip_chars())
