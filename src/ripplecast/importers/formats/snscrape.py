"""snscrape's tweets, as JSON Lines or saved by pandas."""

from __future__ import annotations

from ripplecast.importers import rows, twitter
from ripplecast.importers.batches import Batch
from ripplecast.importers.formats.base import Format
from ripplecast.importers.reading import Reading


def _add(tweets: Batch, origin: str, reading: Reading) -> None:
    roots, users = tweets.get("retweetedTweet.id"), tweets.at("user")
    twitter.add_tweets(
        reading,
        tweets,
        origin,
        post_id=tweets.get("id"),
        url=tweets.text("url"),
        author_id=users.get("id"),
        created_at=tweets.get("date"),
        text=tweets.text("rawContent", "content", "renderedContent"),
        is_repost=roots.is_not_null(),
        root_id=roots,
        replied_id=tweets.get("inReplyToTweetId"),
        quoted_id=tweets.get("quotedTweet.id"),
        hashtags=tweets.strings("hashtags"),
        mentions=tweets.strings("mentionedUsers", "username"),
        urls=tweets.strings("links" if tweets.has("links") else "outlinks", "url"),
        lang=tweets.text("lang"),
        reposts=tweets.get("retweetCount"),
        replies=tweets.get("replyCount"),
        likes=tweets.get("likeCount"),
        views=tweets.get("viewCount"),
        **twitter.media(tweets, "media", "fullUrl", kind="_type"),
    )
    rows.add_users(
        reading,
        user_id=users.get("id"),
        name=users.get("username"),
        description=users.get("rawDescription", "description"),
        location=users.get("location"),
        followers=users.get("followersCount"),
        following=users.get("friendsCount"),
        post_count=users.get("statusesCount"),
        listed=users.get("listedCount"),
        verified=users.get("verified"),
        created_at=users.get("created"),
    )


def _read(tweets: Batch, reading: Reading) -> None:
    for depth in range(twitter.MAX_NESTING):
        _add(tweets, "embedded" if depth else "crawled", reading)
        tweets = tweets.each("retweetedTweet", "quotedTweet")
        tweets = tweets.filter(tweets.get("date").is_not_null())  # not the stand-ins for deleted tweets


def _fits(batch: Batch) -> bool:
    return batch.has("id", "date", "user") and (batch.has("renderedContent") or batch.has("rawContent"))


FORMAT = Format("snscrape", _read, _fits)
