"""CSV and its kin, as blocks of string cells."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

import numpy as np
import polars as pl

from ripplecast.tables.streams import MAX_RECORD_BYTES, BrokenText, joined, overlong, undecodable

MAX_COLUMNS = 1_000
_SEPARATORS = ",\t;|"
_SPARE_COLUMNS = 24  # for rows, and later headers, that are wider than the top of the file
_MAX_CELLS = 8_000_000  # in one frame: short rows under a wide header must not fill the memory
_TOP_LINES = 30
_QUOTE, _NEWLINE, _RETURN = b'"\n\r'


def cell_blocks(blocks: Iterator[bytes]) -> Iterator[pl.DataFrame]:
    """Every row of UTF-8 text, headers and titles too, in frames of one width."""
    blocks = joined(blocks)
    first = next(blocks, b"")
    if re.match(rb"[^\r\n]*+\r+[^\r\n]", first):  # the line ends of Excel for Mac
        first, blocks = first.replace(b"\r", b"\n"), (block.replace(b"\r", b"\n") for block in blocks)
    separator, width, is_spaced = _dialect(first[:200_000].decode(errors="ignore").split("\n")[:_TOP_LINES])
    rest = recent = b""
    for block in chain([first], blocks, [None]):
        data = rest + (b"\n" if block is None else block)
        if block is None and rest and _falls_short(rest, recent, separator):
            raise _cut_off("in the middle of a row")
        ends = None if is_spaced else _record_ends(data, ord(separator))
        if ends is None:
            data, rest = _requoted(data, separator, last=block is None)
            ends = _record_ends(data, ord(separator))
            assert ends is not None
        else:
            rest = data[ends[-1] :]
        if max(len(rest), np.diff(ends).max(initial=0)) > MAX_RECORD_BYTES:
            raise BrokenText(str(overlong()))
        recent = data[ends[-_TOP_LINES:][0] : ends[-1]] or recent
        cuts = [*ends[: -1 : _MAX_CELLS // width], ends[-1]]
        for start, end in pairwise(cuts):
            yield _parse(data[start:end], separator, width)
    if rest:
        raise _cut_off("inside a quoted cell")


def _cut_off(where: str) -> BrokenText:
    return BrokenText(f"It ends {where}, so it was cut off. Copy or download it again, or remove its last row.")


def _falls_short(last: bytes, earlier: bytes, separator: str) -> bool:
    """Whether a last row with no line end has fewer cells than each of the rows before it."""
    rows = _loose_reader(io.StringIO((earlier + last).decode(errors="ignore"), newline=""), separator)
    widths = [len(row) for row in rows if len(row) > 1]
    return len(widths) > 1 and widths[-1] < min(widths[:-1]) and separator.encode() in last


def _loose_reader(lines: Iterable[str], separator: str) -> Any:
    csv.field_size_limit(4 * MAX_RECORD_BYTES)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _dialect(lines: list[str]) -> tuple[str, int, bool]:
    """The separator, a width that will do, and whether a space follows each separator.

    They are told from the header alone, since posts are full of commas.
    """
    if declared := re.match(r'"?sep=([,\t;|])', lines[0]):
        separator = declared[1]
    else:
        scores = [(_headings_in(line, sign), sign) for line in lines for sign in _SEPARATORS]
        separator = max(scores, key=lambda score: score[0])[1]
    header = max(lines, key=lambda line: _headings_in(line, separator))
    width = header.count(separator)
    if width >= MAX_COLUMNS:
        raise BrokenText(f"It has more than the limit of {MAX_COLUMNS:,} columns.")
    return separator, width + _SPARE_COLUMNS, 0 < width == header.count(f"{separator} ")


def _headings_in(line: str, separator: str) -> int:
    """How many cells the line has if they all could be headings, else 0."""
    cells = [cell.strip('" \r') for cell in line.split(separator)]
    named = [cell for cell in cells if cell]
    fit = sum(len(cell) <= 64 and not re.search(r'^[\d\[{]|[\t"。！]|://', cell) for cell in named)
    spaced = separator == "," and ", " in line and any(sign in line for sign in _SEPARATORS[1:])
    return fit if fit > 0.8 * len(named) and len(cells) > 1 and not spaced else 0


def _record_ends(data: bytes, separator: int) -> np.ndarray | None:
    """0 and the offset after each whole record, or None if a quote stands where standard CSV allows none."""
    signs = np.frombuffer(data, np.uint8)
    quotes, newlines = np.flatnonzero(signs == _QUOTE), np.flatnonzero(signs == _NEWLINE)
    opening, closing = quotes[::2], quotes[1::2]
    before, after = signs[opening[opening > 0] - 1], signs[closing[closing < len(signs) - 1] + 1]
    edges = [separator, _NEWLINE, _QUOTE]
    if not (np.isin(before, edges).all() and np.isin(after, [*edges, _RETURN]).all()):
        return None
    return np.concatenate(([0], newlines[np.searchsorted(quotes, newlines) % 2 == 0] + 1))


def _requoted(data: bytes, separator: str, last: bool) -> tuple[bytes, bytes]:
    """Loosely quoted records in standard form, and the unfinished one after them. polars takes no stray quotes."""
    lines = io.StringIO(data.decode(errors="surrogateescape"), newline="").readlines()
    reader = _loose_reader(lines, separator)
    rows = [(row, reader.line_num) for row in reader]
    if not last:
        rows.pop()
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(row for row, _ in rows)
    rest = "".join(lines[rows[-1][1] if rows else 0 :])
    return out.getvalue().encode(errors="surrogateescape"), rest.encode(errors="surrogateescape")


def _parse(data: bytes, separator: str, width: int) -> pl.DataFrame:
    header = separator.join(map(str, range(width))).encode() + b"\n"
    try:
        return pl.read_csv(
            header + data, separator=separator, infer_schema=False, truncate_ragged_lines=True, null_values=""
        )
    except pl.exceptions.PolarsError as error:
        raise undecodable() if "utf" in str(error).lower() else BrokenText("It is not valid CSV.") from None
