"""A Mastodon account's own archive: outbox.json, actor.json and the pictures beside them."""

from __future__ import annotations

import polars as pl

from ripplecast.importers import fields, rows
from ripplecast.importers.batches import Batch
from ripplecast.importers.formats.base import Format
from ripplecast.importers.formats.mastodon import PRIVATE
from ripplecast.importers.reading import Reading

_PUBLIC = r"(?:#|as:|^)Public\b"


def _is_public(items: Batch) -> pl.Series:
    to, cc = (items.lists(name).cast(pl.List(pl.String)).list.join(" ").str.contains(_PUBLIC) for name in ("to", "cc"))
    return (to | cc).fill_null(False)


def _pictures(links: pl.Series, reading: Reading) -> pl.Series:
    """A link may start with the server's own folders, which the archive lacks."""
    inside = pl.element().str.extract(r"(media_attachments/[\w/\-]+\.\w+)")
    paths = links.list.eval(inside).list.drop_nulls().to_list()
    entry = reading.entry
    return fields.picture_paths(reading, ([entry.beside(path) for path in found or () if entry] for found in paths))


def _read(batch: Batch, reading: Reading) -> None:
    items = batch.each("orderedItems")
    items = items.filter(items.text("type").is_in(["Create", "Announce"]))
    public = _is_public(items) | _is_public(items.at("object"))
    reading.count(PRIVATE, ~public)
    items = items.filter(public)
    notes, is_repost = items.at("object"), items.text("type") == "Announce"
    objects = notes.text("id").fill_null(items.text("object").str.extract(r"^(\w+:\S+)$"))
    links = notes.strings("attachment", "url", where=("mediaType", "image/"))
    languages = [next(iter(names), None) for names in notes.at("contentMap").items]
    rows.add_posts(
        reading,
        items,
        "mastodon",
        post_id=items.text("id").zip_with(is_repost, objects),
        author_id=items.text("actor"),
        created_at=rows.times(reading, items.get("published", "object.published")),
        text=fields.html_text(notes.text("content")),
        is_repost=is_repost,
        root_id=objects.set(~is_repost, None),
        replied_id=notes.text("inReplyTo"),
        quoted_id=notes.text("quote", "quoteUri"),
        hashtags=notes.strings("tag", "name", where=("type", "Hashtag")).list.eval(pl.element().str.strip_prefix("#")),
        mentions=notes.strings("tag", "name", where=("type", "Mention")).list.eval(pl.element().str.strip_prefix("@")),
        images=_pictures(links, reading),
        image_urls=links.list.filter(pl.element().str.starts_with("http")),
        has_video=notes.strings("attachment", "url", where=("mediaType", "video/")).is_not_null(),
        lang=pl.Series(languages, dtype=pl.String),
        reposts=notes.get("shares.totalItems"),
        likes=notes.get("likes.totalItems"),
    )


def _read_actor(batch: Batch, reading: Reading) -> None:
    rows.add_users(
        reading,
        user_id=batch.get("id"),
        name=batch.get("preferredUsername"),
        description=fields.html_text(batch.text("summary")),
        created_at=batch.get("published"),
    )


FORMATS = (
    Format("Mastodon archive", _read, lambda batch: batch.each("orderedItems").has("actor", "object")),
    Format("Mastodon archive profile", _read_actor, lambda batch: batch.has("preferredUsername", "outbox")),
)
