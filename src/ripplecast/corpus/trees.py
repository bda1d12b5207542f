"""One repost tree: its shape, its growth and its key spreaders, as far as the reposts held can show them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from ripplecast.arrays import Ints, offsets
from ripplecast.corpus.cascades import sound_parents
from ripplecast.corpus.coverage import coverage
from ripplecast.corpus.lineage import lineage
from ripplecast.corpus.tree_files import write_tree
from ripplecast.corpus.view import Corpus
from ripplecast.tables.schema import at_cap
from ripplecast.times import seconds

WHOLE_SHARE = 0.7  # of the counted reposts: some are always deleted or private, but with fewer a cascade is a fragment
_FLAT_PLATFORMS = ("twitter", "mastodon", "bluesky")  # these attach every repost to the original
_GROWTH_POINTS = 200
_NODE_COLUMNS = (
    *("node", "parent", "id", "post_id", "author_id", "name", "role", "created_at", "seconds", "text"),
    *("depth", "order", "children", "descendants", "key"),
)


@dataclass(frozen=True)
class Tree:
    """A figure that the reposts held cannot support is None, and `notes` says why."""

    post_id: str | None  # the original
    held: int
    counted: int | None  # by the platform
    counted_at_cap: bool
    inferred: int
    accounts: int  # that made the reposts held
    repeat_reposters: int
    first_repost: datetime | None
    last_repost: datetime | None
    whole: bool
    paths_known: bool
    depth: int | None
    depth_seen: int | None  # in a fragment, a lower bound
    breadth: int | None  # the most reposts at one depth
    structural_virality: float | None  # the mean distance between two posts
    half_time: float | None  # seconds until half of the reposts had come
    notes: list[str]
    growth: pl.DataFrame  # seconds, created_at, reposts: the running total of those held
    spreaders: pl.DataFrame
    nodes: pl.DataFrame

    def edges(self) -> pl.DataFrame:
        """A row for each repost, from the post that it reposts."""
        sources = self.nodes[self.nodes["parent"][1:]].select(
            source="id", source_author_id="author_id", source_name="name"
        )
        targets = self.nodes[1:].select(
            "role",
            "created_at",
            "seconds",
            "depth",
            "text",
            target="id",
            target_author_id="author_id",
            target_name="name",
        )
        ends = ("source", "target", "source_author_id", "source_name", "target_author_id", "target_name")
        return sources.hstack(targets).select(*ends, pl.exclude(ends))

    def export(self, output: str | PathLike[str]) -> None:
        """Write a .gexf or .graphml file, or the edges in any plain-table format."""
        write_tree(self.nodes, self.edges(), Path(output))


def repost_tree(corpus: Corpus, post: str, top: int = 10) -> Tree:
    """The tree that holds a post, with its `top` spreaders."""
    nodes = _measured(lineage(corpus, post))
    root, reposts = nodes.row(0, named=True), nodes.filter(role="repost")
    capped = nodes.select(at_cap("reposts")).item(0, 0)
    doubt = _doubt(corpus, root, reposts, capped)
    paths_known = _paths_known(nodes)
    shaped = doubt is None and paths_known
    timed = doubt is None and reposts.height > 0 and not reposts["seconds"].has_nulls()
    spreaders = _spreaders(nodes, top)
    nodes = nodes.with_columns(key=pl.col("account").is_in(spreaders["account"].implode()) & (pl.col("children") > 0))
    reposts_by_account = reposts["account"].unique_counts()
    widths = np.bincount(nodes["depth"].to_numpy())
    calendar = pl.when(pl.lit(not nodes["no_calendar"].any())).then("created_at").alias("created_at")
    growth = _growth(reposts).with_columns(calendar)
    return Tree(
        post_id=root["post_id"],
        held=reposts.height,
        counted=root["reposts"],
        counted_at_cap=capped,
        inferred=nodes.height - 1 - reposts.height,
        accounts=len(reposts_by_account),
        repeat_reposters=int((reposts_by_account > 1).sum()),
        first_repost=growth["created_at"][0] if growth.height else None,
        last_repost=growth["created_at"][-1] if growth.height else None,
        whole=doubt is None,
        paths_known=paths_known,
        depth=len(widths) - 1 if shaped else None,
        depth_seen=len(widths) - 1 if paths_known else None,
        breadth=int(widths[1:].max(initial=0)) if shaped else None,
        structural_virality=_mean_distance(nodes["size"].to_numpy()) if shaped else None,
        half_time=reposts["seconds"].sort()[(reposts.height - 1) // 2] if timed else None,
        notes=_notes(root["role"], doubt, paths_known),
        growth=growth,
        spreaders=spreaders.drop("account"),
        nodes=nodes.with_columns(calendar, parent=pl.when(pl.col("node") > 0).then("parent")).select(_NODE_COLUMNS),
    )


def _measured(nodes: pl.DataFrame) -> pl.DataFrame:
    """Add each node's depth, its subtree's size, and its `order` in a walk that visits a subtree in one stretch."""
    count, times = nodes.height, seconds(nodes["created_at"])
    parent, depth = sound_parents(nodes["parent"].to_numpy(), np.array([0, count]), np.full(count, np.nan))
    size = np.ones(count)
    for below, above in _ancestors(parent):
        size += np.bincount(above, size[below], count)
    nodes = nodes.with_columns(parent=parent, depth=depth, size=size.astype(np.int64))
    by_parent, order = 1 + np.argsort(parent[1:], kind="stable"), np.zeros(count, np.int64)
    skipped = offsets(size[by_parent].astype(np.int64))  # by the subtrees of earlier siblings
    order[by_parent] = 1 + skipped[:-1] - skipped[np.searchsorted(parent[by_parent], parent[by_parent])]
    for below, above in _ancestors(parent):
        order[below] += order[above]
    label = pl.col("role") + ":" + pl.col("name").fill_null("")
    return nodes.with_columns(
        id=pl.coalesce("post_id", label),
        account=pl.coalesce("=" + pl.col("author_id"), "@" + pl.col("name"), "#" + pl.col("node").cast(pl.String)),
        seconds=pl.Series(times - times[0]).fill_nan(None),
        order=order,
        children=np.bincount(parent[1:], minlength=count),
        descendants=pl.col("size") - 1,
    )


def _ancestors(parent: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Nodes with their ancestors 1, 2, 4... steps up, so that even a very deep chain takes few rounds."""
    up = np.concatenate([[-1], parent[1:]])
    while len(below := np.flatnonzero(up >= 0)):
        yield below, up[below]
        up[below] = up[up[below]]


