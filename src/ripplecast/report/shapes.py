"""The API's larger results, cut down to what a view draws."""

from __future__ import annotations

from typing import Any

import polars as pl

from ripplecast.corpus.trees import Tree
from ripplecast.learning.backtest import Backtest
from ripplecast.learning.catalogue import find_question

_ORIGINAL = ("post_id", "author_id", "name", "created_at", "text")
_DRAWN = ("parent", "name", "depth", "seconds", "descendants", "key")


def tree_shape(tree: Tree, most_nodes: int) -> dict[str, Any]:
    """`nodes` is a list for each column, parents before their children. Past `most_nodes`, the smallest branches go."""
    kept = tree.nodes.top_k(most_nodes, by=["descendants", "key", "order"], reverse=[False, False, True]).sort("order")
    rows = pl.col("parent").replace_strict(kept["node"], range(kept.height), default=None, return_dtype=pl.Int64)
    nodes = kept.with_columns(rows, name=pl.coalesce("name", "author_id")).select(_DRAWN)
    return {
        **vars(tree),
        "original": tree.nodes.select(_ORIGINAL).row(0, named=True),
        "nodes": nodes.to_dict(as_series=False),
        "nodes_left_out": tree.nodes.height - kept.height,
    }


def backtest_shape(result: Backtest) -> dict[str, Any]:
    """Without each example's prediction."""
    kept = {name: value for name, value in vars(result).items() if name not in ("predictions", "split")}
    return {**kept, "lower_is_better": find_question(result.question).lower_is_better}
