"""Workbooks, and the guards that make CSV safe to open in Excel."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from ripplecast.errors import InputError

MAX_ROWS = 1_048_575
MAX_CELL_CHARS = 32_767
MAX_WORKBOOK_BYTES = 1 << 30  # unpacked; a sheet is read whole

# Excel runs a cell that starts like a formula, and rounds or trims one that looks like a number. A guarded cell ends
# in a tab, so reading can undo the guard without touching other people's text.
_FORMULA = r"'*(?:[\t\r]|\s*[=+\-@])"
_NUMBER = r"(?:[0-9]{12,}|0[0-9]+|[0-9.]+[eE]\+?[0-9]+)\t*"


def guarded(text: pl.Expr) -> pl.Expr:
    formula, number = text.str.contains(f"^{_FORMULA}"), text.str.contains(f"^{_NUMBER}$")
    return pl.when(formula).then("'" + text + "\t").when(number).then(text + "\t").otherwise(text).name.keep()


def unguarded(frame: pl.DataFrame) -> pl.DataFrame:
    marked = [column.name for column in frame if column.dtype == pl.String and column.str.ends_with("\t").any()]
    return frame.with_columns(
        pl.col(name).str.replace(rf"(?s)^(?:'({_FORMULA}.*)|({_NUMBER}))\t$", "$1$2") for name in marked
    )


def sheet_cells(path: Path) -> Iterator[pl.DataFrame]:
    """Each sheet as a grid of string cells."""
    import fastexcel

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                    raise InputError(f"The workbook expands past {MAX_WORKBOOK_BYTES >> 30} GB. Save it as CSV.")
        workbook = fastexcel.read_excel(path.read_bytes())
        for name in workbook.sheet_names:
            cells = workbook.load_sheet(name, header_row=None, dtypes="string").to_polars()
            yield cells.select(pl.all().replace("", None))
    except (fastexcel.FastExcelError, zipfile.BadZipFile, NotImplementedError, UnicodeError):
        raise InputError("The workbook is damaged or cut off. Open it in Excel and save it again.") from None


def write_workbook(frame: pl.DataFrame, path: Path) -> None:
    """Needs a frame with no lists and no zoned times."""
    from xlsxwriter import Workbook

    longest = max((column.str.len_chars().max() or 0 for column in frame if column.dtype == pl.String), default=0)
    if frame.height > MAX_ROWS or longest > MAX_CELL_CHARS:  # type: ignore[operator]
        raise InputError(
            f"A workbook holds at most {MAX_ROWS:,} rows and {MAX_CELL_CHARS:,} characters in a cell. "
            "Write a .csv or .parquet file instead."
        )
    options = {"constant_memory": True, "nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with path.open("wb") as file, Workbook(file, options) as workbook:
        sheet = workbook.add_worksheet()
        sheet.add_write_handler(str, type(sheet).write_string)  # never a formula or a link
        sheet.set_column(0, max(frame.width - 1, 0), 20)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, frame.columns, workbook.add_format({"bold": True}))
        for index, row in enumerate(frame.iter_rows(), start=1):
            sheet.write_row(index, 0, row)
