"""Read and write a table as CSV, TSV, xlsx, JSON Lines or Parquet."""

from __future__ import annotations

import gzip
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path

import polars as pl

from ripplecast.errors import InputError
from ripplecast.tables import delimited, excel, jsonfiles, streams
from ripplecast.tables.casting import as_frame
from ripplecast.tables.grids import headed, overflows, sheet_tables

PARQUET_MARK, ZIP_MARK, XLS_MARK, GZIP_MARK = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b"
_ISO_TIME = "%Y-%m-%dT%H:%M:%S%.fZ"


def read_table(path: Path | str) -> pl.DataFrame:
    """The table in a file, whose format is told from its content. Cells of text files stay strings: `cast` them."""
    path = Path(path)
    try:
        frames = list(_frames(path))
    except InputError as error:
        raise InputError(f"Cannot read {path}. {error}") from None
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    if not frames:
        raise InputError(f"{path} is empty. It needs a header and rows.")
    table = pl.concat(frames, how="diagonal_relaxed")
    if (long := overflows(table)).any():
        row = long.arg_true()[0] + 1
        raise InputError(f"Row {row} of {path} has more cells than headings. Put quotes around text with commas.")
    return table


def _frames(path: Path) -> Iterator[pl.DataFrame]:
    with path.open("rb") as stream:
        mark = stream.read(4)
    if mark == PARQUET_MARK:
        yield pl.read_parquet(path, glob=False)
    elif mark in (ZIP_MARK, XLS_MARK):
        yield from next((frames for sheet in excel.sheet_cells(path) if (frames := [*sheet_tables([sheet])])), [])
    elif mark:
        with gzip.open(path) if mark.startswith(GZIP_MARK) else path.open("rb") as stream:
            encoding = streams.find_encoding(stream.read(streams.HEAD_BYTES))
            if encoding is None:
                raise InputError("It is not a table in a known encoding. Save it as CSV in UTF-8.")
            stream.seek(0)
            blocks = streams.utf8_blocks(stream, encoding)
            first = next(blocks, b"")
            if jsonfiles.is_json(first):
                yield from (
                    as_frame(jsonfiles.dicts(batch)) for batch in jsonfiles.record_batches(chain([first], blocks))
                )
            else:
                yield from map(excel.unguarded, headed(delimited.cell_blocks(chain([first], blocks))))


def write_table(frame: pl.DataFrame | pl.LazyFrame, path: Path | str) -> None:
    """Write the format that the suffix names. The file appears whole or not at all."""
    path = Path(path)
    writer = _WRITERS[check_suffix(path)]
    with replacing(path) as draft:
        writer(frame.lazy(), draft)


def check_suffix(path: Path) -> str:
    """The suffix of a file that `write_table` can write. Call it before long work, to fail early."""
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"Cannot tell which format to write to {path}. End its name in one of {', '.join(_WRITERS)}.")
    return path.suffix.lower()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that takes the place of `path` if the block succeeds."""
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Close it, or choose another path.") from None


def _spell_times(frame: pl.LazyFrame, keep: frozenset[str] = frozenset()) -> pl.LazyFrame:
    def spelled(time: pl.Expr) -> pl.Expr:
        return time.dt.convert_time_zone("UTC").dt.to_string(_ISO_TIME)

    schema = frame.collect_schema()
    return frame.with_columns(
        *(spelled(pl.col(name)) for name, dtype in schema.items() if dtype == pl.Datetime and name not in keep),
        *(
            pl.col(name).list.eval(spelled(pl.element()))
            for name, dtype in schema.items()
            if dtype == pl.List(pl.Datetime)
        ),
    )


def _spell_lists(frame: pl.LazyFrame) -> pl.LazyFrame:
    def as_json(name: str) -> pl.Expr:
        wrapped = pl.struct(pl.col(name).alias("v")).struct.json_encode()
        return pl.when(pl.col(name).is_not_null()).then(wrapped.str.strip_prefix('{"v":').str.head(-1)).alias(name)

    return frame.with_columns(as_json(name) for name, dtype in frame.collect_schema().items() if dtype.is_nested())


def _write_delimited(frame: pl.LazyFrame, path: Path, separator: str) -> None:
    safe = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    safe = safe.with_columns(excel.guarded(pl.col(pl.String)))
    # Without the byte-order mark, Excel reads the file in the system's own encoding.
    _spell_lists(_spell_times(safe)).sink_csv(path, separator=separator, include_bom=True, check_extension=False)


def _write_workbook(frame: pl.LazyFrame, path: Path) -> None:
    rows = frame.head(excel.MAX_ROWS + 1).collect()
    # Excel's dates have no zone and round fractions of a second; its numbers hold 15 digits.
    dates = frozenset(c.name for c in rows if c.dtype == pl.Datetime and not (c.dt.microsecond() > 0).any())
    long = [c.name for c in rows if c.dtype.is_integer() and (c.cast(pl.Float64).abs() >= 1e15).any()]
    naive = (pl.col(name).dt.convert_time_zone("UTC").dt.replace_time_zone(None) for name in dates)
    cells = _spell_lists(_spell_times(rows.lazy(), dates)).with_columns(
        *naive, *(pl.col(n).cast(pl.String) for n in long)
    )
    excel.write_workbook(cells.collect(), path)


def _write_json_lines(frame: pl.LazyFrame, path: Path) -> None:
    _spell_times(frame).sink_ndjson(path, check_extension=False)


_WRITERS: dict[str, Callable[[pl.LazyFrame, Path], None]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".xlsx": _write_workbook,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".parquet": lambda frame, path: frame.sink_parquet(path),
}
