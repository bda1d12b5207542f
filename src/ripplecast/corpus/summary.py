"""What a corpus holds: its counts, its volume over time, and its leading posts and hashtags."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl

from ripplecast.arrays import Ints
from ripplecast.corpus.cascades import cascades
from ripplecast.corpus.coverage import coverage
from ripplecast.corpus.keeping import kept
from ripplecast.corpus.trees import WHOLE_SHARE
from ripplecast.corpus.view import Corpus, derived
from ripplecast.errors import InputError
from ripplecast.ids import UNKNOWN
from ripplecast.tables.schema import COUNTERS, KINDS, TIME, at_cap
from ripplecast.times import DAY, HOUR, MINUTE, WEEK, moment, spell

MOST_PERIODS = 100_000
_PERIODS = (MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, DAY, WEEK, 4 * WEEK, 52 * WEEK)
_PERIODS_SHOWN = 750
_MONDAY = 4 * DAY  # the first of Unix time


@derived
@kept
def contents(corpus: Corpus) -> dict[str, Any]:
    posts = corpus.posts("kind", "origin", "author_id", "created_at", "no_calendar", "platform", *COUNTERS)
    on_calendar = pl.col("created_at").filter(~pl.col("no_calendar").fill_null(False))
    counts = posts.select(
        kinds=pl.struct((pl.col("kind") == kind).sum().alias(kind) for kind in KINDS),
        authors=pl.col("author_id").drop_nulls().n_unique(),
        first_post=on_calendar.min(),
        last_post=on_calendar.max(),
        undated=pl.col("created_at").null_count(),
        no_calendar=pl.col("no_calendar").sum(),
        stubs=(pl.col("origin") == "stub").sum(),
        platforms=pl.col("platform").drop_nulls().unique().sort().implode(),
        counters=pl.struct(
            *(pl.col(name).count() for name in COUNTERS), at_cap=pl.any_horizontal(map(at_cap, COUNTERS)).sum()
        ),
    ).row(0, named=True)
    counts["counters"]["read_again"] = (corpus.readings["post_id"].unique_counts() > 1).sum()
    lists = corpus.posts("hashtags", "images", "image_urls").select((pl.all().list.len() > 0).sum()).row(0)
    return {
        "posts": len(corpus),
        "users": corpus.users.height,
        "follows": corpus.follows.height,
        **counts,
        "with_text": corpus.posts("text").to_series().count(),
        **dict(zip(("with_hashtags", "with_pictures", "with_picture_links"), lists, strict=True)),
        "cascades": _cascade_counts(corpus),
    }


def _cascade_counts(corpus: Corpus) -> dict[str, Any]:
    found = cascades(corpus)
    reposted = np.flatnonzero(found.sizes)
    sizes, rows = found.sizes[reposted], found.post[found.heads[reposted]]
    originals = corpus.take(rows, "reposts", "origin")
    return {
        "count": len(reposted),
        "reposts": int(sizes.sum()),
        "largest": int(sizes.max(initial=0)),
        "largest_id": found.ids.values[int(reposted[sizes.argmax()])] if len(reposted) else None,
        "fragments": int((sizes < WHOLE_SHARE * originals["reposts"].fill_null(0).to_numpy()).sum()),
        "without_original": int(((rows == UNKNOWN) | originals["origin"].eq_missing("stub").to_numpy()).sum()),
    }


def crawl(corpus: Corpus) -> dict[str, Any]:
    """The coverage, as plain values."""
    covered = coverage(corpus)
    cap, dated = covered.cap, np.isfinite(covered.start)
    return {
        "start": moment(covered.start) if dated else None,
        "end": moment(covered.end) if dated else None,
        "utc_offset": covered.zone,
        "blind_hours_utc": list(covered.blind_hours),
        "covered_hours": covered.covered_hours() if covered.blind_hours else None,
        "gaps": [{"start": moment(start), "end": moment(end)} for start, end in covered.unexplained_gaps()],
        "cap": {"posts": cap.posts, "seconds": cap.seconds, "periods": len(cap.starts)} if cap else None,
        "carried": covered.carried,
        "notes": covered.notes(),
    }


def volume(corpus: Corpus, every: float | None) -> pl.DataFrame:
    """The posts crawled in each period of `every` seconds. Periods start on the hour, at midnight or on a Monday."""
    covered = coverage(corpus)
    posts = corpus.posts("origin", "no_calendar", "kind")
    own = posts.select((pl.col("origin").fill_null("crawled") == "crawled") & ~pl.col("no_calendar").fill_null(False))
    rows = np.flatnonzero(own.to_series().to_numpy() & (corpus.times >= covered.start))
    times = corpus.times[rows]
    span = float(np.ptp(times)) if len(times) else 0
    if every is None:
        shortest = max(span / _PERIODS_SHOWN, covered.cap.seconds if covered.cap else 0)
        every = next((length for length in _PERIODS if length >= shortest), _PERIODS[-1])
    if every < 1 or span / every > MOST_PERIODS:
        raise InputError(f"That makes too many periods. Give `every` as at least {spell(span // MOST_PERIODS + 1)}.")
    origin = _MONDAY - covered.zone * HOUR
    period = ((times - origin) // every).astype(np.int64)
    first = period[0] if len(period) else 0
    counts = np.bincount(period - first)
    starts = origin + (first + np.arange(len(counts))) * float(every)
    kinds = posts["kind"].gather(rows)
    table = pl.DataFrame(
        {
            "start": pl.Series((starts * 1e6).astype(np.int64)).cast(TIME),
            "end": pl.Series(((starts + every) * 1e6).astype(np.int64)).cast(TIME),
            "posts": counts,
            **{
                f"{kind}s": np.bincount(period[kinds.eq_missing(kind).to_numpy()] - first, minlength=len(counts))
                for kind in ("original", "repost")
            },
            "crawled": covered.share(starts, starts + every),
            "capped": covered.capped(starts, starts + every),
        }
    )
    seen = ((pl.col("crawled") > 0) & ~pl.col("capped")) | (pl.col("posts") > 0)
    return table.with_columns(pl.when(seen).then(pl.col("posts", "originals", "reposts")))


def top_posts(corpus: Corpus, top: int) -> pl.DataFrame:
    """The most reposted posts, by the counter or by the reposts held, whichever is more."""
    rows = _by_reposts(corpus)[:top]
    posts = corpus.take(rows, "post_id", "author_id", "created_at", "text", *COUNTERS, "origin", "platform")
    posts.insert_column(2, corpus.profiles(posts["author_id"])["name"])
    return posts.with_columns(held=_held(corpus)[rows], at_cap=at_cap("reposts")).drop("platform")


@derived
def _held(corpus: Corpus) -> Ints:
    found = cascades(corpus)
    held = np.zeros(len(corpus) + 1, np.int64)  # absent originals land in the last place
    held[found.post[found.heads]] = found.sizes
    return held[:-1]


@derived
def _by_reposts(corpus: Corpus) -> Ints:
    posts = corpus.posts("kind", "reposts", "likes").with_columns(held=_held(corpus)).with_row_index()
    posts = posts.filter(pl.col("kind").ne_missing("repost"))
    ranked = posts.sort(pl.max_horizontal("reposts", "held"), "likes", "index", descending=True, nulls_last=True)
    return ranked["index"].to_numpy()


@derived
def hashtag_counts(corpus: Corpus) -> pl.DataFrame:
    """Every hashtag in its usual spelling, the most used first. Letter case does not tell hashtags apart."""
    posts = corpus.posts("hashtags", "author_id", "created_at", "reposts").with_row_index().lazy()
    uses = posts.filter(pl.col("hashtags").list.len() > 0).explode("hashtags").drop_nulls("hashtags")
    uses = uses.with_columns(key=pl.col("hashtags").str.to_lowercase()).unique(["index", "key"], keep="first")
    spellings = uses.group_by("key", "hashtags").len().sort("len", "hashtags", descending=True)
    counts = uses.group_by("key").agg(
        posts=pl.len().cast(pl.Int64),
        authors=pl.col("author_id").drop_nulls().n_unique().cast(pl.Int64),
        reposts=pl.when(pl.col("reposts").count() > 0).then(pl.col("reposts").sum()),
        first_used=pl.col("created_at").min(),
        last_used=pl.col("created_at").max(),
    )
    usual = spellings.unique("key", keep="first").select("key", hashtag="hashtags")
    return (
        usual.join(counts, on="key")
        .sort("posts", "authors", "key", descending=[True, True, False])
        .drop("key")
        .collect()
    )
