"""Stage each source on its own, so that a bad one stops no other and any process can take one."""

from __future__ import annotations

import errno
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl
import xxhash

from ripplecast.errors import InputError
from ripplecast.importers import containers, linking
from ripplecast.importers.formats import ced
from ripplecast.importers.formats.base import Unrelated
from ripplecast.importers.options import ReadOptions
from ripplecast.importers.reading import Reading
from ripplecast.importers.sources import Source
from ripplecast.importers.staged import Staged
from ripplecast.tables.schema import PLAIN_TABLES
from ripplecast.tables.streams import HEAD_BYTES

_DAMAGE = (
    EOFError,
    zlib.error,
    lzma.LZMAError,
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
)
_UNREAD = {
    "media": "pictures and videos",
    "private": "other files of the archive, which are never imported",
    "remote": "files in object storage that are not Parquet, CSV or JSON Lines",
}


def stage_source(source: Source, scratch: Path, pictures: Path, options: ReadOptions) -> Staged:
    """Write a source's parts in `scratch`. `pictures` is a lasting folder for those taken out of a zip."""
    if source.error:
        return Staged(source.name, "archive", error=source.error)
    if source.layout in _UNREAD:
        return Staged(source.name, notes=[f"{_UNREAD[source.layout]}: {len(source.entries):,}"])
    reading = Reading(source.entries[0], options, scratch, pictures, source.chosen)

    def read() -> tuple[str, bool]:
        if source.layout == "ced":
            ced.read(source.entries, reading)
            return ced.NAME, False
        found = containers.read_file(source.entries[0], reading)
        return found.name, found.is_plain

    return _staged(source.name, reading, read, lambda: _contents(source))


def stage_frame(frame: pl.DataFrame, scratch: Path, options: ReadOptions) -> Staged:
    """Stage a frame as if it were a file in the working folder."""
    reading = Reading(None, options, scratch, scratch)

    def read() -> tuple[str, bool]:
        found = containers.read_tables(containers.slices(frame), reading)
        return found.name, found.is_plain

    return _staged("frame", reading, read, lambda: iter([frame.hash_rows().to_numpy().tobytes()]))


def _staged(
    name: str, reading: Reading, read: Callable[[], tuple[str, bool]], contents: Callable[[], Iterator[bytes]]
) -> Staged:
    try:
        found, is_plain = read()
        parts = {
            table: linking.finish_posts(reading) if table == "posts" and not is_plain else spool.finish()
            for table, spool in reading.spools.items()
            if spool.height and table in (*PLAIN_TABLES, "rejected")
        }
        digest = xxhash.xxh3_128(reading.options.model_dump_json().encode())
        for block in contents():
            digest.update(block)
    except Unrelated as unrelated:
        return Staged(name, notes=[str(unrelated)] if str(unrelated) else [])
    except (InputError, OSError, NotImplementedError, *_DAMAGE) as error:
        if _is_out_of_room(error):
            raise
        return Staged(name, "unreadable", error=_explained(error))
    return Staged(name, found, digest.hexdigest(), parts, reading.notes() if parts else ["it has no rows"])


def _is_out_of_room(error: BaseException) -> bool:
    """That is no fault of the file. polars gives the system's number only in its message."""
    codes = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
    return any(getattr(error, "errno", None) == code or f"(os error {code})" in str(error) for code in codes)


def _explained(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    return f"It is damaged or cut off ({str(error).partition(chr(10))[0]:.100}). Copy or download it again."


def _contents(source: Source) -> Iterator[bytes]:
    for entry in source.entries:
        with entry.packed() as stream:
            yield from iter(lambda: stream.read(HEAD_BYTES), b"")
