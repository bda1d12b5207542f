"""What all Weibo files share: two spellings of an id, Beijing time, paired topics and `//@` chains."""

from __future__ import annotations

import string
from datetime import timedelta
from functools import partial

import numpy as np
import polars as pl

from ripplecast.importers import fields, rows
from ripplecast.importers.batches import Batch, Table
from ripplecast.importers.clocks import BEIJING, before_crawl, time_in_id
from ripplecast.importers.reading import Reading
from ripplecast.tables.cells import is_blank, parse_counts, parse_lists, parse_strings
from ripplecast.tables.grids import overflows
from ripplecast.tables.schema import COUNTERS, TIME
from ripplecast.tables.times import AmbiguousDates, parse_times, year_first

POST_URL = r"weibo\.(?:com|cn)/(?:\d+|[\w.\-]+)/(\d{15,17}|[0-9A-Za-z]{9})(?:[?#/]|\s*$)"
_DIGIT_VALUES = np.zeros(256, np.int64)
_DIGIT_VALUES[list((string.digits + string.ascii_letters).encode())] = np.arange(62)
_LINK = r"// ?@ ?([^\s:：@/]{1,30}) ?[:：]"
_FURNITURE = (
    r"^\s*(?:转发理由)?[:：]\s*",
    r"(?s)\s*原始用户[:：].*转发内容[:：].*$",  # weiboSpider appends the original
    r"(?:[\s?]{2,}[^?\s][^?]{0,40})?[\s?]*举报[\s?]*收藏[\s?]*操作[\s?]*$",
    r"\s*(?:(?:\.\.\.|…+) ?(?:全文|展开(?:全文)?c?)|展开(?:全文)?c|收起(?:全文)?d)[\s\u200b]*$",
)
_FURNITURE_WORDS = "^\\s*[:：]|转发理由|原始用户|操作|全文|展开|收起"
_NO_COMMENT = ("转发微博", "转发微博。", "轉發微博", "Repost")
_NO_TEXT = ("", "无", "Null", "NULL", "null")
_BLANKS = " \t\r\n\xa0\u200b\u3000\ufeff"
_DAY = timedelta(days=1)


def mids(ids: pl.Series) -> pl.Series:
    """Each id as a decimal mid, whether it was one or a base-62 bid."""

    def decoded(bids: pl.Series) -> pl.Series:
        signs = np.frombuffer(bids.str.pad_start(12, "0").str.join().item().encode(), np.uint8).reshape(-1, 3, 4)
        groups = _DIGIT_VALUES[signs] @ 62 ** np.arange(3, -1, -1)
        decimal = pl.Series(groups @ np.array([10**14, 10**7, 1])).cast(pl.String)
        return decimal.zip_with(pl.Series(groups.max(axis=1) < 10**7), bids)

    worded = ids.str.len_bytes().is_between(8, 10) & ids.cast(pl.UInt64, strict=False).is_null()
    return fields.where(ids, worded & ids.str.contains("^[0-9A-Za-z]+$") if worded.any() else worded, decoded)


def add_posts(
    reading: Reading,
    batch: Batch,
    origin: str = "crawled",
    platform: str | None = "weibo",
    /,
    **given: pl.Series,
) -> None:
    """Add posts from columns as the file wrote them: those of the plain table, `bid`, `url`, `name` and `is_repost`.

    Where `may_be_misdated` is true, the time in the id wins over one that differs by a time zone or so.
    A home-made table may come from another platform; then its ids and text are left alone.
    """
    if not batch.height:
        return
    blank = pl.Series(dtype=pl.String).clear(batch.height)
    zone = BEIJING if platform == "weibo" else "UTC"
    names = parse_strings(given.pop("name", blank)).str.strip_chars(_BLANKS)
    url, bid = parse_strings(given.pop("url", blank)), given.pop("bid", blank)
    may_be_misdated = given.pop("may_be_misdated", blank.is_not_null())
    posts = pl.DataFrame(
        {
            **given,
            "post_id": _post_ids(reading, given.get("post_id", blank), bid, url, platform),
            "author_id": fields.ids(reading, given.get("author_id", blank)),
            "text": _tidied(parse_strings(given.get("text", blank)), platform),
            "counted_at": rows.times(reading, given.get("counted_at", blank), zone),
            "name": names.set(names == "", None),
        }
    )
    said = given.get("created_at", blank)
    posts = posts.with_columns(
        created_at=_times(reading, said, posts, zone, platform, may_be_misdated),
        author_id=pl.coalesce("author_id", url.str.extract(r"weibo\.(?:com|cn)/(\d+)/"), "name"),
    )
    kept = _usable(reading, batch, posts, said)
    made = posts["post_id"].is_null() & kept
    if made.any():
        reading.count("posts given an id made from author, time and text", made)
        made_ids = fields.made_ids(*posts.filter(made).select("author_id", "created_at", "text"))
        posts = posts.with_columns(posts["post_id"].scatter(made.arg_true(), made_ids))
    posts = _with_links(reading, posts, platform)
    if not kept.all():
        posts, batch = posts.filter(kept), batch.filter(kept)
    if posts["name"].count():
        reading.add("names", posts.filter("is_repost").select("post_id", "name").drop_nulls(), rows.NAMES)
        rows.add_users(reading, user_id=posts["author_id"], name=posts["name"])
    rows.add_posts(
        reading, batch, platform, origin, **_with_lists(posts).with_columns(is_own=True).drop("name").to_dict()
    )


