"""Who reposted whom in one cascade, with the posts that the store lacks but other posts name."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.arrays import Ints
from ripplecast.corpus.cascades import cascades
from ripplecast.corpus.view import Corpus
from ripplecast.ids import UNKNOWN

_COLUMNS = ("post_id", "author_id", "created_at", "text", "parent_id", "chain", "origin", "reposts", "platform")


def lineage(corpus: Corpus, post: str) -> pl.DataFrame:
    """The cascade that holds a post: its original first, then the reposts held, then the inferred ones.

    `parent` is a row of this frame. `role` is `original`, `stub` (a missing original), `repost` or `inferred`.
    """
    root_id, rows, parents = _members(corpus, post)
    held = corpus.take(rows, *_COLUMNS, "no_calendar").with_row_index("node").cast({"node": pl.Int64})
    is_root = pl.col("node") == 0
    is_stub = pl.lit(bool(rows[0] == UNKNOWN)) | pl.col("origin").eq_missing("stub")
    held = held.with_columns(
        post_id=pl.when(is_root).then(pl.lit(root_id, pl.String)).otherwise("post_id"),
        name=corpus.profiles(held["author_id"])["name"],
        parent=pl.Series(parents, dtype=pl.Int64),
        role=pl.when(~is_root).then(pl.lit("repost")).when(is_stub).then(pl.lit("stub")).otherwise(pl.lit("original")),
    )
    return _with_missing_parents(corpus, _with_chains(corpus, held)).drop("chain")


def _members(corpus: Corpus, post: str) -> tuple[str | None, Ints, Ints]:
    """The original's id, the cascade's rows in the corpus, and each one's parent among them."""
    found = cascades(corpus)
    number = int(found.ids.index(pl.Series([str(post).strip()]))[0])
    if number == UNKNOWN:
        row = corpus.find_post(post)
        number = int(found.of_post[row])
    if number == UNKNOWN:  # a reply or quote that nobody reposted, or a repost of an original that is not named
        post_id, kind = corpus.take(np.array([row]), "post_id", "kind").row(0)
        rows = np.array([UNKNOWN, row] if kind == "repost" else [row])
        return None if kind == "repost" else post_id, rows, np.zeros_like(rows)
    first, end = found.indptr[number : number + 2]
    return found.ids.values[number], found.post[first:end], found.parent[first:end] - first


def _with_chains(corpus: Corpus, held: pl.DataFrame) -> pl.DataFrame:
    """Follow `//@` chains. A name with no earlier repost becomes one inferred node, placed by its first mention."""
    links = _chain_links(held)
    if links.is_empty():
        return held
    absent = links.filter(pl.col("match").is_null()).sort("turn", "place", descending=[False, True])
    absent = absent.unique("name", keep="first", maintain_order=True).select("name", "turn", "place")
    absent = absent.with_row_index("inferred", held.height).cast({"inferred": pl.Int64})
    links = links.join(absent.select("name", "inferred"), on="name", how="left")
    links = links.select("node", "turn", "place", target=pl.coalesce("match", "inferred"))
    nearest = links.filter(place=0).select("node", "target")
    held = held.join(nearest, on="node", how="left", maintain_order="left")
    above = links.select("turn", place=pl.col("place") - 1, parent="target")
    inferred = absent.join(above, on=["turn", "place"], how="left", maintain_order="left")
    namesakes = corpus.users.filter(pl.col("name").is_in(absent["name"].implode())).unique("name", keep="none")
    inferred = inferred.join(namesakes.select("name", "user_id"), on="name", how="left", maintain_order="left")
    inferred = inferred.select(
        "name", node="inferred", author_id="user_id", parent=pl.col("parent").fill_null(0), role=pl.lit("inferred")
    )
    held = held.with_columns(parent=pl.coalesce("target", "parent")).drop("target")
    return pl.concat([held, inferred], how="diagonal")


def _chain_links(held: pl.DataFrame) -> pl.DataFrame:
    """A row for each name in a chain, up to the first that has a `match`: an earlier repost by that name."""
    # Times are often rounded to the minute. Within one, a parent has the shorter chain.
    turns = held.sort(pl.col("node") > 0, "created_at", pl.col("chain").list.len().fill_null(0), "node")
    turns = turns.with_row_index("turn").with_columns(stated=held["name"].gather(turns["parent"]))
    names_ancestor = pl.col("chain").list.contains(pl.col("stated")) & (
        pl.col("chain").list.first() != pl.col("stated")
    )
    chained = turns.filter(pl.col("node") > 0, pl.col("chain").list.len() > 0, (pl.col("parent") == 0) | names_ancestor)
    links = chained.select(
        "node", "turn", name="chain", length=pl.col("chain").list.len(), place=pl.int_ranges(pl.col("chain").list.len())
    ).explode("name", "place")
    rest = (pl.col("length") - 1 - pl.col("place")).cast(pl.Int64)
    links = links.with_columns(rest=rest, beyond=pl.when(rest > 0).then(pl.col("name").shift(-1)).otherwise(pl.lit("")))
    reposts = turns.filter(pl.col("node") > 0, pl.col("name").is_not_null()).with_columns(
        rest=pl.col("chain").list.len().fill_null(0).cast(pl.Int64), beyond=pl.col("chain").list.first().fill_null("")
    )
    # Of a name's reposts, one whose own chain fits the rest is preferred, or repeat reposters would form long ladders.
    for found, by in (("fitting", ["name", "rest", "beyond"]), ("latest", ["name"])):
        candidates = reposts.select("turn", *by, pl.col("node").alias(found))
        links = links.join_asof(candidates, on="turn", by=by, allow_exact_matches=False, check_sortedness=False)
    names_root = (pl.col("name") == pl.lit(held["name"][0], pl.String)) & (pl.col("place") == pl.col("length") - 1)
    links = links.with_columns(match=pl.coalesce("fitting", "latest", pl.when(names_root).then(0)))
    first_match = pl.when(pl.col("match").is_not_null()).then("place").otherwise("length").min().over("node")
    return links.filter(pl.col("place") <= first_match)


def _with_missing_parents(corpus: Corpus, nodes: pl.DataFrame) -> pl.DataFrame:
    """A `parent_id` that names no stored post still shows that there was a repost in between."""
    unknown = pl.Series(corpus.post_ids.index(nodes["parent_id"]) == UNKNOWN)
    below_root = pl.col("parent_id").ne_missing(pl.col("post_id").first()) & (pl.col("role") == "repost")
    named = nodes.select(pl.when(below_root, pl.col("parent") == 0, unknown).then("parent_id")).to_series()
    missing = named.drop_nulls().unique().sort().to_frame("post_id").with_row_index("node", nodes.height)
    found = named.to_frame("post_id").join(missing, on="post_id", how="left", maintain_order="left")["node"]
    missing = missing.cast({"node": pl.Int64}).with_columns(parent=pl.lit(0, pl.Int64), role=pl.lit("inferred"))
    return pl.concat([nodes.with_columns(parent=pl.coalesce(found.cast(pl.Int64), "parent")), missing], how="diagonal")
