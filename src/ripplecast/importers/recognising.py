"""Which format a batch of records has."""

from __future__ import annotations

from ripplecast.importers.batches import Batch, Table
from ripplecast.importers.formats import (
    bluesky,
    homemade,
    jetstream,
    mastodon,
    mediacrawler,
    nghuyong,
    outbox,
    plain,
    snscrape,
    twarc_csv,
    twitter_v1,
    twitter_v2,
    weibo_crawler,
    weibo_search,
    weibo_spider,
    x_archive,
    zeeschuimer,
)
from ripplecast.importers.formats.base import Format
from ripplecast.importers.reading import Reading
from ripplecast.tables.casting import column_name

TOOLS = (
    weibo_search.FORMAT,
    *weibo_crawler.FORMATS,
    *weibo_spider.FORMATS,
    nghuyong.FORMAT,
    *mediacrawler.FORMATS,
    zeeschuimer.FORMAT,
    snscrape.FORMAT,
    twitter_v1.FORMAT,
    x_archive.FORMAT,
    twarc_csv.FORMAT,
    twitter_v2.FORMAT,
    mastodon.FORMAT,
    *outbox.FORMATS,
    bluesky.FORMAT,
    jetstream.FORMAT,
)
_MAX_FIELDS = 1_000  # JSON with more distinct keys is a lookup table, not records


def recognise(batch: Batch, reading: Reading) -> Format | None:
    """The format, or None. Raises `Unrelated` for a file that is known not to hold posts."""
    is_ours = batch.has("post_id") or _is_mapped(batch, reading)
    if not is_ours and (tool := next((tool for tool in TOOLS if tool.fits(batch)), None)):
        return tool
    if len(batch.names) > _MAX_FIELDS:
        return None
    table = Table(batch.table())
    if _is_mapped(table, reading):
        keyed = table.has("post_id") or not {"follower_id", "followee_id", "user_id"}.isdisjoint(reading.options.map)
        return plain.for_table(Table(plain.renamed(table.frame, reading))) if keyed else homemade.FORMAT
    plain.refuse_questions(table)
    known = plain.for_table(table)
    own_text = known is plain.POSTS and table.has("text")
    return homemade.FORMAT if not own_text and homemade.fits(table, reading) else known


def _is_mapped(batch: Batch, reading: Reading) -> bool:
    """--map is for the tables that have all the headings it names, so a folder may hold others too."""
    headings = set(map(column_name, batch.names))
    return bool(reading.options.map) and headings.issuperset(map(column_name, reading.options.map.values()))
