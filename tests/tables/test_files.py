import csv
import io
import json
import zipfile
from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from xlsxwriter import Workbook

from ripplecast.errors import InputError
from ripplecast.tables import delimited, jsonfiles, streams
from ripplecast.tables.casting import cast
from ripplecast.tables.files import read_table, write_table
from ripplecast.tables.schema import STRINGS, TIME

SCHEMA = pl.Schema(
    {"id": pl.String, "text": pl.String, "n": pl.Int64, "at": TIME, "users": STRINGS, "times": pl.List(TIME)}
)
TEXT = st.text("a1=+-@'\",;\t\n\r []\\雨😀", min_size=1)
TIMES = st.datetimes(datetime(1971, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC))
CELLS = (TEXT, st.integers(0, 2**62), TIMES, st.lists(TEXT, max_size=3), st.lists(TIMES, max_size=2))
ROWS = st.lists(
    st.tuples(st.from_regex("[0-9]{1,19}", fullmatch=True), *(st.none() | c for c in CELLS)), min_size=1, max_size=5
)


def chopped(data, size):
    return iter([data[start : start + size] for start in range(0, len(data), size)])


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
@settings(max_examples=20)
@given(ROWS)
def test_what_is_written_reads_back(tmp_path_factory, suffix, rows):
    frame, path = pl.DataFrame(rows, SCHEMA, orient="row"), tmp_path_factory.getbasetemp() / f"table.{suffix}"
    write_table(frame, path)
    assert_frame_equal(cast(read_table(path), SCHEMA), frame)


def test_excel_sees_no_formula_and_no_long_number(tmp_path):
    frame = pl.DataFrame({"id": ["4851234567890123"] * 4, "text": ["=1+1", "@甲", " -2", "{=A1}"]})
    write_table(frame, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    rows = list(csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))[1:]
    assert [text[0] for _, text in rows] == ["'", "'", "'", "{"] and rows[0][0] == "4851234567890123\t"
    write_table(frame, tmp_path / "a.xlsx")
    sheet = zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert "<f" not in sheet and "<t>4851234567890123</t>" in sheet


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(InputError, match="characters"):
        write_table(pl.DataFrame({"text": ["a" * 40_000]}), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "Cannot read"), ("", "empty"), ("id,text\n1,a,b\n", "more cells"), ('{"id": 1', "cut off")],
)
def test_unreadable_tables(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "a.csv")


@given(st.lists(st.tuples(TEXT, TEXT), max_size=8), st.integers(1, 4), st.booleans())
def test_csv_cells_do_not_depend_on_where_blocks_end(rows, size, stray_quote):
    csv.writer(out := io.StringIO(), quoting=csv.QUOTE_ALL).writerows([("id", "text"), *rows])
    data = (out.getvalue() + 'x,5" disk\n' * stray_quote).encode()
    cells = pl.concat(delimited.cell_blocks(chopped(data, size))).select(pl.nth(0, 1)).drop_nulls()
    assert cells.rows() == [("id", "text"), *rows, *[("x", '5" disk')] * stray_quote]


@given(
    st.lists(st.dictionaries(TEXT, st.text('{}[]"\\a') | st.lists(st.just({"a": "}"}))), min_size=1), st.integers(3, 30)
)
def test_json_records_do_not_depend_on_where_blocks_end(items, size):
    batches = jsonfiles.record_batches(chopped(json.dumps(items).encode(), size))
    assert [item for records in batches for item in jsonfiles.dicts(records)] == items


def test_noisy_utf8_is_still_utf8():
    assert streams.find_encoding("id,text\n1,✨✨➡️❤️❤️ ¡¡¡ ••• ～～～\n".encode()) == "utf_8"


def test_a_sheets_last_column_needs_no_heading_but_a_shifted_row_is_refused(tmp_path):
    def read(*rows):
        with Workbook(tmp_path / "a.xlsx") as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([("post_id", "text"), *rows]):
                sheet.write_row(number, 0, row)
        return read_table(tmp_path / "a.xlsx")

    assert read(("a", "rain", 0), ("b", "snow", 1)).rows() == [("a", "rain"), ("b", "snow")]
    with pytest.raises(InputError, match="more cells than headings"):
        read(("a", "rain"), ("b", "snow"), ("c", "hail", "and wind"))
