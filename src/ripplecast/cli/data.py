"""The commands that move data in and out of a store."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from ripplecast.cli.app import DATA, app, run
from ripplecast.cli.terminal import emit, say, table, wrote
from ripplecast.errors import InputError

if TYPE_CHECKING:
    import polars as pl

MOST_LISTED = 40  # files; `--json` lists all


@app.command(name="import", group=DATA, sort_key=0)
def import_(
    *paths: str,
    timezone: str | None = None,
    counted_at: str | None = None,
    encoding: str | None = None,
    map: list[str] | None = None,
    dry_run: bool = False,
) -> None:
    """Read files, folders, archives and s3:// URLs into the store.

    Parameters
    ----------
    timezone
        The zone of times that name none, such as Asia/Shanghai. By default, the platform's.
    counted_at
        When the counters were read, where the files do not say.
    encoding
        The files' text encoding, where it is guessed wrongly.
    map
        COLUMN=HEADING, to name a column of a home-made table. Repeat it, or separate pairs by commas.
    dry_run
        Show the account, and write nothing.
    """
    from ripplecast.api.data import ImportFailed

    if not paths:
        raise InputError("Name a file, folder or archive to import.")
    options = {"timezone": timezone, "counted_at": counted_at, "encoding": encoding}
    try:
        _show_account(run.store.import_(*paths, **options, map=_pairs(map), dry_run=dry_run), dry_run=dry_run)
    except ImportFailed as failure:
        _show_account(failure.account, dry_run=dry_run)
        raise


@app.command(group=DATA, sort_key=3)
def export(table: str, /, *, output: Path) -> None:
    """Write a stored table to a file.

    Parameters
    ----------
    table
        posts, users, follows, readings, queries or judgments.
    output
        A .csv, .tsv, .xlsx, .jsonl or .parquet file.
    """
    wrote(output, run.store.export(table, output))


@app.command(group=DATA, sort_key=4)
def simulate(*, posts: int, output: Path, seed: int = 0) -> None:
    """Write a simulated corpus as plain Parquet tables.

    Parameters
    ----------
    posts
        How many posts, reposts included.
    output
        The folder to write.
    """
    from ripplecast.simulate import simulate

    simulate(posts, seed).write(output)
    emit({"output": output, "posts": posts, "seed": seed})
    say(f"Wrote {posts:,} simulated posts to {output}. Next: ripplecast import {output}")


@app.command(group=DATA, sort_key=5)
def forget(*, user: str) -> None:
    """Remove a person from the store for good, with every saved model and cache.

    Parameters
    ----------
    user
        Their id, or a display name that nobody else has.
    """
    removed = run.store.forget(user)
    emit(removed)
    say(f"Removed {', '.join(f'{name}: {count:,}' for name, count in removed.items())}.")
    say("Your own files and exports are untouched, and importing them again would bring this person back.")


@app.command(group=DATA, sort_key=6)
def compact() -> None:
    """Reclaim the space of old table versions."""
    sizes = run.store.compact()
    emit(sizes)
    say(f"The tables took {sizes['bytes_before'] / 1e6:,.1f} MB, and now take {sizes['bytes_after'] / 1e6:,.1f} MB.")


def _pairs(given: list[str] | None) -> dict[str, str] | None:
    pairs = [pair.partition("=") for text in given or () for pair in re.split(r",\s*(?=\w+=)", text)]
    if not all(heading for _, _, heading in pairs):
        raise InputError("Write --map as COLUMN=HEADING, such as --map text=正文.")
    return {column.strip(): heading.strip() for column, _, heading in pairs} or None


def _show_account(account: pl.DataFrame, *, dry_run: bool) -> None:
    import polars as pl

    emit(account)
    skipped = pl.col("format").is_null() & pl.col("error").is_null()
    read, unrelated = account.filter(~skipped), account.filter(skipped)
    listed = read.sort(pl.col("error").is_null(), pl.col("rejected") == 0, maintain_order=True).head(MOST_LISTED)
    table(listed.select("file", "format", "added", "merged", "rejected").to_dicts())
    if read.height > listed.height:
        say(f"... and {read.height - listed.height:,} more files; --json lists them all.")
    for file, notes, error in listed["file", "notes", "error"].iter_rows():
        for line in [*notes, *([f"not read: {error}"] if error else [])]:
            say(f"{file}: {line}")
    for file, notes in unrelated.head(MOST_LISTED)["file", "notes"].iter_rows():
        say(f"Skipped {file}: {'; '.join(notes) or 'it is unrelated'}")
    if unrelated.height > MOST_LISTED:
        say(f"... and {unrelated.height - MOST_LISTED:,} more skipped files.")
    if read["added"].sum() or read["merged"].sum():
        counts = ", ".join(f"{account[name].sum():,} {name}" for name in ("posts", "users", "follows"))
        say(f"Would add {counts}. Nothing was written." if dry_run else f"Added {counts}. Next: ripplecast status")
