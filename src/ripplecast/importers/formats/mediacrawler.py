"""NanmiCoder/MediaCrawler's Weibo posts, comments and creators, as JSON Lines, JSON or CSV."""

from __future__ import annotations

from ripplecast.importers import fields, rows, weibo
from ripplecast.importers.batches import Batch
from ripplecast.importers.formats.base import Format, Unrelated
from ripplecast.importers.reading import Reading


def _holds_weibo(batch: Batch) -> bool:
    if not batch.has("note_id"):
        return False
    if batch.has("note_url") and batch.height:
        if batch.text("note_url").str.contains("weibo.c", literal=True).any():
            return True
    elif batch.has("create_date_time"):
        return True
    if batch.has("last_modify_ts"):
        raise Unrelated("it is MediaCrawler's output for a site other than Weibo")
    return False


def _read(batch: Batch, reading: Reading) -> None:
    if batch.has("comment_id"):
        post = weibo.mids(fields.ids(reading, batch.get("note_id")))
        own = {"post_id": batch.get("comment_id"), "replied_id": post, "root_id": post, "is_reply": post.is_not_null()}
    else:
        own = {"post_id": batch.get("note_id"), "url": batch.get("note_url")}
    weibo.add_posts(
        reading,
        batch,
        author_id=batch.get("user_id", "creator_hash"),
        name=batch.get("nickname"),
        text=batch.get("content"),
        created_at=batch.get("create_date_time"),  # `create_time` is 8 hours late in most versions
        reposts=batch.get("shared_count"),
        replies=batch.get("comments_count", "sub_comment_count"),
        likes=batch.get("liked_count", "comment_like_count"),
        counted_at=batch.get("last_modify_ts"),
        **own,
    )


def _read_creators(batch: Batch, reading: Reading) -> None:
    rows.add_users(
        reading,
        user_id=batch.get("user_id", "creator_hash"),
        name=batch.get("nickname"),
        description=batch.get("desc"),
        followers=batch.get("fans"),
        following=batch.get("follows"),
        observed_at=batch.get("last_modify_ts"),
    )


FORMATS = (
    Format("MediaCrawler", _read, _holds_weibo),
    Format("MediaCrawler creators", _read_creators, lambda batch: batch.has("nickname", "fans", "last_modify_ts")),
)
