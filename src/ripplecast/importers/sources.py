"""Find the files to import, and group those that belong together."""

from __future__ import annotations

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ripplecast.errors import InputError
from ripplecast.importers.entries import Entry, members
from ripplecast.importers.formats import ced, x_archive
from ripplecast.tables.files import ZIP_MARK

_MEDIA = re.compile(r"(?i)\.(jpe?g|png|gif|webp|bmp|heic|svg|mp4|mov|m4v|webm|mp3|m4a)$")
_LITTER = re.compile(r"\.|__MACOSX$|__pycache__$|node_modules$|~\$")
_NOT_ARCHIVES = ("xl/workbook.xml", "xl/workbook.bin", "[Content_Types].xml", "mimetype")  # zips that are documents
Layout = Literal["file", "ced", "media", "private", "remote"]


@dataclass(frozen=True)
class Source:
    """What is staged in one go, and gets one line of the account."""

    name: str
    entries: tuple[Entry, ...] = ()
    layout: Layout = "file"
    chosen: bool = False  # named by the user, not just found in a folder
    error: str | None = None


def find_sources(paths: Sequence[Path]) -> list[Source]:
    """Files, folders and zips as a list of sources. Nothing is parsed yet."""
    sources: list[Source] = []
    entries: dict[Entry, bool] = {}
    for path in map(Path, paths):
        if not path.is_dir() and not path.is_file():
            raise InputError(f"There is no file or folder {path}. Check the spelling, and quote names with spaces.")
        for file in _walk(path) if path.is_dir() else [path]:
            try:
                entries |= {entry: entry == Entry(path) for entry in _unpacked(file)}
            except (InputError, OSError) as error:
                sources.append(Source(str(file), error=getattr(error, "strerror", None) or str(error)))
            except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
                sources.append(Source(str(file), error="It is damaged or cut off. Copy or download it again."))
    return _grouped(entries) + sources


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if _LITTER.match(path.name):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink() and not (path / "posts" / "_delta_log").exists():  # not a store
            yield from _walk(path)


def _unpacked(file: Path) -> list[Entry]:
    if _MEDIA.search(file.name) or file.suffix.lower() in (".xlsx", ".docx", ".pptx", ".npz", ".pt", ".whl", ".jar"):
        return [Entry(file)]
    with file.open("rb") as stream:
        if stream.read(len(ZIP_MARK)) != ZIP_MARK:
            return [Entry(file)]
    inside = members(file)
    if any(entry.member in _NOT_ARCHIVES for entry in inside):
        return [Entry(file)]
    return [entry for entry in inside if not any(map(_LITTER.match, str(entry.member).split("/")))]


def _grouped(entries: dict[Entry, bool]) -> list[Source]:
    archives = {entry.place.parent for entry in entries if x_archive.holds_tweets(entry)}
    groups: dict[tuple[Layout, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        if _MEDIA.search(entry.place.name):
            key: tuple[Layout, str] = ("media", _media_folder(entry))
        elif archives and (folder := x_archive.private_folder(entry, archives)):
            key = ("private", str(folder))
        elif ced.belongs(entry):
            key = ("ced", str(Path(str(entry)).parent.parent))
        else:
            key = ("file", str(entry))
        groups[key].append(entry)
    return [Source(name, tuple(found), layout, entries[found[0]]) for (layout, name), found in groups.items()]


def _media_folder(entry: Entry) -> str:
    """Mastodon gives each picture a folder of its own."""
    return re.sub(r"(media_attachments).*", r"\1", str(Path(str(entry)).parent))
