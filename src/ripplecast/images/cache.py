"""Describing many pictures: each distinct content is worked on once, and kept in an SQLite file."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl
import xxhash
from PIL import Image
from scipy.sparse import csr_array

from ripplecast.arrays import Array, flat, offsets
from ripplecast.ids import Ids
from ripplecast.images.files import Unusable, decode, read_bytes, refusal, tally
from ripplecast.parallel import map_tasks
from ripplecast.progress import log

T = TypeVar("T")
_TASK = 32  # pictures in one task
_ROUND = 4_096  # pictures between writes to the cache
_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Describer:
    name: str  # the cache's key: give it a new one whenever `describe` changes
    side: int
    dtype: type[np.generic]
    describe: Callable[[Image.Image], Array]  # picklable, for a cluster


def pictures_of(images: pl.Series) -> tuple[list[str], csr_array]:
    """The distinct paths in a column of lists, and a matrix of its rows by those paths."""
    lists = images.cast(pl.List(pl.String)).list.drop_nulls()
    named = flat(lists)
    paths = Ids.of(named)
    indptr = offsets(lists.list.len().fill_null(0).to_numpy())
    held = csr_array((np.ones(len(named), np.float32), paths.index(named), indptr), (len(images), len(paths)))
    return paths.values.to_list(), held


def described(paths: Sequence[str], describer: Describer, cache: Path, *, strict: bool) -> Iterator[Array | None]:
    """Each picture's flat array. An unusable one is an error if `strict`; else it is counted, and gives None."""
    faults = []
    for start in range(0, len(paths), _ROUND):
        some = paths[start : start + _ROUND]
        for path, found in zip(some, _cached(some, describer, cache), strict=True):
            if isinstance(found, bytes):
                yield np.frombuffer(found, describer.dtype)
            elif strict:
                raise refusal(path, found)
            else:
                faults.append(found)
                yield None
    if note := tally(faults):
        log.warning(f"{note.capitalize()}.")


def post_means(images: pl.Series, describer: Describer, width: int, cache: Path, *, strict: bool) -> Array:
    """The mean vector of each post's usable pictures; NaN where it has none."""
    paths, held = pictures_of(images)
    vectors = np.zeros((len(paths), width + 1), np.float32)  # the last column marks the usable ones
    for number, vector in enumerate(described(paths, describer, cache, strict=strict)):
        if vector is not None:
            vectors[number, :-1], vectors[number, -1] = vector, 1
    sums = held @ vectors
    return sums[:, :-1] / np.where(sums[:, -1:] > 0, sums[:, -1:], np.float32("nan"))


def _cached(paths: Sequence[str], describer: Describer, cache: Path) -> list[bytes | str]:
    """Each picture's description, or its fault."""
    digests = _each(_digest, paths, "Reading pictures")
    distinct = {digest: path for digest, path in zip(digests, paths, strict=True) if isinstance(digest, bytes)}
    with closing(_connect(cache)) as database:
        query = "SELECT value FROM described WHERE name = ? AND digest = ?"
        rows = {digest: database.execute(query, (describer.name, digest)).fetchone() for digest in distinct}
        new = [digest for digest, row in rows.items() if row is None]
        values = _each(partial(_describe, describer), [distinct[digest] for digest in new], "Describing pictures")
        fresh = dict(zip(new, values, strict=True))
        usable = [(describer.name, digest, value) for digest, value in fresh.items() if isinstance(value, bytes)]
        try:
            with database:
                database.executemany("INSERT OR IGNORE INTO described VALUES (?, ?, ?)", usable)
        except sqlite3.Error as error:
            log.warning(f"Picture features were not cached: {error}.")
    known = {digest: row[0] for digest, row in rows.items() if row} | fresh
    return [known[digest] if isinstance(digest, bytes) else digest for digest in digests]


def _connect(cache: Path) -> sqlite3.Connection:
    """The cache, or one in memory where its folder is read-only or its file damaged."""
    table = "CREATE TABLE IF NOT EXISTS described (name TEXT, digest BLOB, value BLOB, PRIMARY KEY (name, digest))"
    try:
        cache.mkdir(parents=True, exist_ok=True)
        (database := sqlite3.connect(cache / "pictures.sqlite", timeout=_WAIT_SECONDS)).execute(table)
    except (OSError, sqlite3.Error):
        (database := sqlite3.connect(":memory:")).execute(table)
    return database


def _each(function: Callable[[str], T], paths: Sequence[str], description: str) -> list[T | str]:
    tasks = [paths[start : start + _TASK] for start in range(0, len(paths), _TASK)]
    return list(chain.from_iterable(map_tasks(partial(_or_faults, function), tasks, description)))


def _or_faults(function: Callable[[str], T], paths: Sequence[str]) -> list[T | str]:
    results: list[T | str] = []
    for path in paths:
        try:
            results.append(function(path))
        except Unusable as fault:
            results.append(str(fault))
    return results


def _digest(path: str) -> bytes:
    return xxhash.xxh3_128_digest(read_bytes(path))


def _describe(describer: Describer, path: str) -> bytes:
    return np.asarray(describer.describe(decode(read_bytes(path), describer.side)), describer.dtype).tobytes()
