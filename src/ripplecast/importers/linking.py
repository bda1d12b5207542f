"""What needs a whole file: the roots and parents of reposts, stubs for missing originals, and the counters' date."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
import polars as pl

from ripplecast.importers.clocks import time_in_id
from ripplecast.importers.reading import Reading
from ripplecast.tables.schema import COUNTERS, TIME

_BUCKET_ROWS = 1_500_000  # of reposts whose chains are matched at once
_IS_REPOST = pl.col("kind") == "repost"
_IS_COUNTED = pl.any_horizontal(pl.col(*COUNTERS).is_not_null())
_IS_ROOTLESS = _IS_REPOST & pl.col("root_id").is_null() & pl.col("parent_id").is_not_null()
_IS_CHAINED = _IS_REPOST & pl.col("parent_id").is_null() & pl.col("chain").is_not_null()


def finish_posts(reading: Reading) -> list[Path]:
    """The parts of a tool's posts, linked into trees and dated."""
    spool = reading.spools["posts"]
    posts = spool.scan()
    newest, undated, rootless, chained = (
        posts.select(
            pl.col("created_at").max(),
            undated=(_IS_COUNTED & pl.col("counted_at").is_null()).any(),
            rootless=_IS_ROOTLESS.any(),
            chained=_IS_CHAINED.any(),
        )
        .collect()
        .row(0)
    )
    links = {"root_id": _roots(posts)} if rootless else {}
    if chained and "names" in reading.spools:
        links["parent_id"] = _parents(_linked(posts, links), reading.spools["names"].scan(), spool.height)
    stubs = _stubs(_linked(posts, links))
    reading.count("missing originals kept as stubs", stubs.height)
    spool.add(stubs)

    given = reading.options.counted_at
    if undated and newest and not given:
        reading.remark("it doesn't say when its counters were read, so its newest post stands in; see --counted-at")
    unknown = _IS_COUNTED & pl.col("counted_at").is_null()
    dated = {
        "counted_at": pl.when(_IS_COUNTED).then(pl.col("counted_at").fill_null(pl.lit(given or newest, TIME))),
        "counted_at_estimated": pl.when(unknown & pl.lit(bool(newest and not given))).then(True),
    }
    carried = ~_IS_REPOST & (pl.col("origin") == "crawled") & (pl.col("post_id") == pl.col("root_id").shift(-1))
    origin = pl.when(carried & reading.writes_originals).then(pl.lit("embedded")).otherwise("origin")
    return spool.finish(lambda part: _linked(part.lazy(), links).with_columns(**dated, origin=origin).collect())


def _linked(posts: pl.LazyFrame, links: dict[str, pl.DataFrame]) -> pl.LazyFrame:
    for name, found in links.items():
        posts = posts.join(found.lazy(), on="post_id", how="left", maintain_order="left")
        posts = posts.with_columns(pl.col(name).fill_null(pl.col("found"))).drop("found")
    return posts


def _roots(posts: pl.LazyFrame) -> pl.DataFrame:
    """Follow parents upward. Where the top is not in the file, it is taken for the root; a loop gives none."""
    steps = posts.filter(_IS_REPOST).select("post_id", up=pl.coalesce("root_id", "parent_id"))
    nodes = steps.unique("post_id", keep="last").collect().with_row_index("row")
    above = nodes.join(nodes.select(up="post_id", to="row"), on="up", how="left", maintain_order="left")["to"]
    top = above.fill_null(nodes["row"]).to_numpy()
    for _ in range(math.ceil(math.log2(nodes.height + 1))):  # each turn doubles the distance climbed
        top, before = top[top], top
        if np.array_equal(top, before):
            break
    found = nodes.select("post_id", found=nodes["up"].gather(top))
    return found.filter(above.gather(top).is_null()).drop_nulls()


def _parents(posts: pl.LazyFrame, names: pl.LazyFrame, height: int) -> pl.DataFrame:
    """The latest earlier repost of the same root by the first person in each chain."""
    buckets = math.ceil(height / _BUCKET_ROWS)
    wanted = pl.when(pl.col("parent_id").is_null()).then(pl.col("chain").list.first())
    # Ids and names are matched by 64-bit hashes, which join several times faster than strings.
    names = names.select(post=pl.col("post_id").hash(), name=pl.col("name").hash())
    found = []
    for bucket in range(buckets):
        reposts = posts.filter(_IS_REPOST, pl.col("root_id").hash() % buckets == bucket)
        reposts = reposts.drop_nulls(["root_id", "created_at"]).select(
            "post_id",
            "created_at",
            post=pl.col("post_id").hash(),
            root=pl.col("root_id").hash(),
            wanted=pl.when(wanted.is_not_null()).then(wanted.hash()),
        )
        # Times are often whole minutes, so ids, which rise with time, break the ties.
        ranked = reposts.unique("post").sort("created_at", "post_id").with_row_index("rank").collect()
        needed = names.filter(pl.col("post").is_in(ranked["post"].implode())).unique("post", keep="last")
        earlier = ranked.lazy().join(needed, on="post", maintain_order="left")
        earlier = earlier.select("rank", key=pl.struct("root", "name").hash(), found="post_id")
        seekers = ranked.drop_nulls("wanted").select("post_id", "rank", key=pl.struct("root", name="wanted").hash())
        sought = earlier.filter(pl.col("key").is_in(seekers["key"].implode())).collect()
        matched = seekers.join_asof(sought, on="rank", by="key", allow_exact_matches=False, check_sortedness=False)
        found.append(matched.select("post_id", "found").drop_nulls())
    return pl.concat(found).unique("post_id")


def _stubs(posts: pl.LazyFrame) -> pl.DataFrame:
    roots = posts.filter(_IS_REPOST).select("platform", post_id="root_id").drop_nulls("post_id")
    named = roots.unique("post_id").collect()
    held = posts.select("post_id").join(named.lazy(), on="post_id", how="semi").unique().collect()
    stubs = named.join(held, on="post_id", how="anti").sort("post_id")
    return stubs.with_columns(
        created_at=time_in_id(pl.col("post_id"), pl.col("platform")), kind=pl.lit("original"), origin=pl.lit("stub")
    )
