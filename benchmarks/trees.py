"""Repost trees beside networkx, on a bushy cascade and on a chain: python -m benchmarks.trees [REPOSTS]"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import polars as pl

from benchmarks.measure import timed
from ripplecast.corpus import Corpus
from ripplecast.corpus.trees import repost_tree
from ripplecast.tables.schema import POSTS, TIME, USERS


def cascade(parents, *, by_chain):
    """Post n + 1 reposts post `parents[n]`, which only its parent id, or only its `//@` chain, shows."""
    ids = pl.int_range(len(parents) + 1, eager=True).cast(pl.String)
    posts = pl.DataFrame({"post_id": ids, "author_id": ids, "parent_id": ids.gather([None, *parents.tolist()])})
    is_repost = pl.col("parent_id").is_not_null()
    posts = posts.with_columns(
        created_at=(pl.row_index().cast(pl.Int64) * 1_000_000).cast(TIME),
        kind=pl.when(is_repost).then(pl.lit("repost")).otherwise(pl.lit("original")),
        root_id=pl.when(is_repost).then(pl.lit("0")),
    )
    if by_chain:
        posts = posts.with_columns(chain=pl.when(is_repost).then(pl.concat_list("parent_id"))).drop("parent_id")
    tables = {"posts": (POSTS, posts), "users": (USERS, pl.DataFrame({"user_id": ids, "name": ids}))}
    return Corpus.of(
        **{name: pl.concat([kind.to_frame(), rows], how="diagonal") for name, (kind, rows) in tables.items()}
    )


def with_networkx(parents):
    """The same figures by the linear-time route, from parents that are already known."""
    graph = nx.DiGraph(zip(parents.tolist(), range(1, len(parents) + 1), strict=True))
    depth, sizes = max(nx.shortest_path_length(graph, 0).values()), {}
    for node in nx.dfs_postorder_nodes(graph, 0):
        sizes[node] = 1 + sum(sizes[child] for child in graph[node])
    count = len(graph)
    return depth, sum(size * (count - size) for size in sizes.values()) / (count * (count - 1) / 2)


def main(reposts):
    rng = np.random.default_rng(0)
    shapes = {"bushy": (np.arange(reposts) * rng.random(reposts) ** 3).astype(int), "chain": np.arange(reposts)}
    repost_tree(cascade(np.arange(10), by_chain=True), "0")
    for shape, parents in shapes.items():
        theirs = timed(partial(with_networkx, parents)).cpu
        depth, virality = with_networkx(parents)
        for by_chain in (False, True):
            build = partial(repost_tree, cascade(parents, by_chain=by_chain), "0")
            ours, tree = timed(build).cpu, build()
            assert tree.depth == depth
            assert np.isclose(tree.structural_virality, virality)
            links = "//@ chains" if by_chain else "parent ids"
            print(f"{shape}, {links}: {ours:.3f} CPU s; networkx takes {theirs / ours:.1f} times as long")
    graph = nx.DiGraph(tree.nodes[1:].select("parent", "node").rows())
    nx.set_node_attributes(graph, dict(enumerate(tree.nodes.drop("created_at", "parent", "text").to_dicts())))
    with tempfile.TemporaryDirectory() as folder:
        ours = timed(lambda: tree.export(Path(folder) / "ours.gexf")).cpu
        theirs = timed(lambda: nx.write_gexf(graph, Path(folder) / "theirs.gexf")).cpu
    print(f"GEXF: {ours:.3f} CPU s; networkx takes {theirs / ours:.1f} times as long")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 50_000)
