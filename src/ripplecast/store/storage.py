"""Where a store lives: its format marker, its tables, its other files and its local cache."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import obstore.exceptions
import obstore.store
import platformdirs
import polars as pl
from deltalake.exceptions import DeltaError

from ripplecast.errors import InputError
from ripplecast.store.delta import Table
from ripplecast.tables.schema import JUDGMENTS, PLAIN_TABLES, QUERIES, READINGS

if TYPE_CHECKING:
    from obstore import ObjectMeta

FORMAT_VERSION = 1
MARKER = "ripplecast.json"
DEFAULT_LOCATION = "ripplecast-store"
DATA_TABLES = {**PLAIN_TABLES, "readings": READINGS, "queries": QUERIES, "judgments": JUDGMENTS}
SCHEMAS = {**DATA_TABLES, "sources": pl.Schema({"digest": pl.String()})}  # sources: the files imported in full


class Storage:
    def __init__(self, location: str | PathLike[str] | None = None) -> None:
        location = os.fspath(location or os.environ.get("RIPPLECAST_STORE") or DEFAULT_LOCATION)
        self.folder = None if "://" in location else Path(location).expanduser().resolve()
        self.location = str(self.folder or location.rstrip("/"))
        if self.folder is None and not location.startswith("s3://"):
            raise InputError(f"A store is a folder or an s3:// URL, and {location} is neither.")
        if self.folder and self.folder.is_file():
            raise InputError(f"{self.location} is a file, but a store is a folder. Name another with --store.")

    def exists(self) -> bool:
        """Whether a store is here. One in a newer format is refused."""
        if (self.folder and not self.folder.is_dir()) or self.stamp(MARKER) is None:
            return False
        try:
            version = int(json.loads(self.read(MARKER))["format"])
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{MARKER} in {self.location} is damaged. Restore it from a backup.") from None
        if version > FORMAT_VERSION:
            raise InputError(
                f"The store {self.location} has format {version}, and this ripplecast reads up to {FORMAT_VERSION}. "
                "Upgrade ripplecast."
            )
        return True

    def create(self) -> None:
        if self.exists():
            return
        with self.writing():
            if self.folder:
                self.folder.mkdir(parents=True, exist_ok=True)
                taken = [name for name in (*SCHEMAS, "models", "cache", "rejected") if (self.folder / name).exists()]
                if taken and not self.exists():  # another import may have made the store just now
                    raise InputError(f"{self.location} is not a store, yet holds `{taken[0]}`. Name a new folder.")
            self.write(MARKER, json.dumps({"format": FORMAT_VERSION}).encode())

    def table(self, name: str, version: int | None = None) -> Table:
        return Table(f"{self.location}/{name}", SCHEMAS[name], version)

    def has_moved_on(self, versions: Mapping[str, int]) -> bool:
        """Whether any table has a commit after these versions. Cheap enough to ask before every answer."""
        return any(self.stamp(f"{name}/_delta_log/{version + 1:020}.json") for name, version in versions.items())

    @cached_property
    def files(self) -> obstore.store.ObjectStore:
        return obstore.store.LocalStore(self.folder) if self.folder else obstore.store.from_url(self.location)

    def read(self, path: str) -> bytes:
        return bytes(self.files.get(path).bytes())

    def write(self, path: str, content: bytes) -> None:
        """All or nothing: a reader sees the old file or the new."""
        with self.writing():
            self.files.put(path, content)

    def stamp(self, path: str) -> str | None:
        """A string that changes whenever the file does; None where there is no file."""
        try:
            return str(self.files.head(path)["e_tag"])
        except FileNotFoundError:
            return None

    def listing(self, prefix: str) -> Sequence[ObjectMeta]:
        return self.files.list(prefix).collect()

    def paths(self, prefix: str) -> list[str]:
        return sorted(file["path"] for file in self.listing(prefix))

    def delete(self, paths: Sequence[str]) -> None:
        if self.folder:
            for path in paths:
                (self.folder / path).unlink(missing_ok=True)
        elif paths:
            self.files.delete(paths)

    @property
    def pictures(self) -> Path:
        """The local folder that keeps pictures taken out of archives."""
        return self.folder / "pictures" if self.folder else platformdirs.user_data_path("ripplecast") / self._key

    @cached_property
    def cache(self) -> Path:
        """A local folder for what can always be rebuilt. It is inside the store where that can be written."""
        if self.folder and os.access(self.folder, os.W_OK):
            return self.folder / "cache"
        return platformdirs.user_cache_path("ripplecast") / self._key

    @property
    def _key(self) -> str:
        return hashlib.sha256(self.location.encode()).hexdigest()[:16]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Turn a full disk or a read-only store, as each library reports them, into one message."""
        try:
            yield
        except (OSError, DeltaError, obstore.exceptions.BaseError, pl.exceptions.ComputeError) as error:
            if isinstance(error, pl.exceptions.ComputeError) and "os error" not in str(error):
                raise
            cause = str(error).strip().split("\n\n")[0].replace("\n", " ")
            raise Unwritable(
                f"Could not write to the store {self.location}: {cause}. What it held is intact. "
                "Check the free space and your permissions, then run the command again."
            ) from error


class Unwritable(InputError):
    """The store cannot take a write."""
