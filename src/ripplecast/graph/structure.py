"""A node's place in the graph's structure: centralities, coreness and clustering. Weights are ignored."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ripplecast.arrays import Array, Floats, Ints
from ripplecast.graph.adjacency import Graph
from ripplecast.kernels import kernel

_MOST_STEPS = 100
_TOLERANCE = 1e-6


def hits(graph: Graph) -> tuple[Floats, Floats]:
    """Kleinberg's hub and authority scores, each of unit length."""
    sources, targets, nodes = graph.sources, graph.indices, len(graph)

    def authorities(hubs: Floats) -> Array:
        return np.bincount(targets, hubs[sources], nodes)

    hubs = _leading(lambda hubs: np.bincount(sources, authorities(hubs)[targets], nodes), nodes)
    return hubs, _unit(authorities(hubs))


def eigenvector_centrality(undirected: Graph) -> Floats:
    """Each step keeps the old scores too, or those of a bipartite graph would swing for ever."""
    sources, nodes = undirected.sources, len(undirected)
    return _leading(lambda scores: scores + np.bincount(sources, scores[undirected.indices], nodes), nodes)


def coreness(undirected: Graph) -> Ints:
    """The largest k for which the node is in a subgraph where every degree is k or more."""
    degrees = undirected.degrees
    order = np.argsort(degrees, kind="stable")
    firsts = np.searchsorted(degrees[order], np.arange(degrees.max(initial=0) + 1))
    return _peel(undirected.indptr, undirected.indices, degrees, order, np.argsort(order), firsts)


def clustering(undirected: Graph) -> Floats:
    """The share of each node's pairs of neighbours that are linked."""
    uphill, degrees = undirected.uphill(), undirected.degrees
    triangles = _triangles(uphill.indptr, uphill.indices, np.full(len(uphill), -1), np.zeros(len(uphill)))
    return 2 * triangles / np.maximum(degrees * (degrees - 1), 1)


def _leading(step: Callable[[Floats], Array], nodes: int) -> Floats:
    scores = _unit(np.ones(nodes))
    for _ in range(_MOST_STEPS):
        scores, before = _unit(step(scores)), scores
        if np.linalg.norm(scores - before) < _TOLERANCE:
            break
    return scores


def _unit(scores: Floats) -> Floats:
    return scores / (np.linalg.norm(scores) or 1)


@kernel
def _peel(indptr: Ints, indices: Ints, degrees: Ints, order: Ints, place: Ints, firsts: Ints) -> Ints:
    """Batagelj and Zaversnik: remove the least connected node, and keep `order` sorted as degrees fall."""
    for turn in range(len(order)):
        node = order[turn]
        for other in indices[indptr[node] : indptr[node + 1]]:
            if degrees[other] > degrees[node]:
                front = firsts[degrees[other]]
                displaced = order[front]
                order[front], order[place[other]] = other, displaced
                place[displaced], place[other] = place[other], front
                firsts[degrees[other]] += 1
                degrees[other] -= 1
    return degrees


@kernel
def _triangles(indptr: Ints, indices: Ints, marked_by: Ints, triangles: Floats) -> Floats:
    for first in range(len(triangles)):
        for edge in range(indptr[first], indptr[first + 1]):
            marked_by[indices[edge]] = first
        for second in indices[indptr[first] : indptr[first + 1]]:
            for third in indices[indptr[second] : indptr[second + 1]]:
                if marked_by[third] == first:
                    triangles[first] += 1
                    triangles[second] += 1
                    triangles[third] += 1
    return triangles
