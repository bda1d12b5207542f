"""Ego networks by random walk with restart."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ripplecast.arrays import Bools, Ints
from ripplecast.graph.adjacency import Graph
from ripplecast.graph.draws import STRIDE, below, scramble
from ripplecast.kernels import kernel
from ripplecast.questions.influence.deepinf.instances import Instances
from ripplecast.saved import saved

MOVES_PER_SEAT = 12  # a walk gives up after this many, as it must in a small component
_HALF = 1 << 16


@saved
@dataclass(frozen=True)
class Sampler:
    graph: Graph  # undirected

    def draw(self, egos: Ints, indptr: Ints, active: Ints, size: int, restart: float, seed: int) -> Ints:
        """The vertices of each ego's network. Its active neighbours are `active[indptr[r]:indptr[r + 1]]`.

        A walk is seeded by its own ego and active neighbours, so it does not depend on the other rows.
        """
        vertices = np.full((len(egos), size), -1, np.int32)
        walked = self.graph.indptr, self.graph.indices, egos, indptr, active
        _walk(*walked, round(restart * _HALF), np.uint64(seed), np.zeros(len(self.graph), bool), vertices)
        return vertices

    def instances(self, vertices: Ints, active: Bools) -> Instances:
        """With every edge among each row's vertices."""
        adjacency = np.zeros((*vertices.shape, vertices.shape[1]), bool)
        _link(self._uphill.indptr, self._uphill.indices, vertices, np.zeros(len(self.graph), np.int16), adjacency)
        return Instances(vertices, adjacency, active)

    @cached_property
    def _uphill(self) -> Graph:
        return self.graph.uphill()


@kernel
def _walk(
    indptr: Ints,
    indices: Ints,
    egos: Ints,
    active_indptr: Ints,
    active: Ints,
    restart: int,
    seed: np.uint64,
    seen: Bools,
    vertices: Ints,
) -> None:
    size = vertices.shape[1]
    for row in range(len(egos)):
        ego, first = egos[row], active_indptr[row]
        if ego < 0 or indptr[ego] == indptr[ego + 1]:
            vertices[row, -1] = ego
            continue
        count, state = active_indptr[row + 1] - first, scramble(seed + np.uint64(ego))
        for neighbour in active[first : first + count]:
            state += scramble(np.uint64(neighbour))
        seen[ego], node, filled = True, ego, 0
        for _ in range(MOVES_PER_SEAT * size):
            state += STRIDE
            bits = scramble(state)
            pick = (np.int64(bits >> np.uint64(48)) * (count + 1)) >> 16
            start = active[first + pick] if pick < count else ego
            node = start if np.int64(bits >> np.uint64(32)) % _HALF < restart else node
            vertices[row, filled] = node  # written always and kept if new: a branch here would be mispredicted
            filled += not seen[node]
            seen[node] = True
            if filled == size - 1:
                break
            node = indices[indptr[node] + below(bits, indptr[node + 1] - indptr[node])]
            vertices[row, filled] = node
            filled += not seen[node]
            seen[node] = True
            if filled == size - 1:
                break
        vertices[row, filled], vertices[row, -1], seen[ego] = -1, ego, False
        for node in vertices[row, :filled]:
            seen[node] = False


@kernel
def _link(indptr: Ints, indices: Ints, vertices: Ints, seat_of: Ints, adjacency: Bools) -> None:
    for row in range(len(vertices)):
        for seat, vertex in enumerate(vertices[row]):
            if vertex >= 0:
                seat_of[vertex] = seat + 1
        for seat, vertex in enumerate(vertices[row]):
            if vertex >= 0:
                for edge in range(indptr[vertex], indptr[vertex + 1]):
                    other = seat_of[indices[edge]]
                    if other:
                        adjacency[row, seat, other - 1] = adjacency[row, other - 1, seat] = True
        for vertex in vertices[row]:
            if vertex >= 0:
                seat_of[vertex] = 0
