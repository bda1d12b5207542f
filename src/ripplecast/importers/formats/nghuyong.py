"""nghuyong/WeiboSpider: JSON Lines of posts, profiles and follows, told apart by their keys."""

from __future__ import annotations

import polars as pl

from ripplecast.importers import rows, weibo
from ripplecast.importers.batches import Batch
from ripplecast.importers.clocks import BEIJING
from ripplecast.importers.formats.base import Format, Unrelated
from ripplecast.importers.reading import Reading
from ripplecast.tables.cells import parse_truths


def _fits(batch: Batch) -> bool:
    if batch.has("comment_user") and not batch.has("mblogid"):
        raise Unrelated("it holds comments, which don't name their post")
    return any(map(batch.has, ("mblogid", "fan_info", "follower_info"))) or (
        "_id" in batch.names and batch.has("nick_name") and not batch.has("content")
    )


def _read(batch: Batch, reading: Reading) -> None:
    posts = batch.filter(batch.get("mblogid", "content").is_not_null() & batch.get("comment_user._id").is_null())
    weibo.add_posts(
        reading,
        posts,
        post_id=posts.get("_id"),
        bid=posts.get("mblogid"),
        url=posts.get("url"),
        author_id=posts.get("user._id", "user_id"),
        name=posts.get("user.nick_name"),
        text=posts.get("content"),
        created_at=posts.get("created_at"),
        root_id=posts.get("retweet_id"),
        is_repost=parse_truths(posts.get("is_retweet")),
        image_urls=posts.get("pic_urls"),
        has_video=weibo.has_link(posts, "video"),
        reposts=posts.get("reposts_count"),
        replies=posts.get("comments_count"),
        likes=posts.get("attitudes_count"),
        views=posts.get("reads_count"),
        counted_at=posts.get("crawl_time"),
    )
    _add_users(posts.at("user"), posts.get("crawl_time"), reading)
    crawled = batch.get("crawl_time")
    if batch.has("nick_name"):
        _add_users(batch, crawled, reading)
    if batch.has("fan_info"):  # here `follower_id` is the account that is followed
        rows.add_follows(reading, batch.get("fan_info._id"), batch.get("follower_id"))
        _add_users(batch.at("fan_info"), crawled, reading)
    if batch.has("follower_info"):
        rows.add_follows(reading, batch.get("fan_id"), batch.get("follower_info._id"))
        _add_users(batch.at("follower_info"), crawled, reading)


def _add_users(users: Batch, crawled: pl.Series, reading: Reading) -> None:
    rows.add_users(
        reading,
        BEIJING,
        user_id=users.get("_id"),
        name=users.get("nick_name"),
        description=users.get("description"),
        location=users.get("location"),
        followers=users.get("followers_count"),
        following=users.get("friends_count"),
        post_count=users.get("statuses_count"),
        verified=users.get("verified"),
        created_at=users.get("created_at"),
        observed_at=crawled,
    )


FORMAT = Format("WeiboSpider (nghuyong)", _read, _fits)
