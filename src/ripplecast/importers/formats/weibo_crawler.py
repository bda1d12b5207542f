"""dataabc/weibo-crawler: one CSV or JSON file for each account, and users.csv."""

from __future__ import annotations

import re

import polars as pl

from ripplecast.importers import fields, rows, weibo
from ripplecast.importers.batches import Batch, Table
from ripplecast.importers.clocks import BEIJING
from ripplecast.importers.formats.base import Format
from ripplecast.importers.reading import Reading
from ripplecast.tables.cells import parse_truths

_DATE = r"^\s*(?:\d{4}[-/]\d|\d{1,2}[-/.月]\d)"
# A column that is easy to tell, and how far before it some versions slip in cells that have no heading.
_ANCHORS = (("日期", _DATE, 1), ("是否原创", r"(?i)^\s*(?:true|false)\s*$", 0), ("源微博日期", _DATE, 1))
_MAX_SLIP = 3


def account_of_file(batch: Batch, reading: Reading) -> dict[str, pl.Series]:
    """The author is only in the path: `<display name>/<user id>.csv`."""
    place = reading.entry.place if reading.entry else None
    number = re.match(r"\d{5,12}(?!\d)", place.name) if place else None
    if not place or not number:
        reading.remark("its author is unknown, as the file is no longer named after the account's number")
        return {}
    in_crawlers_folder = place.parent.parent.name.lower().startswith("weibo") and not place.parent.name.isdigit()
    known = {"author_id": number[0]} | ({"name": place.parent.name} if in_crawlers_folder else {})
    return {name: pl.repeat(value, batch.height, eager=True) for name, value in known.items()}


def _realigned(frame: pl.DataFrame) -> pl.DataFrame:
    for anchor, pattern, lead in _ANCHORS:
        if frame.schema.get(anchor) != pl.String or frame[anchor].str.contains(pattern).all(ignore_nulls=False):
            continue
        place = frame.get_column_index(anchor)
        moved = frame.columns[max(place - lead, 0) :]
        for slip, there in enumerate(frame.columns[place + 1 : place + 1 + _MAX_SLIP], start=1):
            fits = pl.col(anchor, there).cast(pl.String).str.contains(pattern).fill_null(False)
            here, later = frame.select(fits)
            if (slipped := ~here & later).any():
                sources = [*map(pl.col, moved[slip:]), *[pl.lit(None)] * slip]
                frame = frame.with_columns(
                    pl.when(slipped).then(source).otherwise(name).alias(name)
                    for name, source in zip(moved, sources, strict=True)
                )
    return frame


def _from_table(batch: Batch, prefix: str = "") -> dict[str, pl.Series]:
    headings = {
        "post_id": "id",
        "bid": "bid",
        "text": "正文",
        "hashtags": "话题",
        "mentions": "@用户",
        "image_urls": "原始图片url",
        "reposts": "转发数",
        "replies": "评论数",
        "likes": "点赞数",
    }
    return {name: batch.get(prefix + heading) for name, heading in headings.items()} | {
        "created_at": batch.get(f"{prefix}完整日期", f"{prefix}日期"),
        "has_video": weibo.has_link(batch, f"{prefix}视频url"),
    }


def _read_table(batch: Batch, reading: Reading) -> None:
    batch = Table(_realigned(batch.table()))
    own = _from_table(batch) | account_of_file(batch, reading)
    roots = batch.text("源微博bid", "源微博id")  # a bid survives Excel
    weibo.add_posts(reading, batch, root_id=roots, is_repost=~parse_truths(batch.get("是否原创")), **own)
    originals = batch.filter(fields.spelled_ids(batch.get("源微博id")).is_not_null())
    author = {"author_id": originals.get("源用户id"), "name": originals.get("源用户昵称")}
    weibo.add_posts(reading, originals, "embedded", **author, **_from_table(originals, "源微博"))


def _from_json(posts: Batch) -> dict[str, pl.Series]:
    return {
        "post_id": posts.get("id"),
        "bid": posts.get("bid"),
        "author_id": posts.get("user_id"),
        "name": posts.get("screen_name"),
        "text": posts.get("text"),
        "created_at": posts.get("full_created_at", "created_at"),
        "hashtags": posts.get("topics"),
        "mentions": posts.get("at_users"),
        "image_urls": posts.get("pics"),
        "has_video": weibo.has_link(posts, "video_url"),
        "reposts": posts.get("reposts_count"),
        "replies": posts.get("comments_count"),
        "likes": posts.get("attitudes_count"),
    }


def _read_json(batch: Batch, reading: Reading) -> None:
    posts = batch.each("weibo")
    own = _from_json(posts)
    own["author_id"] = posts.text("user_id").fill_null(posts.inherit(batch.text("user.id")))
    weibo.add_posts(reading, posts, root_id=posts.get("retweet.id"), **own)
    originals = posts.each("retweet")
    weibo.add_posts(reading, originals, "embedded", **_from_json(originals))
    read_users(batch.at("user"), reading)


def read_users(users: Batch, reading: Reading) -> None:
    """Profiles as both of dataabc's crawlers write them, in JSON or in users.csv."""
    rows.add_users(
        reading,
        BEIJING,
        user_id=users.get("用户id", "id"),
        name=users.get("昵称", "screen_name", "nickname"),
        description=users.get("简介", "description"),
        location=users.get("所在地", "location"),
        followers=users.get("粉丝数", "followers_count", "followers"),
        following=users.get("关注数", "follow_count", "following"),
        post_count=users.get("微博数", "statuses_count", "weibo_num"),
        verified=users.get("是否认证", "verified"),
        created_at=users.get("注册时间", "registration_time"),
    )


FORMATS = (
    Format("weibo-crawler", _read_table, lambda batch: batch.has("id", "正文", "日期", "工具")),
    Format(
        "weibo-crawler",
        _read_json,
        lambda batch: (
            batch.has("user", "weibo")
            and not batch.at("user").has("nickname")
            and not batch.each("weibo").has("publish_time")
        ),
    ),
    Format(
        "weibo-crawler users",
        read_users,
        lambda batch: (
            batch.has("用户id", "昵称", "微博数", "粉丝数") and not batch.has("微博正文") and not batch.has("正文")
        ),
    ),
)
