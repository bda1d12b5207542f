"""Random walks: uniform for DeepWalk, weighted and second-order for node2vec."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Floats, Ints
from ripplecast.graph.adjacency import Graph
from ripplecast.graph.draws import STRIDE, fraction, scramble
from ripplecast.kernels import kernel


def random_walks(graph: Graph, starts: Ints, length: int, rng: Generator, p: float = 1.0, q: float = 1.0) -> Ints:
    """A row of `length` nodes for each start, padded with -1 after a dead end. Edges are chosen by weight.

    As in node2vec, a step back is weighted by 1 / `p`, and one to a node that the last has no edge to by 1 / `q`.
    """
    walks = np.full((len(starts), length), -1, np.int32)
    walks[:, 0] = starts
    even = not graph.edges or np.ptp(graph.weights) == 0
    totals = np.empty(0) if even else np.append(0.0, np.cumsum(graph.weights))
    _walk(graph.indptr, graph.indices, totals, 1 / p, 1 / q, rng.integers(2**63, dtype=np.uint64), walks)
    return walks


@kernel
def find(values: Ints | Floats, low: int, high: int, value: float) -> int:
    """The first place in the sorted `values[low:high]` that holds more than `value`; else `high`."""
    while low < high:
        middle = (low + high) >> 1
        if values[middle] <= value:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _walk(indptr: Ints, indices: Ints, totals: Floats, back: float, away: float, state: np.uint64, walks: Ints) -> None:
    most = max(back, away, 1.0)
    for walk in walks:
        step = 1
        while step < len(walk) and indptr[walk[step - 1]] < indptr[walk[step - 1] + 1]:
            low, high = indptr[walk[step - 1]], indptr[walk[step - 1] + 1]
            state += STRIDE
            drawn = fraction(scramble(state))
            if len(totals):
                edge = find(totals, low + 1, high, totals[low] + drawn * (totals[high] - totals[low])) - 1
            else:
                edge = low + int(drawn * (high - low))
            node = indices[edge]
            if step > 1 and not back == away == 1:  # by rejection, so that no table is built for each pair of edges
                last = walk[step - 2]
                place = find(indices, indptr[last], indptr[last + 1], node) - 1
                bias = back if node == last else 1.0 if place >= indptr[last] and indices[place] == node else away
                state += STRIDE
                if fraction(scramble(state)) * most >= bias:
                    continue
            walk[step] = node
            step += 1