def _post_ids(reading: Reading, given: pl.Series, bid: pl.Series, url: pl.Series, platform: str | None) -> pl.Series:
    ids = fields.ids(reading, given)
    if platform != "weibo":
        return ids.fill_null(url.str.extract(r"/status(?:es)?/(\d+)"))
    # Excel keeps 15 digits, so a last 0 may stand for any digit. What doesn't look like a mid may be a row number.
    ids = mids(ids)
    doubtful = (ids.str.ends_with("0") | (ids.str.len_bytes() < 15)).fill_null(True).arg_true()
    other = mids(fields.spelled_ids(bid.gather(doubtful)).fill_null(url.gather(doubtful).str.extract(POST_URL)))
    other = other.set(other.cast(pl.UInt64, strict=False).is_null(), None)
    return ids.clone().scatter(doubtful, other.fill_null(ids.gather(doubtful)))


def _tidied(text: pl.Series, platform: str | None) -> pl.Series:
    def unfurnished(text: pl.Series) -> pl.Series:
        for pattern in _FURNITURE:
            text = text.str.replace(pattern, "")
        return text

    text = fields.without_html(text)
    if platform == "weibo":
        text = fields.where(text, text.str.contains(_FURNITURE_WORDS), unfurnished)
    text = text.str.strip_chars(_BLANKS)
    return text.set(text.is_in(_NO_TEXT), None)


def _times(
    reading: Reading, said: pl.Series, posts: pl.DataFrame, zone: str, platform: str | None, may_be_misdated: pl.Series
) -> pl.Series:
    """A full time in the file wins; then the time in the id; then what a known crawl time makes of a partial one."""
    zone = reading.zone(zone)
    in_id = posts.select(time_in_id(pl.col("post_id"), pl.lit(platform, pl.String))).to_series()
    try:
        full = parse_times(said, zone)
    except AmbiguousDates:
        if not in_id.count():
            raise
        readings = [parse_times(year_first(said.str.strip_chars(), order), zone) for order in (True, False)]
        full = max(readings, key=lambda times: ((times - in_id).abs() < _DAY).sum())
    lag = in_id - full
    only_a_day = (full.dt.convert_time_zone(zone).dt.time().cast(pl.Int64) == 0) & (lag.abs() < _DAY)
    other_zone = lag.abs().is_between(timedelta(minutes=25), _DAY) & may_be_misdated & (not reading.options.timezone)
    times = in_id.zip_with((only_a_day | other_zone).fill_null(False), full).fill_null(in_id)
    if times.null_count() > said.null_count():
        crawled = posts.select(pl.col("counted_at").fill_null(pl.lit(reading.options.counted_at, TIME))).to_series()
        times = times.fill_null(before_crawl(parse_strings(said), crawled, zone))
    return times


