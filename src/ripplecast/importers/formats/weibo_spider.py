"""dataabc/weiboSpider: one CSV or JSON file for each account. Its reposts don't name their originals."""

from __future__ import annotations

import polars as pl

from ripplecast.importers import weibo
from ripplecast.importers.batches import Batch
from ripplecast.importers.formats.base import Format
from ripplecast.importers.formats.weibo_crawler import account_of_file, read_users
from ripplecast.importers.reading import Reading
from ripplecast.tables.cells import parse_truths


def _add(posts: Batch, reading: Reading, **author: pl.Series) -> None:
    weibo.add_posts(
        reading,
        posts,
        may_be_misdated=pl.repeat(True, posts.height, eager=True),  # recent times come from the collector's clock
        post_id=posts.get("微博id", "id"),
        text=posts.get("微博正文", "content"),
        created_at=posts.get("发布时间", "publish_time"),
        is_repost=~parse_truths(posts.get("是否为原创微博", "original")),
        image_urls=posts.get("原始图片url", "original_pictures"),
        has_video=weibo.has_link(posts, "微博视频url" if posts.has("微博视频url") else "video_url"),
        reposts=posts.get("转发数", "retweet_num"),
        replies=posts.get("评论数", "comment_num"),
        likes=posts.get("点赞数", "up_num"),
        **author,
    )


def _read_table(batch: Batch, reading: Reading) -> None:
    author = {"author_id": batch.get("用户id", "user_id")} if batch.get("用户id", "user_id").count() else None
    _add(batch, reading, **author or account_of_file(batch, reading))


def _read_json(batch: Batch, reading: Reading) -> None:
    posts = batch.each("weibo")
    _add(posts, reading, author_id=posts.inherit(batch.get("user.id")), name=posts.inherit(batch.get("user.nickname")))
    read_users(batch.at("user"), reading)


FORMATS = (
    Format(
        "weiboSpider",
        _read_table,
        lambda batch: batch.has("微博id", "微博正文", "发布工具") and not batch.has("用户昵称"),
    ),
    Format("weiboSpider", _read_json, lambda batch: batch.has("user", "weibo")),
)
