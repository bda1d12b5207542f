"""An X account's own archive. Only its tweets, its account's id and name, and its tweets' pictures are opened."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import PurePosixPath

import polars as pl

from ripplecast.importers import fields, rows, twitter
from ripplecast.importers.batches import Batch, Records
from ripplecast.importers.entries import Entry
from ripplecast.importers.formats import twitter_v1
from ripplecast.importers.formats.base import Format
from ripplecast.importers.reading import Reading
from ripplecast.tables import jsonfiles, streams

SCRIPT = re.compile(rb"\s*window\.YTD\.(\w+)")  # every file of an archive starts so
TWEETS = (b"tweet", b"tweets")
_PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")
_FOLDERS = ("data", "assets")


def holds_tweets(entry: Entry) -> bool:
    return bool(re.fullmatch(r"tweets?(?:-part\d+)?\.js(?:\.gz)?", entry.place.name))


def private_folder(entry: Entry, archives: Collection[PurePosixPath]) -> PurePosixPath | None:
    """The archive that this file belongs to, if it is not one that we read. `archives` are the folders of tweets."""
    if holds_tweets(entry) or entry.suffix != ".js":
        return None
    owners = (folder.parent / "data" if folder.name in _FOLDERS else folder for folder in entry.place.parents)
    return next((folder for folder in owners if folder in archives), None)


def _account(entry: Entry, reading: Reading) -> str | None:
    file = entry.beside("account.js")
    if not file.exists():
        reading.remark("its author is unknown, as account.js is not beside it")
        return None
    with file.open() as stream:
        records = next(jsonfiles.record_batches(streams.utf8_blocks(stream, "utf-8")), [])
    account = Records(jsonfiles.dicts(records)).at("account")
    ids = account.text("accountId")
    rows.add_users(reading, user_id=ids, name=account.get("username"), created_at=account.get("createdAt"))
    return ids[0] if account.height else None


def _pictures(entry: Entry) -> dict[str, list[Entry]]:
    """They are named `<tweet id>-<name in the link>`."""
    found = defaultdict(list)
    for file in (*entry.beside("tweets_media").children(), *entry.beside("tweet_media").children()):
        if file.suffix in _PICTURE_SUFFIXES:
            found[file.place.name.partition("-")[0]].append(file)
    return found


def _read(batch: Batch, reading: Reading) -> None:
    if not reading.memory and reading.entry:
        reading.memory |= {"author": _account(reading.entry, reading), "pictures": _pictures(reading.entry)}
    tweets = batch.at("tweet", "")  # early archives have no wrapper
    posts = twitter_v1.columns(tweets)
    is_repost = posts["text"].str.contains(r"^RT @\w+:").fill_null(False)
    own = posts["post_id"].cast(pl.String).set(is_repost, None)
    files = reading.memory.get("pictures", {})
    images = fields.picture_paths(reading, (files.get(post, []) for post in own))
    absent = posts["image_urls"].list.len().cast(pl.Int64) - images.list.len().fill_null(0)
    reading.count(fields.MISSING_PICTURES, absent.filter(~is_repost).clip(0))
    author = pl.repeat(reading.memory.get("author"), tweets.height, dtype=pl.String, eager=True)
    twitter.add_tweets(reading, tweets, "crawled", author_id=author, is_repost=is_repost, images=images, **posts)


FORMAT = Format(
    "X archive", _read, lambda batch: batch.at("tweet").has("id_str", "full_text") if batch.has("tweet") else False
)
