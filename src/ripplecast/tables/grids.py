"""Find the table in a grid of cells: below a title, between empty rows, across appended runs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

import polars as pl

from ripplecast.tables.casting import column_name
from ripplecast.tables.schema import PLAIN_TABLES

OVERFLOW = "__overflow__"  # starts the names of the columns of cells that lie past the last heading
_FOOTERS = ("Total", "TOTAL", "Totals", "合计", "总计", "```")
_KNOWN_HEADINGS = {
    "id",
    "bid",
    "微博id",
    "微博正文",
    "正文",
    "用户昵称",
    "发布时间",
    "转发数",
    "评论数",
    "点赞数",
}.union(*PLAIN_TABLES.values())
_TOP_ROWS = 30


def headed(grids: Iterable[pl.DataFrame], skipped: Counter[str] | None = None) -> Iterator[pl.DataFrame]:
    """The rows under their headings. A later header that differs holds from there on."""
    header: tuple[str | None, ...] | None = None
    skipped = Counter() if skipped is None else skipped
    for grid in grids:
        rows = _without_blank_rows(grid)
        if rows.is_empty():
            continue
        if header is None:
            top = _header_row(rows.head(_TOP_ROWS).rows())
            header, rows = rows.row(top), rows.slice(top + 1)
        if rows.height and (rows.item(-1, 0) or "").strip() in _FOOTERS:
            rows = rows.head(-1)
            skipped["lines of totals skipped"] += 1
        later = _later_headers(rows, header)
        skipped["repeated headers skipped"] += len(later)
        is_data = pl.repeat(True, rows.height, eager=True).scatter(list(later), False)
        start = 0
        for index, row in later.items():
            if _headings(row) != _headings(header):
                yield _named(rows[start:index].filter(is_data[start:index]), header)
                header, start = row, index
        yield _named(rows[start:].filter(is_data[start:]), header)


def sheet_tables(grids: Iterable[pl.DataFrame], skipped: Counter[str] | None = None) -> Iterator[pl.DataFrame]:
    """As `headed`. In a sheet, a column that most rows fill is only unnamed: no stray separator has shifted it."""
    for table in headed(grids, skipped):
        beyond = (column for column in table if column.name.startswith(OVERFLOW))
        yield table.drop(column.name for column in beyond if 2 * column.count() > table.height)


def _without_blank_rows(grid: pl.DataFrame) -> pl.DataFrame:
    if not grid.width:
        return grid
    blank = grid.to_series().str.strip_chars().fill_null("") == ""
    for column in grid.get_columns()[1:]:
        if not blank.any():
            return grid
        blank &= column.is_null()
    return grid.filter(~blank)


def _headings(row: tuple[str | None, ...]) -> list[str]:
    return [name for cell in row if cell and (name := column_name(cell))]


def _header_row(top: list[tuple[str | None, ...]]) -> int:
    names = [set(_headings(row)) for row in top]
    known = [len(row & _KNOWN_HEADINGS) for row in names]
    if max(known) > 1:
        return next(index for index, count in enumerate(known) if count > 1)
    widest = max(map(len, names))
    return next((index for index, row in enumerate(names) if 3 * len(row) > 2 * widest or known[index]), 0)


def _later_headers(rows: pl.DataFrame, header: tuple[str | None, ...]) -> dict[int, tuple[str | None, ...]]:
    cells = [cell.strip('\ufeff"') for cell in header if cell]
    known = set(_headings(header))
    suspect = pl.any_horizontal(pl.col(rows.columns[:3]).is_in([*cells, *(f"\ufeff{c}" for c in cells)]))
    found = {}
    for index, *row in rows.with_row_index("row").filter(suspect).iter_rows():
        names = _headings(tuple(row))
        shared = len(known.intersection(names))
        if shared >= min(2, len(known)) and 2 * shared > min(len(names), len(known)):
            found[index] = tuple(row)
    return found


def _named(rows: pl.DataFrame, header: tuple[str | None, ...]) -> pl.DataFrame:
    """Unnamed columns, such as a pandas index, are dropped; of two with one name the first counts."""
    places: dict[str, int] = {}
    for place, cell in enumerate(header):
        if cell and column_name(cell):
            places.setdefault(cell.strip('\ufeff" \t\r\n'), place)
    columns = [rows.to_series(place).alias(name) for name, place in places.items()]
    width = max((place + 1 for place, cell in enumerate(header) if cell), default=0)
    end = max((place + 1 for place, column in enumerate(rows) if column.null_count() < rows.height), default=0)
    return pl.DataFrame(columns + [rows.to_series(place).alias(f"{OVERFLOW}{place}") for place in range(width, end)])


def overflows(table: pl.DataFrame) -> pl.Series:
    """Whether each row has more cells than headings."""
    beyond = [column.is_not_null() for column in table if column.name.startswith(OVERFLOW)]
    return pl.select(pl.any_horizontal(pl.repeat(False, table.height), *beyond)).to_series()
