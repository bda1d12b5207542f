"""How several sightings of one row become one. Each rule gets them oldest first."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from ripplecast.tables.schema import COUNTERS, KINDS, ORIGINS, POSTS, USERS


@dataclass(frozen=True)
class Rule:
    key: tuple[str, ...]
    combine: Callable[[pl.DataFrame], pl.DataFrame]
    owner: str | None = None  # a row that disagrees with the first known value of this column is rejected


def _combine_posts(rows: pl.DataFrame) -> pl.DataFrame:
    standing = pl.col("origin").cast(pl.Enum(ORIGINS))
    lists = [name for name, kind in POSTS.items() if kind == pl.List]
    facts = ["author_id", "created_at", "parent_id", "root_id", "has_video", "lang", "platform", "no_calendar"]
    described = [
        _last_known(rows, "post_id", facts, by=standing),
        _last_known(rows, "post_id", ["text"], by=pl.col("text").str.len_chars()),
        *(_last_known(rows, "post_id", [name], by=pl.col(name).list.len()) for name in lists),
        _last_known(rows, "post_id", ["origin"], by=standing),
        _last_known(rows, "post_id", ["kind"], by=pl.col("kind").cast(pl.Enum(KINDS))),
        _last_known(_time_only_with_counters(rows), "post_id", _READ, by=pl.col("counted_at")),
    ]
    return described[0].hstack([column for frame in described[1:] for column in frame.drop("post_id")])


_READ = [*COUNTERS, "counted_at", "counted_at_estimated"]


def _time_only_with_counters(rows: pl.DataFrame) -> pl.DataFrame:
    """A sighting with no counters must not lend its time to older counters."""
    counted = pl.any_horizontal(pl.col(*COUNTERS).is_not_null())
    timed = (counted | ~counted.any().over("post_id")) & pl.col("counted_at").is_not_null()
    exact = pl.when(pl.col("counted_at_estimated").any().over("post_id")).then(False)
    return rows.with_columns(
        counted_at=pl.when(timed).then("counted_at"),
        counted_at_estimated=pl.when(timed).then(pl.coalesce("counted_at_estimated", exact)),
    )


def _combine_users(rows: pl.DataFrame) -> pl.DataFrame:
    return _last_known(rows, "user_id", USERS.names()[1:], by=pl.col("observed_at"))


def _last_known(rows: pl.DataFrame, key: str, columns: list[str], by: pl.Expr) -> pl.DataFrame:
    """For each key in order of first sighting, each column's known value that is highest `by`, else latest."""
    place = pl.col("place").first()
    numbered = rows.select(key, *columns, by.alias("by"), place=pl.int_range(pl.len()))
    return (
        numbered.with_columns(place.over(key))
        .sort("by", maintain_order=True)
        .group_by("place")
        .agg(pl.col(key, *columns).last(ignore_nulls=True))
        .sort("place")
        .drop("place")
    )


def _latest(*key: str) -> Rule:
    return Rule(key, lambda rows: rows.unique(key, keep="last", maintain_order=True))


RULES = {
    "posts": Rule(("post_id",), _combine_posts, owner="author_id"),
    "users": Rule(("user_id",), _combine_users),
    "follows": _latest("follower_id", "followee_id"),
    "readings": _latest("post_id", "counted_at", "source"),
    "queries": _latest("id"),
    "judgments": _latest("id", "post_id"),
    "sources": _latest("digest"),
}
