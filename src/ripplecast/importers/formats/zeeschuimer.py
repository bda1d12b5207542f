"""Zeeschuimer's captures of X's web app."""

from __future__ import annotations

import polars as pl

from ripplecast.errors import InputError
from ripplecast.importers import rows, twitter
from ripplecast.importers.batches import Batch, Records
from ripplecast.importers.formats import twitter_v1
from ripplecast.importers.formats.base import Format, Unrelated
from ripplecast.importers.reading import Reading

_RETWEETED = "legacy.retweeted_status_result.result"


def _fits(batch: Batch) -> bool:
    if not batch.has("source_platform", "data"):
        return False
    if not batch.text("source_platform").str.contains(r"twitter|^x(?:\.com)?$").any():
        raise Unrelated("it is a Zeeschuimer capture of a site other than X")
    return True


def _add(tweets: Batch, seen: pl.Series, origin: str, reading: Reading) -> None:
    user, note = tweets.at("core.user_results.result"), tweets.at("note_tweet.note_tweet_results.result")
    roots = tweets.get(f"{_RETWEETED}.rest_id", f"{_RETWEETED}.tweet.rest_id", "legacy.retweeted_status_id_str")
    posts = twitter_v1.columns(tweets.at("legacy"))
    posts |= {
        "post_id": tweets.get("rest_id", "legacy.id_str"),
        "author_id": tweets.get("legacy.user_id_str", "core.user_results.result.rest_id"),
        "text": note.text("text").fill_null(posts["text"]),
        "hashtags": note.strings("entity_set.hashtags", "text").fill_null(posts["hashtags"]),
        "mentions": note.strings("entity_set.user_mentions", "screen_name").fill_null(posts["mentions"]),
        "quoted_id": tweets.get("legacy.quoted_status_id_str", "quoted_status_result.result.rest_id"),
        "views": tweets.get("views.count"),
    }
    twitter.add_tweets(reading, tweets, origin, root_id=roots, is_repost=roots.is_not_null(), counted_at=seen, **posts)
    moved = {
        "user_id": user.get("rest_id"),
        "name": user.get("core.screen_name", "legacy.screen_name"),
        "description": user.get("legacy.description", "profile_bio.description"),
        "location": user.get("location.location", "legacy.location"),
        "verified": user.get("verification.verified", "legacy.verified"),
        "created_at": user.get("core.created_at", "legacy.created_at"),
    }
    rows.add_users(reading, "UTC", observed_at=seen, **twitter_v1.profiles(user.at("legacy")) | moved)


def _read(batch: Batch, reading: Reading) -> None:
    results: Records = batch.each("data")
    seen = results.inherit(batch.get("timestamp_collected"))
    for depth in range(twitter.MAX_NESTING):
        tweets = results.at("tweet", "")  # those with limited visibility come wrapped
        is_whole = tweets.get("legacy.created_at", "legacy.full_text").is_not_null()
        if not depth:
            if tweets.height and not is_whole.any():
                raise InputError("No post could be read from it: X may have changed its layout again.")
            reading.count("records skipped as they hold no post", ~is_whole)
        tweets, seen = tweets.filter(is_whole), seen.filter(is_whole)
        _add(tweets, seen, "embedded" if depth else "crawled", reading)
        results = tweets.each(_RETWEETED, "quoted_status_result.result")
        seen = results.inherit(seen)


FORMAT = Format("Zeeschuimer", _read, _fits)
