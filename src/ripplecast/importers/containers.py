"""Open one file, whatever holds its records, and hand them to its format a batch at a time."""

from __future__ import annotations

import gc
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain

import polars as pl

from ripplecast.errors import InputError
from ripplecast.importers.batches import Records, Table
from ripplecast.importers.entries import Entry
from ripplecast.importers.formats import casflow, hgat, x_archive
from ripplecast.importers.formats.base import Format, Unrelated
from ripplecast.importers.reading import PART_BYTES, Reading
from ripplecast.importers.recognising import recognise
from ripplecast.tables import delimited, excel, jsonfiles, streams
from ripplecast.tables.files import PARQUET_MARK, XLS_MARK, ZIP_MARK
from ripplecast.tables.grids import OVERFLOW, headed, sheet_tables

_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx", ".xls", ".parquet")
_OUR_WORDS = re.compile(
    r'(?i)post_id|微博|正文|"(?:id_str|created_at|mblogid|note_id|orderedItems|weibo|feed|time_us|source_platform|text)"'
)
_PARQUET_ROWS = 200_000
_DRAINED_BLOCKS = 512
_JSON_BATCH_BYTES, _JSON_BATCH_RECORDS = 32 << 20, 50_000


def read_file(entry: Entry, reading: Reading) -> Format:
    """Read the file into `reading` and say what it was. Raises `Unrelated` if it is nothing that we import."""
    with entry.open() as stream:
        head = stream.read(streams.HEAD_BYTES)
    if head.startswith(PARQUET_MARK):
        return read_tables(_parquet_slices(entry, reading), reading)
    if head.startswith(ZIP_MARK) or (head.startswith(XLS_MARK) and entry.suffix not in (".doc", ".ppt", ".db", ".msg")):
        return _read_workbook(entry, reading)
    if not head.strip():
        raise Unrelated("it is empty")
    if entry.suffix in (".parquet", ".zip"):
        raise InputError("It is damaged, or is not what its name says. Copy or download it again.")
    try:
        return _read_text(entry, head, reading)
    except Unrelated:
        _check_archive(entry)
        raise
    except (jsonfiles.BrokenJson, streams.BrokenText):
        if reading.is_known or entry.suffix in _TABLE_SUFFIXES or _OUR_WORDS.search(_opening(head)):
            raise
        _check_archive(entry)
        raise Unrelated from None


def _opening(head: bytes) -> str:
    """Where a file shows what it is: a table's first line, or the first of JSON's keys."""
    return (head[:20_000] if jsonfiles.is_json(head) else head[:2_000].partition(b"\n")[0]).decode(errors="ignore")


def _check_archive(entry: Entry) -> None:
    """A damaged or bloated gzip file is refused even if its start means nothing to us."""
    if entry.place.suffix.lower() == ".gz":
        with entry.open() as stream:
            for _ in range(_DRAINED_BLOCKS):
                stream.read(streams.BLOCK_BYTES)


def _read_text(entry: Entry, head: bytes, reading: Reading) -> Format:
    encoding = reading.options.encoding or streams.find_encoding(head)
    if encoding is None:
        raise streams.undecodable("UTF-8, UTF-16 or GBK")
    with entry.open() as stream:
        blocks = streams.utf8_blocks(stream, encoding)
        first = next(blocks, b"")
        blocks = chain([first], blocks)
        if (script := x_archive.SCRIPT.match(first)) and script[1] not in x_archive.TWEETS:
            raise Unrelated("only tweets are read from an X archive")
        if jsonfiles.is_json(first):
            found = _read_json(jsonfiles.record_batches(blocks), reading, x_archive.FORMAT if script else None)
        elif lined := _line_format(first[:4_000].decode(errors="ignore").lstrip(), entry.place.name):
            found = _read_lines(streams.whole_lines(streams.joined(blocks)), lined, reading)
        else:
            reading.container = "csv"
            with closing(streams.ahead(delimited.cell_blocks(blocks))) as grids:  # before the file is closed
                found = read_tables(headed(grids, reading.counts), reading)
    if encoding not in ("utf_8", "ascii", reading.options.encoding):
        reading.remark(f"read as {encoding} (--encoding names another)")
    return found


def _line_format(text: str, file_name: str) -> Format | None:
    if casflow.starts(text):
        return casflow.FORMAT
    if hgat.starts_edges(text, file_name):
        return hgat.EDGES
    return hgat.CASCADES if hgat.starts_cascades(text, file_name) else None


