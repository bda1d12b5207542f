"""Tables and JSON Lines in object storage. Each is fetched by the process that reads it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import obstore.exceptions
import obstore.store

from ripplecast.errors import InputError
from ripplecast.importers.entries import Entry
from ripplecast.importers.sources import Source

# Archives and other layouts of several files need their neighbours, so they are imported from a disk.
_SELF_CONTAINED = re.compile(r"(?i)[^.].*\.(parquet|csv|tsv|jsonl|ndjson)(\.gz)?")


@dataclass(frozen=True)
class RemoteFile:
    bucket: str  # as a URL
    key: str

    def fetch(self, folder: Path) -> Source:
        url, copy = f"{self.bucket}/{self.key}", folder / "fetched" / re.sub(r'[\\:*?"<>|]', "_", _name(self.key))
        source = Source(url, (Entry(copy),))
        copy.parent.mkdir()
        try:
            with copy.open("wb") as file, _reaching(url):
                file.writelines(obstore.store.from_url(self.bucket).get(self.key))
        except InputError as error:
            return replace(source, error=str(error))
        return source


def find_remote(url: str) -> list[RemoteFile | Source]:
    """The file at an `s3://` URL, or those under it. The ones that cannot be read from there are one source."""
    if not (parts := re.fullmatch(r"(s3://[^/]+)/*(.*?)/*", url)):
        raise InputError(f"{url} is neither a file nor an s3:// URL. Download it, and import the file.")
    bucket, prefix = parts.groups()
    with _reaching(url):
        files = obstore.store.from_url(bucket)
        keys = sorted(file["path"] for file in files.list(prefix).collect()) or [files.head(prefix)["path"]]
    readable = [RemoteFile(bucket, key) for key in keys if _SELF_CONTAINED.fullmatch(_name(key))]
    others = tuple(Entry(Path(key)) for key in keys if not _SELF_CONTAINED.fullmatch(_name(key)))
    return [*readable, *([Source(url, others, "remote")] if others else [])]


def _name(key: str) -> str:
    return key.rpartition("/")[2]


@contextmanager
def _reaching(url: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"There is nothing at {url}. Check the spelling.") from None
    except (obstore.exceptions.BaseError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"Could not reach {url}: {cause}. Check the AWS_ variables.") from None
