"""Merge staged rows into a table with one commit, a bounded share of the keys at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import polars as pl

from ripplecast.parallel import map_tasks
from ripplecast.store.delta import Table
from ripplecast.store.rules import RULES, Rule
from ripplecast.store.scratch import Scratch, scratch_for
from ripplecast.store.storage import Storage

T = TypeVar("T")
BUCKET_ROWS = 400_000
STORED = -1  # the `file` of rows that come from the table itself
TALLY = pl.Schema({"file": pl.Int32(), "added": pl.Int64(), "merged": pl.Int64()})
_in_turn = partial(map_tasks, threads=1)  # polars fills the cores by itself, and each task at once costs memory


@dataclass(frozen=True)
class Part:
    """A Parquet file of rows for one table."""

    path: str
    file: int = 0  # which input it came from
    seen_before: bool = False  # its input was imported earlier, so it is older than what is stored


@dataclass(frozen=True)
class Merge:
    """What merging would do to one version of a table."""

    changes: list[str]
    replaces: bool  # whether any of the changes is to a stored row
    tally: pl.DataFrame  # rows added and merged, by `file`
    refused: pl.DataFrame  # rows whose key belongs to another owner, with their `file`


def plan(table: Table, name: str, parts: Sequence[Part], scratch: Scratch) -> Merge:
    paths = [part.path for part in parts]
    count = max(1, math.ceil(scan(paths).select(pl.len()).collect().item() / BUCKET_ROWS))
    oldest_first: list[Part | Table] = [part for part in parts if part.seen_before]
    oldest_first += [table, *(part for part in parts if not part.seen_before)]
    buckets: dict[int, list[str]] = {}
    for hands in _in_turn(partial(_deal, RULES[name].key, paths, count, scratch), oldest_first, f"Sorting {name}"):
        for bucket, path in hands:
            buckets.setdefault(bucket, []).append(path)
    merges = _in_turn(partial(_merge_bucket, name, scratch), buckets.values(), f"Merging {name}")
    return Merge(
        [path for merge in merges for path in merge.changes],
        any(merge.replaces for merge in merges),
        pl.concat([TALLY.to_frame(), *(merge.tally for merge in merges)]).group_by("file").sum(),
        pl.concat([_labelled(table.schema.to_frame(), 0), *(merge.refused for merge in merges)]),
    )


def until_committed(storage: Storage, name: str, change: Callable[[Table], T]) -> T:
    """Apply a change to the latest table, starting over for as long as other writers keep winning the race."""
    while True:
        table = storage.table(name)
        versions = {name: table.version}
        try:
            return change(table)
        except Exception:
            if not storage.has_moved_on(versions):
                raise


def merge_parts(
    storage: Storage,
    name: str,
    parts: Sequence[Part],
    scratch: Scratch,
    before_commit: Callable[[Merge], None] = lambda _: None,
) -> Merge:
    def change(table: Table) -> Merge:
        merge = plan(table, name, parts, scratch)
        before_commit(merge)
        if merge.changes:
            _in_turn(partial(_commit, table, RULES[name].key), [merge], f"Storing {name}")
        return merge

    return until_committed(storage, name, change)


def merge_frame(storage: Storage, name: str, rows: pl.DataFrame) -> None:
    """Merge a few rows that are already in the table's schema."""
    storage.create()
    with storage.writing(), scratch_for(storage) as scratch:
        merge_parts(storage, name, [Part(scratch.write(rows))], scratch)


def scan(paths: Sequence[str]) -> pl.LazyFrame:
    return pl.scan_parquet(list(paths), glob=False, hive_partitioning=False)


def _commit(table: Table, key: Sequence[str], merge: Merge) -> None:
    if merge.replaces:
        table.upsert(scan(merge.changes), key)
    else:
        table.write(scan(merge.changes), "append")


def _deal(
    key: Sequence[str], staged: Sequence[str], count: int, scratch: Scratch, source: Part | Table
) -> list[tuple[int, str]]:
    """Spill a source's rows into buckets by key, keeping their order. A table gives only its rows with staged keys."""
    batches: Iterable[pl.DataFrame] = []
    if isinstance(source, Part):
        batches = [_labelled(scan([source.path]).collect(), source.file)]
    elif source.delta:
        # Hashes keep the filter small. A stranger that slips through is alone in its bucket, and is left as it is.
        digest = pl.struct(key).hash()
        stored = source.scan().filter(digest.is_in(scan(staged).select(digest).collect().to_series().implode()))
        batches = (_labelled(rows, STORED) for rows in stored.collect_batches(chunk_size=BUCKET_ROWS // 2))
    return [
        (bucket, scratch.write(hand))
        for rows in batches
        for (bucket,), hand in rows.group_by(pl.col(key[0]).hash().alias("bucket") % count, maintain_order=True)
    ]


def _labelled(rows: pl.DataFrame, file: int) -> pl.DataFrame:
    return rows.with_columns(file=pl.lit(file, pl.Int32))


def _merge_bucket(name: str, scratch: Scratch, paths: list[str]) -> Merge:
    rule, rows, is_stored = RULES[name], scan(paths).collect(), pl.col("file") == STORED
    columns = rows.drop("file").columns
    repeated = rows.select(rule.key).is_duplicated()
    several, refused = _split_by_owner(rows.filter(repeated), rule)
    several = several.with_columns(
        new=pl.struct(rule.key).is_first_distinct() & ~is_stored.any().over(rule.key),
        differs=pl.struct(columns).hash().n_unique().over(rule.key) > 1,
    )
    rows = pl.concat([rows.filter(~repeated).with_columns(new=~is_stored, differs=False), several])

    stored = rows.filter("differs", is_stored).select(columns)
    combined = rule.combine(rows.filter("differs").select(columns)).select(columns)
    changed = combined.join(stored, on=columns, how="anti", nulls_equal=True)
    replaces = not changed.join(stored, on=rule.key, how="semi", nulls_equal=True).is_empty()
    changes = pl.concat([rows.filter("new", ~pl.col("differs")).select(columns), changed])

    tally = rows.filter(~is_stored).group_by("file").agg(added=pl.col("new").sum(), merged=(~pl.col("new")).sum())
    return Merge([scratch.write(changes)] if changes.height else [], replaces, tally.cast(TALLY), refused)


def _split_by_owner(rows: pl.DataFrame, rule: Rule) -> tuple[pl.DataFrame, pl.DataFrame]:
    if not rule.owner:
        return rows, rows.clear()
    claim = pl.col(rule.owner)
    stored = pl.when(pl.col("file") == STORED).then(claim).max().over(rule.key)
    foreign = (claim != pl.coalesce(stored, claim.first(ignore_nulls=True).over(rule.key))).fill_null(False)
    return rows.filter(~foreign), rows.filter(foreign)
