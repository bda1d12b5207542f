"""Data in and out."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from ripplecast.api.base import Workspace
from ripplecast.errors import InputError, NotFound, require_choice
from ripplecast.tables.casting import as_frame
from ripplecast.tables.files import write_table

EXPORTS = {
    "posts": ("created_at", "post_id"),
    "users": ("user_id",),
    "follows": ("follower_id", "followee_id"),
    "readings": ("post_id", "counted_at", "source"),
    "queries": ("id",),
    "judgments": ("id", "post_id"),
}


class ImportFailed(InputError):
    """Some file could not be read, or none was of use. What the other files gave is kept, as `account` shows."""

    def __init__(self, message: str, account: pl.DataFrame) -> None:
        super().__init__(message)
        self.account = account


class DataApi(Workspace):
    def import_(
        self,
        *sources: Any,
        timezone: str | None = None,
        counted_at: str | datetime | None = None,
        encoding: str | None = None,
        map: Mapping[str, str] | None = None,
        dry_run: bool = False,
    ) -> pl.DataFrame:
        """Read files, folders, archives, `s3://` URLs or frames. Returns an account with a row for each file."""
        from ripplecast.importers import ReadOptions
        from ripplecast.store.importing import run_import

        given = {"timezone": timezone, "counted_at": counted_at, "encoding": encoding, "map": map}
        options = ReadOptions.parse({name: value for name, value in given.items() if value is not None})
        account = run_import(self.storage, [_input(source) for source in sources], options, dry_run=dry_run)
        self._snapshot = None
        failed = account.drop_nulls("error")
        if failed.height:
            more = f" ({failed.height - 1} more files failed too.)" if failed.height > 1 else ""
            raise ImportFailed(f"Could not read {failed['file'][0]}: {failed['error'][0]}{more}", account)
        if not account.select(pl.col("added") + pl.col("merged")).to_series().sum():
            raise ImportFailed(
                "Found no posts, users or follows to import. docs/formats.md lists the formats; "
                "for a table of your own, name its columns with --map.",
                account,
            )
        return account

    def table(self, name: str) -> pl.DataFrame:
        """`posts`, `users`, `follows`, `readings`, `queries` or `judgments`, whole."""
        return self._scan(name).collect()

    def export(self, name: str, output: str | PathLike[str]) -> int:
        """Write a table in the format that the suffix names. Returns the number of rows."""
        rows = self._scan(name)
        write_table(rows, Path(output))
        return rows.select(pl.len()).collect().item()

    def compact(self) -> dict[str, int]:
        """Reclaim the space of old table versions. Returns the tables' bytes before and after."""
        from ripplecast.store.upkeep import compact

        self._current()
        return compact(self.storage)

    def forget(self, user: str) -> dict[str, int]:
        """Remove a person, by id or unique name, with every model and cache. Returns how much went, by table."""
        from ripplecast.store.upkeep import forget

        try:
            user_id = self.corpus.find_user(user)
        except NotFound:
            self.compact()  # a run killed after its last commit has left them in old files only
            raise
        removed = forget(self.storage, user_id)
        self._warm.clear()
        return removed

    def _scan(self, name: str) -> pl.LazyFrame:
        require_choice("table", name, EXPORTS)
        self._current()
        return self.storage.table(name).scan().sort(EXPORTS[name])


def _input(source: Any) -> Path | str | pl.DataFrame:
    if isinstance(source, str) and "://" in source:
        return source
    return Path(source) if isinstance(source, str | PathLike) else as_frame(source)
