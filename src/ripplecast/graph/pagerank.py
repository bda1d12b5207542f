"""PageRank."""

from __future__ import annotations

import numpy as np

from ripplecast.arrays import Floats, Ints
from ripplecast.graph.adjacency import Graph
from ripplecast.kernels import kernel

_MOST_STEPS = 200


def pagerank(graph: Graph, damping: float = 0.85, restart: Floats | None = None, tolerance: float = 1e-6) -> Floats:
    """Each node's share of a walker's time. The shares sum to 1.

    The walker takes an edge, chosen by weight, with chance `damping`. Otherwise, and from a dead end, it jumps to a
    node chosen in proportion to `restart`, by default evenly.
    """
    restart = np.ones(len(graph)) if restart is None else np.asarray(restart, np.float64)
    sources, jump = graph.sources, restart / restart.sum()
    shares = damping * graph.weights / np.bincount(sources, graph.weights, len(graph))[sources]
    rank = jump
    for _ in range(_MOST_STEPS):
        moved = _flow(sources, graph.indices, shares, rank, np.zeros(len(graph)))
        moved += (1 - moved.sum()) * jump
        rank, change = moved, np.abs(moved - rank).sum()
        if change < tolerance:
            break
    return rank


@kernel
def _flow(sources: Ints, targets: Ints, shares: Floats, rank: Floats, moved: Floats) -> Floats:
    for edge in range(len(sources)):
        moved[targets[edge]] += shares[edge] * rank[sources[edge]]
    return moved
