"""Who wrote it: their profile, and how their earlier posts did."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.arrays import Array
from ripplecast.questions.popularity.examples import Examples
from ripplecast.times import DAY, seconds


def author(examples: Examples) -> dict[str, Array]:
    assert examples.history is not None
    profiles, record = examples.corpus.profiles(examples.posts["author_id"]), examples.history.records(examples)
    followers, following, listed, posts = (
        np.log1p(np.maximum(profiles[name].cast(pl.Float64).to_numpy(), 0))
        for name in ("followers", "following", "listed", "post_count")
    )
    time = np.where(np.isnan(examples.time), examples.history.now, examples.time)
    return {
        "audience.followers": followers,
        "audience.listed": listed,
        "audience.per_post": followers - posts,
        "account.following": following,
        "account.verified": profiles["verified"].cast(pl.Float64).to_numpy(),
        "account.age": np.log1p(np.maximum(time - seconds(profiles["created_at"]), 0) / DAY),
        "activity.post_count": posts,
        "activity.gap": np.log1p(np.maximum(record["gap"], 0)),
        "activity.posts": np.log1p(record["posts"]),
        "record.level": record["level"],
        "record.recent": record["recent"],
        "record.surprise": record["surprise"],
    }
