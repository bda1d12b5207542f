"""The columns of the plain tables."""

from __future__ import annotations

import polars as pl

TIME = pl.Datetime("us", "UTC")
STRINGS = pl.List(pl.String)
COUNTERS = ("reposts", "replies", "likes", "views")
KINDS = ("original", "quote", "reply", "repost")  # where two apply, the later one counts
ORIGINS = ("stub", "embedded", "crawled")  # only named by a repost; carried inside another post; collected itself

POSTS = pl.Schema(
    {
        "post_id": pl.String(),
        "author_id": pl.String(),
        "created_at": TIME,
        "text": pl.String(),
        "kind": pl.String(),
        "parent_id": pl.String(),
        "root_id": pl.String(),
        **dict.fromkeys(("hashtags", "mentions", "urls", "images", "image_urls"), STRINGS),
        "has_video": pl.Boolean(),
        "lang": pl.String(),
        "platform": pl.String(),
        **dict.fromkeys(COUNTERS, pl.Int64()),
        "counted_at": TIME,
        "counted_at_estimated": pl.Boolean(),  # true where `counted_at` is only a lower bound
        "origin": pl.String(),
        "chain": STRINGS,  # the display names in a Weibo `//@` chain, nearest first
        "no_calendar": pl.Boolean(),  # true where only times within one cascade are real
    }
)
USERS = pl.Schema(
    {
        **dict.fromkeys(("user_id", "name", "description", "location"), pl.String()),
        **dict.fromkeys(("followers", "following", "post_count", "listed"), pl.Int64()),
        "verified": pl.Boolean(),
        "created_at": TIME,
        "observed_at": TIME,
    }
)
FOLLOWS = pl.Schema({"follower_id": pl.String(), "followee_id": pl.String()})
PLAIN_TABLES = {"posts": POSTS, "users": USERS, "follows": FOLLOWS}

QUERIES = pl.Schema({"id": pl.String(), "text": pl.String(), "at": TIME})
JUDGMENTS = pl.Schema({"id": pl.String(), "post_id": pl.String(), "grade": pl.Int64()})
READINGS = pl.Schema(
    {
        "post_id": pl.String(),
        "counted_at": TIME,  # null where unknown or only estimated: such a reading never forms a curve
        "source": pl.String(),  # the digest of the file that an undated reading came from
        **dict.fromkeys(COUNTERS, pl.Int64()),
    }
)

WEIBO_CAP = 1_000_000


def at_cap(counter: str) -> pl.Expr:
    """Whether a counter sits at the platform's cap, and so means "at least". Needs the `platform` column."""
    capped = (pl.col("platform") == "weibo") & (pl.col(counter) == WEIBO_CAP) & (counter in ("reposts", "replies"))
    return capped.fill_null(False)
