"""Room for the files that pass between the steps of one write."""

from __future__ import annotations

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import obstore.store
import polars as pl

from ripplecast.parallel import current_cluster
from ripplecast.store.storage import Storage

STAGING = "staging"


@dataclass(frozen=True)
class Scratch:
    """A folder, or a prefix in object storage, that every worker can reach."""

    location: str
    remote: bool = False

    def write(self, rows: pl.DataFrame) -> str:
        path = f"{self.location}/{uuid.uuid4().hex}.parquet"
        rows.write_parquet(path, compression="lz4", statistics=False)
        return path

    def adopt(self, path: Path) -> str:
        """Move a local file in."""
        name = f"{uuid.uuid4().hex}.parquet"
        if self.remote:
            obstore.store.from_url(self.location).put(name, path)
        else:
            shutil.move(path, Path(self.location, name))
        return f"{self.location}/{name}"

    def workbench(self) -> tempfile.TemporaryDirectory[str]:
        """A local folder for one task."""
        return tempfile.TemporaryDirectory(dir=None if self.remote else self.location)


@contextmanager
def scratch_for(storage: Storage, *, writing: bool = True) -> Iterator[Scratch]:
    """Inside the store where that helps: the system's temporary folder may be in memory, and workers cannot see it."""
    prefix = f"{STAGING}/{uuid.uuid4().hex}"
    if storage.folder and (writing or current_cluster()):
        folder, existed = storage.folder / prefix, storage.folder.exists()
        folder.mkdir(parents=True)
        try:
            yield Scratch(str(folder))
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            if not existed and not storage.exists():  # a failed first import leaves nothing behind
                with suppress(OSError):
                    folder.parent.rmdir()
                    storage.folder.rmdir()
    elif current_cluster():
        try:
            yield Scratch(f"{storage.location}/{prefix}", remote=True)
        finally:
            storage.delete(storage.paths(prefix))
    else:
        with tempfile.TemporaryDirectory(prefix="ripplecast-") as local:
            yield Scratch(local)
