"""Twitter's API v1.1, from REST or a stream, as twarc and most other tools save it."""

from __future__ import annotations

from typing import Any

import polars as pl

from ripplecast.importers import rows, twitter
from ripplecast.importers.batches import Batch, shape
from ripplecast.importers.formats.base import Format
from ripplecast.importers.reading import Reading

_EMBEDDED = ("retweeted_status", "quoted_status")


def _shape(depth: int) -> Any:
    lists: dict[str, Any] = {"hashtags": "text", "user_mentions": "screen_name", "urls": "expanded_url url"}
    lists["media"] = "type media_url_https"
    entities = shape("", **{name: list[shape(keys)] for name, keys in lists.items()})  # type: ignore[misc]
    content = {"entities": entities, "extended_entities": entities}
    return shape(
        "id id_str created_at text full_text lang in_reply_to_status_id_str quoted_status_id_str retweet_count "
        "reply_count favorite_count timestamp_ms statuses delete limit",
        user=shape(
            "id id_str screen_name description location followers_count friends_count statuses_count listed_count "
            "verified created_at"
        ),
        extended_tweet=shape("full_text", **content),
        **content,
        **(dict.fromkeys(_EMBEDDED, _shape(depth - 1)) if depth else {}),
    )


def columns(tweets: Batch) -> dict[str, pl.Series]:
    """The fields that the account archive and X's own web app have too."""
    entities = tweets.at("extended_tweet.entities", "entities")
    attached = tweets.at("extended_tweet.extended_entities", "extended_entities", "entities")
    return {
        "post_id": tweets.get("id_str", "id"),
        "created_at": tweets.get("created_at"),
        "text": tweets.text("extended_tweet.full_text", "full_text", "text"),
        "replied_id": tweets.get("in_reply_to_status_id_str"),
        "quoted_id": tweets.get("quoted_status_id_str"),
        "hashtags": entities.strings("hashtags", "text"),
        "mentions": entities.strings("user_mentions", "screen_name"),
        "urls": entities.strings("urls", "expanded_url", "url"),
        "lang": tweets.text("lang"),
        "reposts": tweets.get("retweet_count"),
        "replies": tweets.get("reply_count"),
        "likes": tweets.get("favorite_count"),
        **twitter.media(attached, "media", "media_url_https"),
    }


def profiles(users: Batch) -> dict[str, pl.Series]:
    return {
        "user_id": users.get("id_str", "id"),
        "name": users.get("screen_name"),
        "description": users.get("description"),
        "location": users.get("location"),
        "followers": users.get("followers_count"),
        "following": users.get("friends_count"),
        "post_count": users.get("statuses_count"),
        "listed": users.get("listed_count"),
        "verified": users.get("verified"),
        "created_at": users.get("created_at"),
    }


def _fits(batch: Batch) -> bool:
    tweets = batch.each("statuses") if batch.has("statuses") else batch
    is_weibo = tweets.has("reposts_count")
    return (tweets.has("id_str", "user", "created_at") and not is_weibo) or batch.at("delete.status").has("id_str")


def _read(batch: Batch, reading: Reading) -> None:
    tweets = batch.each("statuses") if batch.has("statuses") else batch  # a page of search results
    if tweets.has("delete") or tweets.has("limit"):
        is_tweet = tweets.get("id_str", "id").is_not_null()
        reading.count("stream notices skipped", ~is_tweet)
        tweets = tweets.filter(is_tweet)
    seen, origin = tweets.get("timestamp_ms"), "crawled"  # only streams have it
    for _ in range(twitter.MAX_NESTING):
        roots, authors = tweets.get("retweeted_status.id_str"), tweets.get("user.id_str", "user.id")
        links = {"root_id": roots, "is_repost": roots.is_not_null(), "author_id": authors}
        twitter.add_tweets(reading, tweets, origin, counted_at=seen, **links, **columns(tweets))
        latest = authors.is_last_distinct()
        rows.add_users(reading, "UTC", observed_at=seen.filter(latest), **profiles(tweets.at("user").filter(latest)))
        tweets, origin = tweets.each(*_EMBEDDED), "embedded"
        if not tweets.height:
            return
        seen = tweets.inherit(seen)
        # A popular tweet comes again with each retweet. Only dated copies add anything: a reading of its counters.
        fresh = tweets.text("id_str", "id").is_last_distinct() | seen.is_not_null()
        tweets, seen = tweets.filter(fresh), seen.filter(fresh)


FORMAT = Format("Twitter API v1.1", _read, _fits, _shape(twitter.MAX_NESTING - 1))