def _read_lines(blocks: Iterable[bytes], found: Format, reading: Reading) -> Format:
    reading.is_known = True
    for block in blocks:
        try:
            lines = pl.Series("line", block.decode().split("\n"))
        except UnicodeError:
            raise streams.undecodable() from None
        lines = lines.filter(lines.str.contains(r"\S"))
        if len(lines):
            found.read(Table(lines.to_frame()), reading)
    return found


def _read_json(batches: Iterable[list[bytes]], reading: Reading, found: Format | None) -> Format:
    items, size = [], 0
    with _uncollected():
        for records in filter(None, batches):
            if found is None:
                sample = Records(jsonfiles.dicts(records))
                if (found := recognise(sample, reading)) is None:
                    raise _unknown(sample.items[0], reading)
            reading.is_known = True
            items += jsonfiles.dicts(records, found.shape)
            size += sum(map(len, records))
            if size >= _JSON_BATCH_BYTES or len(items) >= _JSON_BATCH_RECORDS:
                found.read(Records(items), reading)
                items, size = [], 0
                gc.collect(0)
        if found is None:
            raise Unrelated("it holds no records")
        if items:
            found.read(Records(items), reading)
    return found


@contextmanager
def _uncollected() -> Iterator[None]:
    """Parsed JSON has no cycles, yet looking for them would double the time that parsing takes."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def read_tables(frames: Iterable[pl.DataFrame], reading: Reading) -> Format:
    """Each header is recognised afresh, since a file may hold the runs of several versions of a tool."""
    known: dict[tuple[str, ...], Format | None] = {}
    for frame in frames:
        headings = tuple(name for name in frame.columns if not name.startswith(OVERFLOW))
        if headings not in known:
            known[headings] = recognise(Table(frame), reading)
        if found := known[headings]:
            reading.is_known = True
            if frame.height:
                found.read(Table(frame), reading)
        elif len(known) == 1:
            raise _unknown(headings, reading)
        else:
            everything = pl.repeat(True, frame.height, eager=True)
            reading.reject(Table(frame), {"it stands under a later header that we don't know": everything})
    if not known:
        raise Unrelated("it is empty")
    return next(filter(None, known.values()))


def _unknown(headings: Iterable[str], reading: Reading) -> Unrelated:
    if reading.entry and not reading.chosen and reading.entry.suffix not in _TABLE_SUFFIXES:
        return Unrelated()
    shown = [f"{name:.30}" for name in headings][:40]
    absent = [theirs for theirs in reading.options.map.values() if theirs not in shown]
    return Unrelated(
        (f"it has no column `{absent[0]}`; " if absent else "")
        + f"its columns are {', '.join(shown)}. If it holds posts, name them: "
        "--map text=HEADING --map post_id=HEADING --map author_id=HEADING --map created_at=HEADING"
    )


def slices(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Pieces that each fit in a part."""
    rows = min(_PARQUET_ROWS, max(1, int(frame.height * PART_BYTES / (frame.estimated_size() + 1))))
    return frame.iter_slices(rows) if frame.height else iter([frame])


def _parquet_slices(entry: Entry, reading: Reading) -> Iterator[pl.DataFrame]:
    table = pl.scan_parquet(entry.on_disk(reading.scratch), glob=False)
    height = table.select(pl.len()).collect().item()
    for start in range(0, max(height, 1), _PARQUET_ROWS):
        yield from slices(table.slice(start, _PARQUET_ROWS).collect())


def _read_workbook(entry: Entry, reading: Reading) -> Format:
    """Every sheet that holds a table we know is read."""
    path = entry.on_disk(reading.scratch)
    if entry.suffix != ".xlsx" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if not any(name.startswith("xl/") for name in archive.namelist()):
                raise Unrelated("a zip inside an archive is not opened" if entry.suffix == ".zip" else "")
    reading.container = "workbook"
    found, skipped = [], []
    for sheet in excel.sheet_cells(path):
        try:
            found.append(read_tables(sheet_tables(slices(sheet), reading.counts), reading))
        except Unrelated as unrelated:
            skipped.append((sheet.height * sheet.width, unrelated))
    if not found:
        raise max(skipped, key=lambda sheet: sheet[0])[1] if skipped else Unrelated("it is empty")
    reading.count("other sheets skipped", sum(cells > 0 for cells, _ in skipped))
    return min(found, key=lambda one: one.is_plain)
