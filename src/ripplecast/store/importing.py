"""An import: files are staged and merged into the tables, and leave an account of what happened to their rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from ripplecast.importers import (
    ReadOptions,
    RemoteFile,
    Source,
    close_zips,
    find_remote,
    find_sources,
    stage_frame,
    stage_source,
)
from ripplecast.importers.staged import REJECTED, Staged
from ripplecast.parallel import map_tasks
from ripplecast.store.merging import Merge, Part, merge_frame, merge_parts, plan, scan
from ripplecast.store.scratch import Scratch, scratch_for
from ripplecast.store.storage import Storage
from ripplecast.tables.schema import COUNTERS, PLAIN_TABLES, READINGS, STRINGS

ACCOUNT = pl.Schema(
    {
        "file": pl.String(),
        "format": pl.String(),  # null where the file was skipped
        **dict.fromkeys(("added", "merged", "rejected", *PLAIN_TABLES), pl.Int64()),
        "notes": STRINGS,
        "error": pl.String(),
    }
)
FOREIGN = "the id is already held with another author; two data sets belong in two stores"
REJECTS = "rejected"  # the store's folder of rejected rows
_Readable = Source | RemoteFile | pl.DataFrame


@dataclass(frozen=True)
class _File:
    staged: Staged
    parts: dict[str, list[str]]  # its parts, now in the shared scratch


def run_import(
    storage: Storage, inputs: Sequence[Path | str | pl.DataFrame], options: ReadOptions, *, dry_run: bool = False
) -> pl.DataFrame:
    """A string is a URL. Posts are committed last, so a killed import is finished by running it again."""
    known = set(storage.table("sources").scan().collect()["digest"]) if storage.exists() else set()
    sources = find_sources([path for path in inputs if isinstance(path, Path)])
    frames = [frame for frame in inputs if isinstance(frame, pl.DataFrame)]
    remote = [file for url in inputs if isinstance(url, str) for file in find_remote(url)]
    readable: list[_Readable] = [*sources, *remote, *frames]
    with storage.writing(), scratch_for(storage, writing=not dry_run) as scratch:
        stage = partial(_stage, scratch, None if dry_run else storage.pictures, options)
        try:
            files = map_tasks(stage, readable, "Reading", threads=1)
        finally:
            close_zips()
        parts = {name: found for name in PLAIN_TABLES if (found := _parts(files, name, known))}
        if dry_run or not parts:
            merges = {name: plan(storage.table(name), name, found, scratch) for name, found in parts.items()}
        else:
            merges = _commit(storage, files, parts, scratch)
        rows = [_account(file, number, merges, None if dry_run else storage) for number, file in enumerate(files)]
    return pl.DataFrame(rows, ACCOUNT)


def _stage(scratch: Scratch, pictures: Path | None, options: ReadOptions, source: _Readable) -> _File:
    with scratch.workbench() as folder:
        if isinstance(source, RemoteFile):
            source = source.fetch(Path(folder))
        if isinstance(source, pl.DataFrame):
            staged = stage_frame(source, Path(folder), options)
        else:
            staged = stage_source(source, Path(folder), pictures or Path(folder, "pictures"), options)
        return _File(staged, {table: [*map(scratch.adopt, paths)] for table, paths in staged.parts.items()})


def _parts(files: Sequence[_File], table: str, known: set[str]) -> list[Part]:
    return [
        Part(path, number, file.staged.digest in known)
        for number, file in enumerate(files)
        for path in file.parts.get(table, [])
    ]


def _commit(
    storage: Storage, files: Sequence[_File], parts: dict[str, list[Part]], scratch: Scratch
) -> dict[str, Merge]:
    storage.create()
    digests = [file.staged.digest for file in files]
    merges = {name: merge_parts(storage, name, found, scratch) for name, found in parts.items() if name != "posts"}

    def keep_readings(merge: Merge) -> None:
        extract = partial(_readings, digests, merge.refused.select("post_id", "author_id"), scratch)
        merge_parts(storage, "readings", map_tasks(extract, parts["posts"], "Reading counters", threads=1), scratch)

    if "posts" in parts:
        merges["posts"] = merge_parts(storage, "posts", parts["posts"], scratch, before_commit=keep_readings)
    merge_frame(storage, "sources", pl.DataFrame({"digest": [file.staged.digest for file in files if file.parts]}))
    return merges


def _readings(digests: Sequence[str], refused: pl.DataFrame, scratch: Scratch, posts: Part) -> Part:
    """Each sighting's counters. An undated reading is keyed by its file, so a second import adds nothing."""
    time = pl.when(pl.col("counted_at_estimated").ne_missing(True)).then("counted_at")
    readings = (
        scan([posts.path])
        .filter(pl.any_horizontal(pl.col(*COUNTERS).is_not_null()))
        .join(refused.lazy(), on=refused.columns, how="anti", maintain_order="left")
        .with_columns(counted_at=time, source=pl.when(time.is_null()).then(pl.lit(digests[posts.file])))
        .select(READINGS.names())
    )
    return Part(scratch.write(readings.collect()), posts.file, posts.seen_before)


def _account(file: _File, number: int, merges: dict[str, Merge], storage: Storage | None) -> dict[str, Any]:
    tallies = {name: merge.tally.filter(file=number) for name, merge in merges.items()}
    rejected = _rejected(file, number, merges)
    reasons = rejected.group_by("reason").len().sort("len", "reason", descending=[True, False]).collect()
    notes = [*file.staged.notes, *(f"{count:,} rejected: {reason}" for reason, count in reasons.iter_rows())]
    if reasons.height and storage:
        storage.create()
        kept = f"{storage.location}/{REJECTS}/{file.staged.digest[:16]}.jsonl"
        rejected.sink_ndjson(kept, mkdir=True)
        notes.append(f"rejected rows are kept in {kept}")
    return {
        "file": file.staged.name,
        "format": file.staged.format,
        **{outcome: sum(tally[outcome].sum() for tally in tallies.values()) for outcome in ("added", "merged")},
        "rejected": reasons["len"].sum(),
        **{name: tallies[name]["added"].sum() if name in tallies else 0 for name in PLAIN_TABLES},
        "notes": notes,
        "error": file.staged.error,
    }


def _rejected(file: _File, number: int, merges: dict[str, Merge]) -> pl.LazyFrame:
    frames = [pl.LazyFrame(schema=REJECTED), *(scan([path]) for path in file.parts.get("rejected", []))]
    if "posts" in merges and (foreign := merges["posts"].refused.filter(file=number).drop("file")).height:
        frames.append(foreign.lazy().select(reason=pl.lit(FOREIGN), record=pl.struct(pl.all()).struct.json_encode()))
    return pl.concat(frames)
