"""Reclaiming space, and removing a person from a store for good."""

from __future__ import annotations

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl

from ripplecast.progress import track
from ripplecast.store.delta import Table
from ripplecast.store.importing import REJECTS
from ripplecast.store.merging import until_committed
from ripplecast.store.scratch import STAGING
from ripplecast.store.storage import SCHEMAS, Storage

ABANDONED = timedelta(days=1)  # an older staging file belongs to no running import


def compact(storage: Storage) -> dict[str, int]:
    """Rewrite each table as a few large files, and delete old versions and what killed imports left."""
    before = _size(storage)
    with storage.writing():
        for name in track(SCHEMAS, "Compacting"):
            _rewrite(storage, name, pl.lit(True))
        old = datetime.now(UTC) - ABANDONED
        storage.delete([file["path"] for file in storage.listing(STAGING) if file["last_modified"] < old])
    return {"bytes_before": before, "bytes_after": _size(storage)}


def forget(storage: Storage, user_id: str) -> dict[str, int]:
    """Remove a user's rows everywhere. Their posts go last, so a killed run can find them again and finish."""
    theirs = storage.table("posts").scan().filter(author_id=user_id).select("post_id", "images").collect()
    of_their_posts = pl.col("post_id").is_in(theirs["post_id"].implode())
    rows = {
        "readings": of_their_posts,
        "judgments": of_their_posts,
        "follows": pl.any_horizontal(pl.col("follower_id", "followee_id") == user_id),
        "users": pl.col("user_id") == user_id,
        "posts": pl.col("author_id").eq_missing(user_id),
    }
    with storage.writing():
        models = _drop_derived(storage)
        _drop_rejected(storage, user_id)
        _drop_pictures(storage, user_id, theirs["images"].explode().drop_nulls())
        removed = {name: _rewrite(storage, name, ~rows[name]) for name in track(rows, "Forgetting")}
        models += _drop_derived(storage)  # whatever a question made meanwhile
    return {**removed, "models": models}


def _rewrite(storage: Storage, name: str, keep: pl.Expr) -> int:
    """Keep only these rows, in new files. Returns how many went."""

    def change(table: Table) -> tuple[int, list[str]]:
        # Listed before the commit: whoever is writing one of these files will lose the race, and start over.
        files = _data_files(storage, name)
        going = table.scan().filter(~keep).select(pl.len()).collect().item()
        if not table.delta or not (going or len(files) > 1):
            return 0, []
        table.write(table.scan().filter(keep), "overwrite")
        return going, files

    going, files = until_committed(storage, name, change)
    storage.delete(files)
    return going


def _data_files(storage: Storage, name: str) -> list[str]:
    if storage.folder:  # an object listing hides half-written files
        return [f"{name}/{path.name}" for path in (storage.folder / name).glob("*.parquet*")]
    return [path for path in storage.paths(name) if "_delta_log" not in path]


def _drop_derived(storage: Storage) -> int:
    models = storage.paths("models")
    storage.delete([*models, *storage.paths(STAGING)])
    for folder in [storage.cache, *([storage.folder / "models"] if storage.folder else [])]:
        if folder.exists():
            shutil.rmtree(folder)
    return len(models)


def _drop_rejected(storage: Storage, user_id: str) -> None:
    for path in storage.paths(REJECTS):
        rejected = pl.read_ndjson(storage.read(path))
        named = pl.col("record").str.contains(rf"(^|\W){pl.escape_regex(user_id)}(\W|$)").fill_null(False)
        if (others := rejected.filter(~named)).height < rejected.height:
            storage.write(path, others.write_ndjson().encode())


def _drop_pictures(storage: Storage, user_id: str, paths: pl.Series) -> None:
    """Only the store's own copies, which came out of archives, and only where nobody else posted them too."""
    others = storage.table("posts").scan().filter(pl.col("author_id").ne_missing(user_id))
    shared = others.select(pl.col("images").explode()).filter(pl.col("images").is_in(paths.implode())).collect()
    for path in map(Path, set(paths) - set(shared["images"])):
        if path.resolve().is_relative_to(storage.pictures):
            path.unlink(missing_ok=True)


def _size(storage: Storage) -> int:
    return sum(file["size"] for name in (*SCHEMAS, STAGING) for file in storage.listing(name))
