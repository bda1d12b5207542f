"""An import: staged files go into the tables, and come out as an account of what happened to their rows."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import polars as pl

from ripplecast.importers.staged import REJECTED, Staged
from ripplecast.progress import step
from ripplecast.store.merging import Merge, Part, merge_frame, merge_parts, plan
from ripplecast.store.rules import RULES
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
Stage = Callable[[Path, Path], Iterable[Staged]]  # (scratch folder, lasting folder for pictures) -> files


def run_import(storage: Storage, stage: Stage, *, dry_run: bool = False) -> pl.DataFrame:
    """Posts are committed after all else, so a killed import is finished by running it again."""
    exists = storage.exists()
    with storage.writing(), tempfile.TemporaryDirectory(prefix="ripplecast-") as folder:
        scratch = Path(folder)
        files = list(stage(scratch, scratch / "pictures" if dry_run else _pictures_folder(storage)))
        known = set(storage.table("sources").scan().collect()["digest"]) if exists else set()
        parts = {name: _parts(files, name, known) for name in PLAIN_TABLES}
        parts = {name: found for name, found in parts.items() if found}
        if dry_run or not parts:
            merges = {name: plan(storage.table(name), RULES[name], found, scratch) for name, found in parts.items()}
        else:
            with step("Storing"):
                merges = _commit(storage, files, parts, scratch)
        rows = [
            _account(file, number, merges, None if dry_run else storage, scratch) for number, file in enumerate(files)
        ]
    return pl.DataFrame(rows, ACCOUNT)


def _pictures_folder(storage: Storage) -> Path:
    return (storage.folder or storage.cache) / "pictures"


def _parts(files: Sequence[Staged], table: str, known: set[str]) -> list[Part]:
    return [
        Part(path, number, file.digest in known)
        for number, file in enumerate(files)
        for path in file.parts.get(table, [])
    ]


def _commit(storage: Storage, files: Sequence[Staged], parts: dict[str, list[Part]], scratch: Path) -> dict[str, Merge]:
    storage.create()
    merges = {name: merge_parts(storage, name, found, scratch) for name, found in parts.items() if name != "posts"}

    def keep_readings(merge: Merge) -> None:
        merge_parts(storage, "readings", _readings(files, parts["posts"], merge.refused), scratch)

    if "posts" in parts:
        merges["posts"] = merge_parts(storage, "posts", parts["posts"], scratch, before_commit=keep_readings)
    merge_frame(storage, "sources", pl.DataFrame({"digest": [file.digest for file in files if file.parts]}))
    return merges


def _readings(files: Sequence[Staged], posts: Sequence[Part], refused: pl.DataFrame) -> list[Part]:
    """Each sighting's counters. An undated reading is keyed by its file, so a second import adds nothing."""
    time = pl.when(pl.col("counted_at_estimated").ne_missing(True)).then("counted_at")
    parts = []
    for part in posts:
        (
            pl.scan_parquet(part.path, glob=False)
            .filter(pl.any_horizontal(pl.col(*COUNTERS).is_not_null()))
            .join(refused.lazy(), on=["post_id", "author_id"], how="anti", maintain_order="left")
            .with_columns(counted_at=time, source=pl.when(time.is_null()).then(pl.lit(files[part.file].digest)))
            .select(READINGS.names())
            .sink_parquet(path := part.path.with_suffix(".readings"))
        )
        parts.append(Part(path, part.file, part.seen_before))
    return parts


def _account(file: Staged, number: int, merges: dict[str, Merge], storage: Storage | None, scratch: Path) -> object:
    tallies = {name: merge.tally.filter(file=number) for name, merge in merges.items()}
    rejected = _rejected(file, number, merges)
    reasons = rejected.group_by("reason").len().sort("len", "reason", descending=[True, False]).collect()
    notes = [*file.notes, *(f"{count:,} rejected: {reason}" for reason, count in reasons.iter_rows())]
    if reasons.height and storage:
        notes.append(f"rejected rows are kept in {_keep(rejected, file, storage, scratch)}")
    return {
        "file": file.name,
        "format": file.format,
        **{outcome: sum(tally[outcome].sum() for tally in tallies.values()) for outcome in ("added", "merged")},
        "rejected": reasons["len"].sum(),
        **{name: tallies[name]["added"].sum() if name in tallies else 0 for name in PLAIN_TABLES},
        "notes": notes,
        "error": file.error,
    }


def _rejected(file: Staged, number: int, merges: dict[str, Merge]) -> pl.LazyFrame:
    frames = [pl.LazyFrame(schema=REJECTED), *(pl.scan_parquet(p, glob=False) for p in file.parts.get("rejected", []))]
    if "posts" in merges:
        foreign = merges["posts"].refused.filter(file=number).drop("file")
        if foreign.height:
            frames.append(
                foreign.lazy().select(reason=pl.lit(FOREIGN), record=pl.struct(pl.all()).struct.json_encode())
            )
    return pl.concat(frames)


def _keep(rejected: pl.LazyFrame, file: Staged, storage: Storage, scratch: Path) -> str:
    storage.create()
    rejected.sink_ndjson(local := scratch / "rejected.jsonl")
    storage.files.put(path := f"rejected/{file.digest[:16]}.jsonl", local)
    return f"{storage.location}/{path}"
