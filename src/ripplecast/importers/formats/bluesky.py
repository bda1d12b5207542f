"""Bluesky's feed and post views."""

from __future__ import annotations

import polars as pl

from ripplecast.importers import fields, rows
from ripplecast.importers.batches import Batch, Records
from ripplecast.importers.formats.base import Format
from ripplecast.importers.reading import Reading

_POST = "/app.bsky.feed.post/"


def record_columns(records: Batch) -> dict[str, pl.Series]:
    """The fields of `app.bsky.feed.post` records, which Jetstream has too."""
    quoted = records.text("embed.record.uri", "embed.record.record.uri")
    facets = records.each("facets")
    features = facets.each("features")
    owners = features.inherit(facets.inherit(pl.int_range(records.height, eager=True)))

    def listed(key: str) -> pl.Series:
        found = pl.DataFrame({"row": owners, "value": features.text(key)}).drop_nulls().group_by("row").agg("value")
        every_row = pl.int_range(records.height, eager=True).to_frame("row")
        return every_row.join(found, on="row", how="left", maintain_order="left")["value"]

    return {
        "text": records.text("text"),
        "replied_id": records.text("reply.parent.uri"),
        "root_id": records.text("reply.root.uri"),
        "quoted_id": quoted.set(~quoted.str.contains(_POST, literal=True), None),  # it may be a feed or a list
        "hashtags": listed("tag").fill_null(records.strings("tags")),
        "urls": listed("uri"),
        "has_video": records.text("embed.media.$type", "embed.$type").str.contains("video").fill_null(False),
        "lang": records.strings("langs").list.first(),
    }


def _add_posts(views: Batch, origin: str, reading: Reading) -> None:
    records = views.at("value", "record")  # a quoted post has its record under `value`
    rows.add_posts(
        reading,
        views,
        "bluesky",
        origin,
        post_id=views.text("uri"),
        author_id=views.text("author.did"),
        created_at=rows.times(reading, records.text("createdAt").fill_null(views.text("indexedAt"))),
        image_urls=views.at("embed.media", "embed").strings("images", "fullsize"),
        reposts=views.get("repostCount"),
        replies=views.get("replyCount"),
        likes=views.get("likeCount"),
        **record_columns(records),
    )
    _add_users(views.at("author"), reading)


def _add_users(users: Batch, reading: Reading) -> None:
    rows.add_users(reading, user_id=users.get("did"), name=users.get("handle"), created_at=users.get("createdAt"))


def _add_reposts(items: Batch, reading: Reading) -> None:
    authors, roots, times = items.text("reason.by.did"), items.text("post.uri"), items.text("reason.indexedAt")
    rows.add_posts(
        reading,
        items,
        "bluesky",
        post_id=items.text("reason.uri").fill_null(fields.made_ids(authors, times, roots)),
        author_id=authors,
        created_at=rows.times(reading, times),
        is_repost=roots.is_not_null(),
        root_id=roots,
    )
    _add_users(items.at("reason.by"), reading)


def _items(batch: Batch) -> Batch:
    return batch.each("feed", "posts") if batch.has("feed") or batch.has("posts") else batch


def _read(batch: Batch, reading: Reading) -> None:
    items = _items(batch)
    views = items.at("post", "")
    reposted = items.text("reason.$type").str.contains("reasonRepost").fill_null(False)
    _add_posts(views.filter(~reposted), "crawled", reading)
    _add_reposts(items.filter(reposted), reading)
    quoted = views.each("embed.record").at("record", "")  # wrapped once more where the post also has pictures
    carried = Records(
        [*items.filter(reposted).each("post").items, *items.each("reply.parent", "reply.root").items, *quoted.items]
    )
    is_post = (
        carried.text("uri").str.contains(_POST, literal=True) & carried.get("record.text", "value.text").is_not_null()
    )
    _add_posts(carried.filter(is_post), "embedded", reading)


def _fits(batch: Batch) -> bool:
    items = _items(batch)
    return (items.at("post") if items.has("post") else items).has("uri", "author", "record")


FORMAT = Format("Bluesky feed", _read, _fits)
