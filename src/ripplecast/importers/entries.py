"""A file on disk or inside a zip, gzipped or not, behind one interface."""

from __future__ import annotations

import gzip
import io
import shutil
import uuid
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, Any, cast

from ripplecast.errors import InputError
from ripplecast.tables.files import GZIP_MARK, replacing

MAX_EXPANSION = 200  # times the packed size
FREE_EXPANSION_BYTES = 100 << 20  # a small archive may always grow to this
MAX_MEMBERS = 1_000_000
_UTF8_NAME_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1


@dataclass(frozen=True)
class Entry:
    file: Path
    member: str | None = None  # its name inside `file`, if that is a zip

    def __str__(self) -> str:
        return f"{self.file}/{self.member}" if self.member else str(self.file)

    @property
    def place(self) -> PurePosixPath:
        """Its path, with a zip taken for a folder."""
        return PurePosixPath(self.file.absolute().as_posix(), self.member or "")

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.place.name.lower().removesuffix(".gz")).suffix

    def beside(self, relative: str) -> Entry:
        if self.member is None:
            return Entry(self.file.parent / relative)
        return Entry(self.file, (PurePosixPath(self.member).parent / relative).as_posix())

    def exists(self) -> bool:
        return self.member in _zip(self.file).members if self.member else self.file.is_file()

    def children(self) -> list[Entry]:
        """The files in this folder, if it is one."""
        if self.member:
            return [Entry(self.file, name) for name in _zip(self.file).folders.get(self.member, [])]
        return [Entry(path) for path in sorted(self.file.iterdir())] if self.file.is_dir() else []

    @contextmanager
    def packed(self) -> Iterator[IO[bytes]]:
        """The bytes as stored, still gzipped if they are."""
        with _zip(self.file).open(self.member) if self.member else self.file.open("rb") as stream:
            yield stream

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.packed() as stream:
            gzipped = cast(io.BufferedReader, stream).peek(2).startswith(GZIP_MARK)
            size = _zip(self.file).members[self.member].compress_size if self.member else self.file.stat().st_size
            yield io.BufferedReader(_Limited(gzip.GzipFile(fileobj=stream), size)) if gzipped else stream

    def on_disk(self, folder: Path, name: str | None = None) -> Path:
        """A path with the unpacked bytes: the file itself, or a copy in `folder`."""
        with self.open() as stream:
            if self.member is None and not isinstance(getattr(stream, "raw", None), _Limited):
                return self.file.resolve()
            with replacing(path := folder / (name or uuid.uuid4().hex)) as draft, draft.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        return path.resolve()


def members(file: Path) -> list[Entry]:
    """The files in a zip. The whole zip is refused if it expands too far or points outside itself."""
    return [Entry(file, name) for name in sorted(_zip(file).members)]


def close_zips() -> None:
    """Call this after an import: Windows can't move a zip that is still open."""
    _open_zip.cache_clear()


def _allowance(packed: int) -> int:
    return max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed)


def _too_large() -> InputError:
    return InputError(f"It expands past the limit of {MAX_EXPANSION} times its size. If you trust it, unpack it first.")


class _Limited(io.RawIOBase):
    """A gzip stream, whose size is only known by reading it."""

    def __init__(self, stream: gzip.GzipFile, packed: int) -> None:
        self._stream, self._left = stream, _allowance(packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(buffer)
        self._left -= count
        if self._left < 0:
            raise _too_large()
        return count


class _Zip:
    def __init__(self, file: Path) -> None:
        self._archive = zipfile.ZipFile(file)
        infos = self._archive.infolist()
        if len(infos) > MAX_MEMBERS:
            raise InputError(f"It holds more than the limit of {MAX_MEMBERS:,} files. Unpack it first.")
        # zipfile never yields more of a member than its stated size.
        if sum(info.file_size for info in infos) > _allowance(file.stat().st_size):
            raise _too_large()
        self.members = {_name(info): info for info in infos if not info.filename.endswith("/")}
        self.folders: dict[str, list[str]] = defaultdict(list)
        for name, info in self.members.items():
            is_link = info.external_attr >> 28 == 0xA
            if is_link or PureWindowsPath(name).anchor or ".." in name.split("/"):
                raise InputError(f"Its member `{name}` points outside the archive, so none of it was read.")
            self.folders[name.rpartition("/")[0]].append(name)

    def open(self, name: str) -> IO[bytes]:
        if self.members[name].flag_bits & _ENCRYPTED_FLAG:
            raise InputError("It needs a password. Unpack it first.")
        return self._archive.open(self.members[name])


def _name(info: zipfile.ZipInfo) -> str:
    """macOS and Chinese Windows write names in their own encoding, and don't say so."""
    name = info.filename
    for encoding in () if info.flag_bits & _UTF8_NAME_FLAG else ("gb18030", "utf-8"):
        with suppress(UnicodeError):
            name = info.filename.encode("cp437").decode(encoding)
    return name.replace("\\", "/").removeprefix("./")


def _zip(file: Path) -> _Zip:
    status = file.stat()
    return _open_zip(file.absolute(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=2)  # reading a large zip's directory once for each member would take quadratic time
def _open_zip(file: Path, modified: int, size: int) -> _Zip:
    return _Zip(file)
