"""What the store says of each hashtag: when it was last used, and how its latest posts did."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from ripplecast.arrays import Ints, flat, offsets
from ripplecast.corpus import Corpus
from ripplecast.corpus.view import derived
from ripplecast.ids import UNKNOWN, Ids
from ripplecast.questions.hashtags.posts import folded, tagged_rows
from ripplecast.tables.schema import TIME
from ripplecast.text.words import HAN

RECENT = 20  # latest posts of a hashtag, whose counters are reported
_PLATFORM_POSTS = 200  # latest tagged posts, whose platform is the store's
HISTORY = pl.Schema(
    {
        "uses": pl.Int64(),
        "last_used": TIME,
        "recent_posts": pl.Int64(),
        "median_reposts": pl.Float64(),
        "median_likes": pl.Float64(),
    }
)


@dataclass(frozen=True)
class _Uses:
    tags: Ids
    starts: Ints
    posts: Ints  # of each hashtag in turn, oldest first

    def of(self, number: int) -> Ints:
        posts = self.posts[:0] if number == UNKNOWN else self.posts[slice(*self.starts[number : number + 2])]
        return posts[np.diff(posts, prepend=UNKNOWN) > 0]  # a post may spell one hashtag in two ways


@derived
def _uses(corpus: Corpus) -> _Uses:
    rows = tagged_rows(corpus)
    lists = corpus.take(rows, "hashtags").to_series()
    spelt = flat(lists)
    spellings = Ids.of(spelt)
    keys = spellings.values.to_frame().select(folded(pl.first())).to_series()
    tags = Ids.of(keys)
    numbers = np.append(tags.index(keys), len(tags))[spellings.index(spelt)]  # a null goes last
    posts = np.repeat(rows, lists.list.len().to_numpy())[np.argsort(numbers, kind="stable")]
    return _Uses(tags, offsets(np.bincount(numbers)), posts)


def history(corpus: Corpus, hashtags: pl.Series) -> pl.DataFrame:
    """`HISTORY` for a few hashtags. The medians are over the `recent_posts`, where those have counters."""
    uses, rows, described = _uses(corpus), [], corpus.posts("created_at", "reposts", "likes")
    for number in uses.tags.index(hashtags.to_frame().select(folded(pl.first())).to_series()):
        posts = uses.of(number)
        times, reposts, likes = described[posts[-RECENT:]]
        last = times[-1] if len(posts) and corpus.has_calendar else None
        rows.append((len(posts), last, len(times), reposts.median(), likes.median()))
    return pl.DataFrame(rows, HISTORY, orient="row")


@derived
def usual_platform(corpus: Corpus) -> str | None:
    platforms = corpus.take(tagged_rows(corpus)[-_PLATFORM_POSTS:], "platform").to_series().drop_nulls()
    return platforms.mode().sort().first()  # type: ignore[return-value]


def written(hashtag: pl.Expr, platform: str | None, draft: str) -> pl.Expr:
    """`#话题#` on Weibo and, where the platform is unknown, for Chinese; else `#tag`."""
    chinese = pl.lit(draft).str.contains(HAN) | hashtag.str.contains(HAN)
    paired = pl.lit(platform == "weibo") if platform else chinese
    return pl.when(paired).then("#" + hashtag + "#").otherwise("#" + hashtag.str.replace_all(r"\s", ""))
