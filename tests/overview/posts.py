"""Small corpora written out by hand."""

from datetime import UTC, datetime, timedelta

import polars as pl

from ripplecast.corpus import Corpus
from ripplecast.tables.schema import POSTS, USERS

START = datetime(2024, 5, 6, tzinfo=UTC)


def post(post_id, author, seconds, **more):
    kind = "repost" if more.get("root_id") or more.get("parent_id") else "original"
    return {
        "post_id": post_id,
        "author_id": author,
        "created_at": START + timedelta(seconds=seconds),
        "kind": kind,
    } | more


def corpus_of(posts):
    """Each author's display name is their id in capitals."""
    frame = pl.DataFrame(posts, schema=POSTS)
    users = [{"user_id": user, "name": user.upper()} for user in frame["author_id"].drop_nulls().unique()]
    return Corpus.of(posts=frame, users=pl.DataFrame(users, schema=USERS))