def _mean_distance(sizes: Ints) -> float | None:
    """The edge above a subtree of s nodes lies on the paths of s * (n - s) pairs."""
    count = len(sizes)
    return float((sizes * (count - sizes.astype(float))).sum() / (count * (count - 1) / 2)) if count > 1 else None


def _doubt(corpus: Corpus, root: dict[str, object], reposts: pl.DataFrame, capped: bool) -> str | None:
    """Why the reposts held may be only a fragment."""
    counted = root["reposts"]
    if isinstance(counted, int):
        if not capped and reposts.height >= WHOLE_SHARE * counted:
            return None
        return f"The store holds {reposts.height:,} of {'at least ' * capped}{counted:,} counted reposts"
    if root["role"] == "stub" or root["origin"] == "embedded":
        return "Nothing says how many reposts the original had"
    times = reposts["created_at"].drop_nulls()
    if len(times) and root["created_at"] and not root["no_calendar"]:
        period = pl.Series([root["created_at"], times.max()])
        if not coverage(corpus).crawled(period[:1], period[1:])[0]:
            return "Part of this cascade's life was not crawled"
    return None


def _paths_known(nodes: pl.DataFrame) -> bool:
    if nodes.height <= 2 or (nodes["depth"] > 1).any():
        return True
    if nodes["platform"].is_in(_FLAT_PLATFORMS).any():
        return False
    return nodes["platform"].eq_missing("weibo").any() or nodes["parent_id"][1:].is_not_null().any()


def _notes(role: str, doubt: str | None, paths_known: bool) -> list[str]:
    notes = []
    if role == "stub":
        notes.append("The original is not in the store, so a stub stands in for it. Import it to see the whole tree.")
    if doubt:
        notes.append(
            f"{doubt}, so depth, breadth, structural virality and pace are withheld. "
            "Growth and spreaders describe only the reposts held. Import the post's full repost list for more."
        )
    if not paths_known:
        notes.append("The data does not say who reposted from whom, so the tree's shape and spreaders are unknown.")
    return notes


def _growth(reposts: pl.DataFrame) -> pl.DataFrame:
    totals = reposts.drop_nulls("created_at").group_by("created_at", "seconds").len().sort("created_at")
    totals = totals.select("seconds", "created_at", reposts=pl.col("len").cum_sum().cast(pl.Int64))
    return totals[np.linspace(0, totals.height - 1, min(totals.height, _GROWTH_POINTS)).round().astype(np.int64)]


def _spreaders(nodes: pl.DataFrame, top: int) -> pl.DataFrame:
    """Reposting accounts, by how many distinct other accounts reposted directly from them."""
    links = nodes.select("account", "size", "parent", source=pl.col("account").gather(pl.col("parent")))
    passed_on = links.filter(pl.col("parent") > 0, pl.col("source") != pl.col("account"))
    reached = passed_on.group_by("source", "account").agg(pl.col("size").sum())
    reached = reached.group_by(account="source").agg(accounts=pl.len(), below=pl.col("size").sum())
    reached = reached.top_k(top, by=["accounts", "below", "account"], reverse=[False, False, True])
    # A subtree is one stretch of `order`, so this skips those that lie inside another of the same account's.
    end = pl.col("order") + pl.col("size")
    own = nodes[1:].join(reached, on="account").sort("order")
    own = own.with_columns(outermost=(pl.col("order") >= end.cum_max().shift(fill_value=0)).over("account"))
    ranked = own.group_by("account").agg(
        pl.col("author_id", "name", "accounts").first(),
        post_id=pl.col("post_id").get(pl.col("size").arg_max()),
        downstream=pl.col("size").filter("outermost").sum() - pl.len(),
        times_reposted=pl.len(),
        repeat=pl.len() > 1,
        inferred=(pl.col("role") == "inferred").all(),
    )
    ranked = ranked.cast({"accounts": pl.Int64, "times_reposted": pl.Int64})
    return ranked.sort("accounts", "downstream", "account", descending=[True, True, False])
