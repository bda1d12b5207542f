"""The CED rumour set's folders: a JSON file for each original, and one of the same name for its reposts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ripplecast.errors import InputError
from ripplecast.importers import rows, weibo
from ripplecast.importers.batches import Records
from ripplecast.importers.clocks import BEIJING
from ripplecast.importers.entries import Entry
from ripplecast.importers.reading import Reading
from ripplecast.tables import jsonfiles, streams

NAME = "CED"
_ORIGINALS = "original-microblog"
_FILE = re.compile(r"\d+_([0-9A-Za-z]+)_([^.]+)\.json")
_BATCH_ROWS = 100_000


def belongs(entry: Entry) -> bool:
    place = entry.place
    return place.parent.name in (_ORIGINALS, "rumor-repost", "non-rumor-repost") and bool(_FILE.fullmatch(place.name))


def read(entries: Sequence[Entry], reading: Reading) -> None:
    originals: list[dict[str, Any]] = []
    reposts: list[dict[str, Any]] = []
    for entry in entries:
        root, author = _FILE.findall(entry.place.name)[0]
        items = _items(entry, reading)
        if entry.place.parent.name == _ORIGINALS:
            originals += (item | {"mid": root, "uid": author} for item in items)
        else:
            reposts += (item | {"root": root, "parent": item.get("parent") or root} for item in items)
        if len(reposts) >= _BATCH_ROWS:
            _add_reposts(Records(reposts), reading)
            reposts = []
    _add_reposts(Records(reposts), reading)
    _add_originals(Records(originals), reading)


def _items(entry: Entry, reading: Reading) -> list[dict[str, Any]]:
    try:
        with entry.open() as stream:
            batches = jsonfiles.record_batches(streams.utf8_blocks(stream, reading.options.encoding or "utf-8"))
            return [item for records in batches for item in jsonfiles.dicts(records)]
    except InputError as error:
        raise InputError(f"In {entry}: {error}") from None


def _add_originals(posts: Records, reading: Reading) -> None:
    weibo.add_posts(
        reading,
        posts,
        post_id=posts.get("mid"),
        author_id=posts.get("uid"),
        text=posts.get("text"),
        created_at=posts.get("time"),
        reposts=posts.get("reposts"),
        replies=posts.get("comments"),
        likes=posts.get("likes"),
    )
    rows.add_users(
        reading,
        BEIJING,
        user_id=posts.get("uid"),
        location=posts.get("user.location"),
        followers=posts.get("user.followers"),
        following=posts.get("user.friends"),
        post_count=posts.get("user.messages"),
        verified=posts.get("user.verified"),
        created_at=posts.get("user.time"),
    )


def _add_reposts(posts: Records, reading: Reading) -> None:
    weibo.add_posts(
        reading,
        posts,
        post_id=posts.get("mid"),
        author_id=posts.get("uid"),
        text=posts.get("text"),
        created_at=posts.get("date"),
        root_id=posts.get("root"),
        parent_id=posts.get("parent"),
    )