def _usable(reading: Reading, batch: Batch, posts: pl.DataFrame, said: pl.Series) -> pl.Series:
    """Leave out stray lines, and reject rows whose cells have slipped out of their columns."""
    has_id = posts["post_id"].str.contains(r"\d").fill_null(False)
    empty = posts["created_at"].is_null() & posts["text"].is_null() & ~has_id
    if isinstance(batch, Table) and batch.frame.width > 2:
        empty |= batch.frame.select(pl.sum_horizontal(pl.all().is_not_null()) <= 1).to_series()
    reading.count("stray rows skipped", empty)
    undated = posts["created_at"].is_null() & ~empty
    if undated.any():
        reading.count(
            "times left empty as they are partial or unreadable (see --counted-at)", undated & ~is_blank(said)
        )
    long = overflows(batch.frame) & ~empty if isinstance(batch, Table) else empty & False
    if not long.any():
        return ~empty
    unreadable = [parse_counts(posts[name]).is_null() for name in COUNTERS if name in posts and posts[name].count()]
    slipped = pl.select(
        pl.any_horizontal(
            ~parse_strings(said).str.contains(r"\d[-/:月分时秒.]|^\d{9}|刚").fill_null(False), *unreadable
        )
    )
    return ~empty & reading.reject(batch, {"its cells don't match the headings": long & slipped.to_series()})


def _with_links(reading: Reading, posts: pl.DataFrame, platform: str | None) -> pl.DataFrame:
    """Roots and parents as mids, and each repost's own words parted from its chain."""
    linked = posts["is_repost"].fill_null(False) if "is_repost" in posts else pl.repeat(False, posts.height, eager=True)
    for name in {"root_id", "parent_id"}.intersection(posts.columns):
        spelled = fields.spelled_ids(posts[name])
        spelled = spelled.set(spelled == "0", None)
        rounded = fields.are_rounded(spelled, reading.is_sheet)
        ids = mids(spelled) if platform == "weibo" else spelled
        if rounded.any():
            ids = fields.where(ids, rounded, partial(_recovered, known=posts["post_id"]))
            reading.count("links lost as a spreadsheet had rounded the id", rounded & ids.is_null())
        linked |= ids.ne_missing(posts["post_id"]) & spelled.is_not_null()
        posts = posts.with_columns(ids.alias(name))
    if platform != "weibo":
        return posts.with_columns(is_repost=linked)
    text = pl.col("text")
    chained = pl.when(text.str.contains("//", literal=True)).then(text)
    chain = chained.str.extract_all(_LINK).list.eval(pl.element().str.strip_chars("/@:： "))
    own = chained.str.replace(rf"(?s){_LINK}.*|//@[^:：]{{0,30}}$", "").str.strip_chars(_BLANKS)
    posts = posts.with_columns(chain=chain, text=pl.coalesce(own, text))
    has_chain = pl.col("chain").list.len().fill_null(0) > 0
    is_reply = pl.col("is_reply").fill_null(False) if "is_reply" in posts else pl.lit(False)
    return posts.with_columns(
        is_repost=(linked | has_chain | text.is_in(_NO_COMMENT).fill_null(False)) & ~is_reply,
        chain=pl.when(has_chain).then("chain"),
        text=pl.when(~text.is_in(["", *_NO_COMMENT])).then(text),
    )


def _recovered(lost: pl.Series, known: pl.Series) -> pl.Series:
    """The post that each rounded id stands for, where just one in the batch rounds to it."""
    numbers = known.cast(pl.Int64, strict=False).drop_nulls().unique().sort().to_numpy()
    centre = lost.str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0).to_numpy()
    shown = lost.str.replace(r"[eE].*", "").str.replace("[.,]", "").str.len_bytes().clip(6, 15).to_numpy()
    with np.errstate(all="ignore"):
        step = 10.0 ** (np.floor(np.log10(centre)) + 1 - shown)
        first, end = np.searchsorted(numbers, centre - step), np.searchsorted(numbers, centre + step)
    return pl.Series(numbers).cast(pl.String).gather(pl.Series(first).set(pl.Series(end - first != 1), None))


def _with_lists(posts: pl.DataFrame) -> pl.DataFrame:
    """A tool's lists of topics and names cover the whole chain, so they only count for posts that have none."""
    lists = []
    for name in {"hashtags", "mentions", "urls", "image_urls"}.intersection(posts.columns):
        items = pl.lit(parse_lists(posts[name]))
        if name == "hashtags":
            items = items.list.eval(pl.element().str.strip_chars("# ")).list.filter(
                ~pl.element().str.contains(r"\[(?:超话|地点)\]$")
            )
        own = pl.col("chain").is_null() if "chain" in posts and name != "image_urls" else pl.lit(True)
        lists.append(pl.when(own).then(items).alias(name))
    return posts.with_columns(lists)


def has_link(batch: Batch, heading: str) -> pl.Series:
    """Whether a column of links is filled; null if the file has no such column."""
    links = batch.text(heading).str.contains("//", literal=True).fill_null(False)
    return links if batch.has(heading) else links.clear(batch.height)
