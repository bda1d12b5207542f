"""Bluesky's Jetstream: one event a line."""

from __future__ import annotations

from datetime import timedelta

from ripplecast.importers import rows
from ripplecast.importers.batches import Batch
from ripplecast.importers.formats.base import Format
from ripplecast.importers.formats.bluesky import record_columns
from ripplecast.importers.reading import Reading
from ripplecast.tables.times import parse_times

_POST, _REPOST, _FOLLOW = "app.bsky.feed.post", "app.bsky.feed.repost", "app.bsky.graph.follow"
_MAX_CLOCK_ERROR = timedelta(days=1)


def _read(batch: Batch, reading: Reading) -> None:
    made = batch.text("commit.collection").set(batch.text("commit.operation").ne_missing("create"), None)
    reading.count(
        "events skipped, such as likes and deletions", ~made.is_in([_POST, _REPOST, _FOLLOW]).fill_null(False)
    )
    follows = batch.filter(made == _FOLLOW)
    rows.add_follows(reading, follows.get("did"), follows.get("commit.record.subject"))

    events = batch.filter(made.is_in([_POST, _REPOST]))
    records, collections = events.at("commit.record"), events.text("commit.collection")
    # The author's app sets `createdAt`, and may set it to anything.
    claimed, seen = parse_times(records.get("createdAt")), parse_times(events.get("time_us"))
    far_off = ((claimed - seen).abs() > _MAX_CLOCK_ERROR).fill_null(False)
    reading.count("posts dated by when they were seen, as their own time is over a day off", far_off)
    posts = record_columns(records)
    posts["root_id"] = records.text("subject.uri").fill_null(posts["root_id"])
    rows.add_posts(
        reading,
        events,
        "bluesky",
        post_id="at://" + events.text("did") + "/" + collections + "/" + events.text("commit.rkey"),
        author_id=events.text("did"),
        created_at=seen.zip_with(far_off, claimed).fill_null(seen),
        is_repost=collections == _REPOST,
        **posts,
    )


FORMAT = Format("Bluesky Jetstream", _read, lambda batch: batch.has("did", "time_us"))
