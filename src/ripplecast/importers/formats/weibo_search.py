"""dataabc/weibo-search: one CSV for each keyword."""

from __future__ import annotations

import polars as pl

from ripplecast.importers import fields, weibo
from ripplecast.importers.batches import Batch
from ripplecast.importers.formats.base import Format
from ripplecast.importers.reading import Reading
from ripplecast.tables.cells import parse_counts

_ICONS = r"O(网页链接)|(^|[^A-Za-z])L([^\sL]{1,30}的(?:微博|秒拍)视频)"  # the site's icon font shows as letters


def _read(batch: Batch, reading: Reading) -> None:
    reading.writes_originals = True
    text = batch.text("微博正文")
    weibo.add_posts(
        reading,
        batch,
        post_id=batch.get("id"),
        bid=batch.get("bid"),
        author_id=batch.get("user_id"),
        name=batch.get("用户昵称"),
        text=fields.where(text, text.str.contains("网页链接|视频"), lambda t: t.str.replace_all(_ICONS, "$1$2$3")),
        created_at=batch.get("发布时间"),
        root_id=batch.get("retweet_id"),
        hashtags=batch.get("话题"),
        mentions=batch.get("艾特用户"),
        image_urls=batch.get("微博图片url"),
        has_video=weibo.has_link(batch, "微博视频url"),
        reposts=batch.get("转发数"),
        replies=batch.get("评论数"),
        likes=_own_likes(batch, reading),
    )


def _own_likes(batch: Batch, reading: Reading) -> pl.Series:
    """Some versions copy the original's likes onto its reposts. Then the reposts' own are unknown."""
    likes, roots = batch.get("点赞数"), fields.spelled_ids(batch.get("retweet_id"))
    posts = pl.DataFrame({"id": fields.spelled_ids(batch.get("id")), "root": roots, "likes": parse_counts(likes)})
    originals = posts.filter(pl.col("likes") >= 5, pl.col("root").is_null()).select(root="id", theirs="likes")
    pairs = posts.join(originals.unique("root"), on="root")
    if 2 * (pairs["likes"] == pairs["theirs"]).sum() <= pairs.height:
        return likes
    reading.remark("its reposts carry their originals' likes, which were left empty")
    return likes.zip_with(roots.is_null(), likes.clear(len(likes)))


FORMAT = Format(
    "weibo-search",
    _read,
    lambda batch: batch.has("微博正文", "用户昵称", "发布时间") and (batch.has("bid") or batch.has("id", "retweet_id")),
)
