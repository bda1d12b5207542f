"""Dividing a question's units (cascades, posts or queries) into those to learn from and those to be tested on."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np
import polars as pl

from ripplecast.arrays import Bools, Floats
from ripplecast.errors import InputError, TooLittleData
from ripplecast.tables.casting import cast
from ripplecast.times import moment

Protocol = Literal["strict", "published"]
PROTOCOLS = ("strict", "published")
SPLIT_FILE = pl.Schema({"id": pl.String(), "part": pl.String()})
_PARTS = {"train": False, "validation": False, "valid": False, "val": False, "dev": False, "test": True}


@dataclass(frozen=True)
class Plan:
    """How a backtest divides the data. A split file overrides the protocol's own division."""

    protocol: Protocol = "strict"
    seed: int = 0
    split: pl.DataFrame | None = None


@dataclass(frozen=True)
class Split:
    """`cut` is set where the division is by time: a model may then see `corpus.as_of(cut)` and no more."""

    ids: pl.Series
    train: Bools
    test: Bools
    how: str  # completes "split ..."
    cut: datetime | None = None

    def table(self) -> pl.DataFrame:
        parts = pl.DataFrame({"id": self.ids, "part": np.where(self.test, "test", "train")})
        return parts.filter(self.train | self.test)


def divide(
    ids: pl.Series,
    times: Floats,
    plan: Plan,
    test_share: float,
    published: Literal["shuffled", "ordered"] = "shuffled",
) -> Split:
    """Hold out the newest units, or as the plan says. `published` is the field's custom; it sets no `cut`.

    Undated units are always there to learn from. Where too few have a time, they are split by a seeded hash.
    """
    if plan.split is not None:
        split = _from_file(ids, plan.split)
    elif plan.protocol == "published" and published == "shuffled":
        split = _by_hash(ids, plan.seed, test_share, "at random")
    elif 2 * np.isfinite(times).sum() <= len(times):
        split = _by_hash(ids, plan.seed, test_share, "at random, since most have no time")
    else:
        split = _by_time(ids, times, test_share, strict=plan.protocol == "strict")
    if not (split.train.any() and split.test.any()):
        hint = "Check the split file's ids." if plan.split is not None else "Import more, or try --protocol published."
        raise TooLittleData(f"{len(ids)} examples, split {split.how}, leave none to train or to test on. {hint}")
    return split


def _by_time(ids: pl.Series, times: Floats, test_share: float, *, strict: bool) -> Split:
    dated = np.sort(times[np.isfinite(times)])
    last = dated[max(int(len(dated) * (1 - test_share)) - 1, 0)]
    test, cut = times > last, moment(last)
    return Split(ids, ~test, test, f"by time at {cut:%Y-%m-%d %H:%M} UTC", cut if strict else None)


def _by_hash(ids: pl.Series, seed: int, test_share: float, how: str) -> Split:
    checksums = np.fromiter((zlib.crc32(name.encode()) for name in ids), np.uint64, len(ids))
    odd = np.random.default_rng(seed).integers(2**63, dtype=np.uint64) * np.uint64(2) + np.uint64(1)
    test = np.zeros(len(ids), bool)
    test[np.argsort(checksums * odd, kind="stable")[: round(len(ids) * test_share)]] = True
    return Split(ids, ~test, test, f"{how} (seed {seed})")


def _from_file(ids: pl.Series, file: pl.DataFrame) -> Split:
    file = cast(file, SPLIT_FILE).with_columns(pl.col("part").str.to_lowercase().str.strip_chars()).unique()
    if not file["part"].is_in(list(_PARTS)).fill_null(False).all() or file["id"].is_duplicated().any():
        raise InputError("A split file has the columns `id` and `part`: one of train, validation and test for each id.")
    tested = ids.replace_strict(file["id"], file["part"].replace_strict(_PARTS), default=None, return_dtype=pl.Boolean)
    return Split(ids, tested.eq_missing(False).to_numpy(), tested.eq_missing(True).to_numpy(), "by the split file")
