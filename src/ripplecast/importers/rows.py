"""The last step for every tool's format: its fields become rows of the plain tables."""

from __future__ import annotations

import polars as pl

from ripplecast.importers import fields
from ripplecast.importers.batches import Batch
from ripplecast.importers.reading import Reading, conform
from ripplecast.tables.cells import is_blank, parse_strings, parse_truths
from ripplecast.tables.schema import COUNTERS, POSTS, USERS
from ripplecast.tables.times import parse_times
from ripplecast.text import entities

NAMES = pl.Schema({"post_id": pl.String(), "name": pl.String()})  # who wrote each Weibo repost, for `//@` chains
_GIVEN = pl.Schema(
    {
        **POSTS,
        **dict.fromkeys(("is_repost", "is_reply", "is_own"), pl.Boolean()),
        **dict.fromkeys(("replied_id", "quoted_id"), pl.String()),
    }
)
_OWN_CONTENT = ("text", "hashtags", "mentions", "urls", "images", "image_urls", "has_video", *COUNTERS)


def times(reading: Reading, values: pl.Series, zone: str = "UTC") -> pl.Series:
    parsed = parse_times(values, reading.zone(zone))
    if parsed.null_count() > values.null_count():
        reading.count(
            f"values in `{values.name}` left empty as they are no times", parsed.is_null() & ~is_blank(values)
        )
    return parsed


def add_posts(
    reading: Reading,
    batch: Batch,
    platform: str | None,
    origin: str = "crawled",
    /,
    **columns: pl.Series,
) -> None:
    """Add posts from columns of the plain table. Ids, times and text must be clean; counters may be as written.

    In place of `kind` and `parent_id`, a format may give `is_repost`, `is_reply`, `replied_id` and `quoted_id`.
    A repost's content and counters are dropped as being the original's, except where `is_own` says otherwise.
    """
    if not batch.height:
        return
    columns |= {name: fields.counts(reading, columns[name]) for name in COUNTERS if name in columns}
    posts = conform(pl.DataFrame(columns), _GIVEN)
    empty = posts["post_id"].is_null() & posts["created_at"].is_null() & posts["text"].is_null()
    if origin == "crawled":
        reading.count("records skipped as they have no id, time or text", empty)
        reading.reject(batch, {"it has no post id": posts["post_id"].is_null() & ~empty})
    is_own = (pl.col("kind") != "repost") | pl.col("is_own")
    rows = _with_kinds(posts.drop_nulls("post_id").lazy()).with_columns(
        *(pl.when(is_own).then(name).alias(name) for name in _OWN_CONTENT),
        platform=pl.lit(platform, pl.String),
        origin=pl.lit(origin),
        lang=pl.col("lang").str.strip_chars().str.to_lowercase(),
    )
    reading.add("posts", _with_entities(rows.collect()))


def _with_kinds(posts: pl.LazyFrame) -> pl.LazyFrame:
    reply = pl.col("is_reply") | pl.col("replied_id").is_not_null()
    kind = (
        pl.when("is_repost")
        .then(pl.lit("repost"))
        .when(reply)
        .then(pl.lit("reply"))
        .when(pl.col("quoted_id").is_not_null())
        .then(pl.lit("quote"))
        .otherwise(pl.lit("original"))
    )
    parent = pl.when("is_repost").then(None).when(reply).then("replied_id").otherwise("quoted_id")
    posts = posts.with_columns(kind=pl.coalesce("kind", kind), parent_id=pl.coalesce("parent_id", parent))
    return posts.with_columns(
        pl.when(pl.col(name) != pl.col("post_id")).then(name).alias(name) for name in ("parent_id", "root_id")
    )


def _with_entities(posts: pl.DataFrame) -> pl.DataFrame:
    """The format's own lists, and the text's where it has none."""

    def unlisted(name: str, sign: str) -> pl.Series:
        wanted = posts[name].list.len().fill_null(0).eq(0) & posts["text"].str.contains(sign, literal=True)
        return posts["text"].zip_with(wanted.fill_null(False), posts["text"].clear(posts.height))

    texts = {
        f"{name}_text": unlisted(name, sign) for name, sign in (("hashtags", "#"), ("mentions", "@"), ("urls", "://"))
    }
    found = {
        "hashtags": entities.hashtags(pl.col("hashtags_text"), pl.col("platform")),
        "mentions": entities.mentions(pl.col("mentions_text")),
        "urls": entities.urls(pl.col("urls_text")),
    }
    filled = (pl.coalesce(value, name).alias(name) for name, value in found.items() if texts[f"{name}_text"].count())
    lists = pl.col("hashtags", "mentions", "urls", "image_urls")
    posts = posts.with_columns(**texts).with_columns(filled)
    return posts.with_columns(pl.when(lists.list.len() > 0).then(lists)).select(POSTS.names())


def add_users(reading: Reading, zone: str = "UTC", **columns: pl.Series) -> None:
    """Add profiles from columns as the file wrote them."""
    users = pl.DataFrame(columns | {"user_id": fields.spelled_ids(columns["user_id"])})
    users = users.filter(~fields.are_rounded(users["user_id"], reading.is_sheet)).drop_nulls("user_id")
    users = users.filter(pl.any_horizontal(pl.exclude("user_id", "observed_at").is_not_null()))
    if users.is_empty():
        return
    users = users.unique(
        [name for name in ("user_id", "observed_at") if name in columns], keep="last", maintain_order=True
    )
    typed = []
    for column in users:
        if USERS[column.name] == pl.Int64:
            column = fields.counts(reading, column)
        elif USERS[column.name] == pl.Datetime:
            column = parse_times(column, reading.zone(zone))
        typed.append(parse_truths(column) if column.name == "verified" else column)
    users = pl.DataFrame(parse_strings(column) if USERS[column.name] == pl.String else column for column in typed)
    observed = pl.lit(reading.options.counted_at, USERS["observed_at"])
    reading.add("users", conform(users, USERS).with_columns(pl.col("observed_at").fill_null(observed)))


def add_follows(reading: Reading, followers: pl.Series, followees: pl.Series) -> None:
    pairs = {"follower_id": fields.ids(reading, followers), "followee_id": fields.ids(reading, followees)}
    reading.add("follows", pl.DataFrame(pairs).drop_nulls())
