"""What Twitter's formats share."""

from __future__ import annotations

import polars as pl

from ripplecast.importers import fields, rows
from ripplecast.importers.batches import Batch
from ripplecast.importers.clocks import time_in_id
from ripplecast.importers.reading import Reading

MAX_NESTING = 3  # a retweet of a quote of a tweet
_ID_COLUMNS = ("post_id", "author_id", "root_id", "replied_id", "quoted_id")
_ESCAPES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}


def add_tweets(reading: Reading, batch: Batch, origin: str, **given: pl.Series) -> None:
    """Add tweets from columns as the file wrote them. A tweet whose id was rounded away gets a made one."""
    if not batch.height:
        return
    if "is_reply" not in given and "replied_id" in given:  # it stays a reply even if the id is lost
        given["is_reply"] = fields.spelled_ids(given["replied_id"]).is_not_null()
    had_id = given["post_id"].is_not_null() & given["text"].is_not_null()
    given |= {name: fields.ids(reading, given[name]) for name in _ID_COLUMNS if name in given}
    given |= {name: rows.times(reading, given[name]) for name in ("created_at", "counted_at") if name in given}
    given["post_id"] = given["post_id"].set(given["post_id"].cast(pl.UInt64, strict=False).is_null(), None)
    if "url" in given:
        given["post_id"] = given["post_id"].fill_null(given.pop("url").str.extract(r"/status/(\d+)"))
    given["text"] = given["text"].str.replace_many(_ESCAPES)
    if (lost := had_id & given["post_id"].is_null() & (origin == "crawled")).any():
        made = fields.made_ids(*(given[name].filter(lost) for name in ("author_id", "created_at", "text")))
        given["post_id"] = given["post_id"].scatter(lost.arg_true(), made)
    in_id = pl.select(time_in_id(pl.lit(given["post_id"]), pl.lit("twitter"))).to_series()
    given["created_at"] = given["created_at"].fill_null(in_id) if "created_at" in given else in_id
    rows.add_posts(reading, batch, "twitter", origin, **given)


def media(batch: Batch, path: str, url: str, kind: str = "type") -> dict[str, pl.Series]:
    """The `image_urls` and `has_video` of a list of media objects."""
    kinds = batch.strings(path, kind).list.join(" ").str.to_lowercase()
    return {
        "image_urls": batch.strings(path, url, where=(kind, "hoto")),  # "photo", or snscrape's "Photo"
        "has_video": kinds.str.contains("video|gif").fill_null(False),
    }
