"""Merge staged rows into a table with one commit, a bounded share of the keys at a time."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ripplecast.progress import track
from ripplecast.store.delta import Table
from ripplecast.store.rules import RULES, Rule
from ripplecast.store.storage import Storage

BUCKET_ROWS = 400_000
STORED = -1  # the `file` of rows that come from the table itself
TALLY = pl.Schema({"file": pl.Int32(), "added": pl.Int64(), "merged": pl.Int64()})


@dataclass(frozen=True)
class Part:
    """A Parquet file of rows for one table."""

    path: Path
    file: int = 0  # which input it came from
    seen_before: bool = False  # its input was imported earlier, so it is older than what is stored


@dataclass(frozen=True)
class Merge:
    """What merging would do to one version of a table."""

    changes: list[Path]
    replaces: bool  # whether any of the changes is to a stored row
    tally: pl.DataFrame  # rows added and merged, by `file`
    refused: pl.DataFrame  # rows whose key belongs to another owner, with their `file`


def plan(table: Table, rule: Rule, parts: Sequence[Part], scratch: Path) -> Merge:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    staged = pl.scan_parquet([part.path for part in parts], glob=False)
    count = max(1, math.ceil(staged.select(pl.len()).collect().item() / BUCKET_ROWS))
    buckets = _deal(_sightings(table, rule, parts, staged), rule, count, folder)
    merges = [_merge_bucket(bucket, rule, table.schema) for bucket in track(buckets, "Merging")]
    return Merge(
        [path for merge in merges for path in merge.changes],
        any(merge.replaces for merge in merges),
        pl.concat([TALLY.to_frame(), *(merge.tally for merge in merges)]).group_by("file").sum(),
        pl.concat([_labelled(table.schema.to_frame(), 0), *(merge.refused for merge in merges)]),
    )


def commit(table: Table, rule: Rule, merge: Merge) -> None:
    if merge.replaces:
        table.upsert(merge.changes, rule.key)
    elif merge.changes:
        table.append(merge.changes)


def merge_parts(
    storage: Storage,
    name: str,
    parts: Sequence[Part],
    scratch: Path,
    before_commit: Callable[[Merge], None] = lambda _: None,
) -> Merge:
    """Plan and commit, starting over for as long as other writers keep winning the race."""
    while True:
        table = storage.table(name)
        versions = {name: table.version}
        merge = plan(table, RULES[name], parts, scratch)
        before_commit(merge)
        try:
            commit(table, RULES[name], merge)
        except Exception:
            if not storage.has_moved_on(versions):
                raise
        else:
            return merge


def merge_frame(storage: Storage, name: str, rows: pl.DataFrame) -> None:
    """Merge a few rows that are already in the table's schema."""
    storage.create()
    with storage.writing(), tempfile.TemporaryDirectory() as scratch:
        rows.write_parquet(path := Path(scratch, "rows.parquet"))
        merge_parts(storage, name, [Part(path)], Path(scratch))


def _sightings(table: Table, rule: Rule, parts: Sequence[Part], staged: pl.LazyFrame) -> Iterable[pl.DataFrame]:
    """Every sighting of the staged keys, oldest first."""
    yield from (_read(part) for part in parts if part.seen_before)
    if table.delta:
        stored = table.scan().join(staged.select(rule.key), on=rule.key, how="semi", nulls_equal=True)
        yield from (_labelled(rows, STORED) for rows in stored.collect_batches(chunk_size=BUCKET_ROWS // 2))
    yield from (_read(part) for part in parts if not part.seen_before)


def _read(part: Part) -> pl.DataFrame:
    return _labelled(pl.read_parquet(part.path, glob=False), part.file)


def _labelled(rows: pl.DataFrame, file: int) -> pl.DataFrame:
    return rows.with_columns(file=pl.lit(file, pl.Int32))


def _deal(sightings: Iterable[pl.DataFrame], rule: Rule, count: int, folder: Path) -> list[list[Path]]:
    """Spill the rows into buckets by key, keeping their order."""
    buckets: dict[int, list[Path]] = {}
    for turn, rows in enumerate(sightings):
        dealt = rows.with_columns(bucket=pl.col(rule.key[0]).hash() % count)
        for (bucket,), hand in dealt.partition_by("bucket", as_dict=True, include_key=False).items():
            hand.write_parquet(path := folder / f"{bucket}-{turn}.parquet", compression="lz4", statistics=False)
            buckets.setdefault(bucket, []).append(path)
    return list(buckets.values())


def _merge_bucket(paths: list[Path], rule: Rule, schema: pl.Schema) -> Merge:
    rows = pl.read_parquet(paths, glob=False)
    repeated = rows.select(rule.key).is_duplicated()
    single, several = rows.filter(~repeated), rows.filter(repeated)
    several, refused = _split_by_owner(several, rule)

    is_stored = pl.col("file") == STORED
    stored = several.filter(is_stored).drop("file")
    combined = rule.combine(several.drop("file")).select(schema.names())
    changed = combined.join(stored, on=schema.names(), how="anti", nulls_equal=True)
    replaces = not changed.join(stored, on=rule.key, how="semi", nulls_equal=True).is_empty()
    changes = pl.concat([single.drop("file"), changed])
    output = paths[0].with_suffix(".merged")
    changes.write_parquet(output, compression="lz4", statistics=False)

    is_new = pl.struct(rule.key).is_first_distinct() & ~is_stored.any().over(rule.key)
    outcomes = pl.concat([single.select("file", new=True), several.select("file", new=is_new).filter(~is_stored)])
    tally = outcomes.group_by("file").agg(added=pl.col("new").sum(), merged=(~pl.col("new")).sum())
    return Merge([output] if changes.height else [], replaces, tally.cast(TALLY), refused)


def _split_by_owner(rows: pl.DataFrame, rule: Rule) -> tuple[pl.DataFrame, pl.DataFrame]:
    if not rule.owner:
        return rows, rows.clear()
    claim = pl.col(rule.owner)
    stored = pl.when(pl.col("file") == STORED).then(claim).max().over(rule.key)
    foreign = (claim != pl.coalesce(stored, claim.first(ignore_nulls=True).over(rule.key))).fill_null(False)
    return rows.filter(~foreign), rows.filter(foreign)
