"""Statuses from Mastodon's API."""

from __future__ import annotations

from ripplecast.importers import fields, rows
from ripplecast.importers.batches import Batch
from ripplecast.importers.formats.base import Format
from ripplecast.importers.reading import Reading

PRIVATE = "private posts skipped"


def _add(statuses: Batch, origin: str, reading: Reading) -> None:
    roots, accounts = fields.ids(reading, statuses.get("reblog.id")), statuses.at("account")
    rows.add_posts(
        reading,
        statuses,
        "mastodon",
        origin,
        post_id=fields.ids(reading, statuses.get("id")).fill_null(statuses.text("url").str.extract(r"/(\d+)$")),
        author_id=fields.ids(reading, accounts.get("id")),
        created_at=rows.times(reading, statuses.get("created_at")),
        text=fields.html_text(statuses.text("content")),
        is_repost=roots.is_not_null(),
        root_id=roots,
        is_reply=fields.spelled_ids(statuses.get("in_reply_to_id")).is_not_null(),
        replied_id=fields.ids(reading, statuses.get("in_reply_to_id")),
        quoted_id=fields.ids(reading, statuses.get("quote.quoted_status.id", "quote.quoted_status_id")),
        hashtags=statuses.strings("tags", "name"),
        mentions=statuses.strings("mentions", "acct"),
        image_urls=statuses.strings("media_attachments", "url", where=("type", "image")),
        has_video=statuses.strings("media_attachments", "type")
        .list.join(" ")
        .str.contains("video|gifv")
        .fill_null(False),
        lang=statuses.text("language"),
        reposts=statuses.get("reblogs_count"),
        replies=statuses.get("replies_count"),
        likes=statuses.get("favourites_count"),
    )
    rows.add_users(
        reading,
        user_id=accounts.get("id"),
        name=accounts.get("acct", "username"),
        description=fields.html_text(accounts.text("note")),
        followers=accounts.get("followers_count"),
        following=accounts.get("following_count"),
        post_count=accounts.get("statuses_count"),
        created_at=accounts.get("created_at"),
    )


def _read(batch: Batch, reading: Reading) -> None:
    statuses = batch.each("statuses") if batch.has("statuses") else batch  # a search result
    for origin in ("crawled", "embedded"):
        private = statuses.text("visibility").is_in(["private", "direct"]).fill_null(False)
        reading.count(PRIVATE, private)
        statuses = statuses.filter(~private)
        _add(statuses, origin, reading)
        statuses = statuses.each("reblog", "quote.quoted_status")


def _fits(batch: Batch) -> bool:
    return (batch.each("statuses") if batch.has("statuses") else batch).has("account", "reblogs_count")


FORMAT = Format("Mastodon statuses", _read, _fits)
