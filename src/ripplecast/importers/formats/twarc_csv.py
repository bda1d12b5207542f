"""twarc-csv: the API v2 fields under dotted headings."""

from __future__ import annotations

from ripplecast.importers import twitter
from ripplecast.importers.batches import Batch, Table
from ripplecast.importers.formats import twitter_v2
from ripplecast.importers.formats.base import Format
from ripplecast.importers.reading import Reading

_NOT_THE_ORIGINALS = ("created_at", "is_repost", "root_id", "replied_id", "quoted_id")


def _read(batch: Batch, reading: Reading) -> None:
    references = {kind: batch.text(f"referenced_tweets.{kind}.id") for kind in twitter_v2.REFERENCES}
    if not batch.has("referenced_tweets.retweeted.id"):  # early versions keep the list in one cell
        references = twitter_v2.references(batch)
    seen = batch.get("__twarc.retrieved_at")
    tweets = twitter_v2.columns(batch, references) | {"counted_at": seen}
    tweets["text"] = tweets["text"].str.replace_all("\\n", "\n", literal=True)
    twitter.add_tweets(reading, batch, "crawled", **tweets)
    twitter_v2.add_users(batch.at("author"), seen, reading)

    # A retweet's row holds the original's text and counters, unless the tool was told not to merge them.
    merged = tweets["is_repost"] & ~tweets["text"].str.starts_with("RT @").fill_null(True)
    originals = tweets | {"post_id": references["retweeted"], "author_id": batch.get("retweeted_user_id")}
    originals = {name: column.filter(merged) for name, column in originals.items() if name not in _NOT_THE_ORIGINALS}
    twitter.add_tweets(reading, batch.filter(merged), "embedded", **originals)


def _fits(batch: Batch) -> bool:
    marks = ("public_metrics.like_count", "referenced_tweets.retweeted.id", "author.username")
    return isinstance(batch, Table) and batch.has("id", "text") and any(map(batch.has, marks))


FORMAT = Format("twarc-csv", _read, _fits)
