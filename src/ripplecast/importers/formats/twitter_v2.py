"""Twitter's API v2, as twarc2 saves it: pages of `data` and `includes`, or flattened to one tweet a line."""

from __future__ import annotations

from typing import Any

import polars as pl

from ripplecast.importers import rows, twitter
from ripplecast.importers.batches import Batch, Records, shape
from ripplecast.importers.formats.base import Format
from ripplecast.importers.reading import Reading

REFERENCES = ("retweeted", "replied_to", "quoted")


def _shape() -> Any:
    def many(kind: Any) -> Any:
        return list[kind]

    user = shape("id username description location verified created_at public_metrics")
    entities = shape(
        "", hashtags=many(shape("tag")), mentions=many(shape("username")), urls=many(shape("expanded_url url"))
    )
    media = many(shape("type url media_key"))
    fields = "id type author_id created_at text lang conversation_id public_metrics"
    parts = {"author": user, "entities": entities, "note_tweet": shape("text", entities=entities)}
    parts["attachments"] = shape("media_keys", media=media)
    tweet = shape(fields, **parts)
    for _ in range(2):
        tweet = shape(fields, referenced_tweets=many(tweet), **parts)
    includes = shape("", tweets=many(tweet), users=many(user), media=media)
    page = {"data": many(tweet) | tweet, "includes": includes, "__twarc": shape("retrieved_at")}
    return shape(fields, referenced_tweets=many(tweet), **parts, **page)


def references(tweets: Batch) -> dict[str, pl.Series]:
    found = tweets.each("referenced_tweets")
    rows, kinds, ids = found.inherit(pl.int_range(tweets.height, eager=True)), found.text("type"), found.text("id")
    return {
        kind: ids.clear(tweets.height).scatter(rows.filter(kinds == kind), ids.filter(kinds == kind)).alias(kind)
        for kind in REFERENCES
    }


def columns(tweets: Batch, references: dict[str, pl.Series]) -> dict[str, pl.Series]:
    """The fields that twarc-csv has too. `references` holds the id of each kind of referenced tweet."""
    entities = tweets.at("note_tweet.entities", "entities")
    is_repost, is_reply = references["retweeted"].is_not_null(), references["replied_to"].is_not_null()
    thread = tweets.text("conversation_id")
    return {
        "post_id": tweets.get("id"),
        "author_id": tweets.get("author_id", "author.id"),
        "created_at": tweets.get("created_at"),
        "text": tweets.text("note_tweet.text", "text"),
        "is_repost": is_repost,
        "root_id": thread.zip_with(is_reply & ~is_repost, references["retweeted"]),
        "replied_id": references["replied_to"],
        "quoted_id": references["quoted"],
        "hashtags": entities.strings("hashtags", "tag").list.eval(pl.element().str.strip_prefix("#")),
        "mentions": entities.strings("mentions", "username").list.eval(pl.element().str.strip_prefix("@")),
        "urls": entities.strings("urls", "expanded_url", "url"),
        "lang": tweets.text("lang"),
        "reposts": tweets.get("public_metrics.retweet_count", "public_metrics.repost_count"),
        "replies": tweets.get("public_metrics.reply_count"),
        "likes": tweets.get("public_metrics.like_count"),
        "views": tweets.get("public_metrics.impression_count"),
        **twitter.media(tweets, "attachments.media", "url"),
    }


def add_users(users: Batch, seen: pl.Series, reading: Reading) -> None:
    rows.add_users(
        reading,
        user_id=users.get("id"),
        name=users.get("username"),
        description=users.get("description"),
        location=users.get("location"),
        followers=users.get("public_metrics.followers_count"),
        following=users.get("public_metrics.following_count"),
        post_count=users.get("public_metrics.tweet_count"),
        listed=users.get("public_metrics.listed_count"),
        verified=users.get("verified"),
        created_at=users.get("created_at"),
        observed_at=seen,
    )


def _fits(batch: Batch) -> bool:
    tweets = batch.each("data") if batch.has("data") else batch
    marks = ("referenced_tweets", "public_metrics", "edit_history_tweet_ids", "conversation_id")
    is_page = batch.has("data") and (batch.has("includes") or batch.has("__twarc") or batch.at("meta").has("newest_id"))
    return tweets.has("id", "text") and (is_page or any(map(tweets.has, marks)))


def _add(tweets: Batch, seen: pl.Series, origin: str, reading: Reading) -> None:
    if tweets.height:
        twitter.add_tweets(reading, tweets, origin, counted_at=seen, **columns(tweets, references(tweets)))
        add_users(tweets.at("author"), seen, reading)


def _attach_media(tweets: Records, pages: Batch) -> None:
    """In a page, tweets name their media by key."""
    by_key = {str(item.get("media_key")): item for item in pages.each("includes.media").items}
    for attachments in tweets.at("attachments").items:
        if isinstance(keys := attachments.get("media_keys"), list):
            attachments.setdefault("media", [by_key.get(str(key)) for key in keys])


def _read(batch: Batch, reading: Reading) -> None:
    seen = batch.get("__twarc.retrieved_at")
    if batch.has("data"):
        for path, origin in (("data", "crawled"), ("includes.tweets", "embedded")):
            tweets = batch.each(path)
            _attach_media(tweets, batch)
            _add(tweets, tweets.inherit(seen), origin, reading)
        users = batch.each("includes.users")
        add_users(users, users.inherit(seen), reading)
    if batch.has("id"):
        _add(batch, seen, "crawled", reading)
        inline = batch.each("referenced_tweets")
        inline = inline.filter(inline.get("text").is_not_null())
        _add(inline, inline.inherit(seen), "embedded", reading)


FORMAT = Format("Twitter API v2", _read, _fits, _shape())
