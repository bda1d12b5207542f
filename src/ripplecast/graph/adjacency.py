"""A directed graph as compressed sparse rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ripplecast.arrays import Bools, Floats, Ints, offsets, owners, spans
from ripplecast.saved import saved


@saved
@dataclass(frozen=True)
class Graph:
    """Node u's edges lead to `indices[indptr[u]:indptr[u + 1]]`, in rising order. None is repeated or a loop."""

    indptr: Ints
    indices: Ints
    weights: Floats

    @classmethod
    def of(cls, sources: Ints, targets: Ints, nodes: int, weights: Floats | None = None, merge: Any = np.add) -> Graph:
        """Loops and edges with a negative end are dropped. The ufunc `merge` combines the weights of repeats."""
        sound = (sources >= 0) & (targets >= 0) & (sources != targets)
        keys = sources[sound].astype(np.int64) << 32 | targets[sound]
        if weights is None:
            keys, values = np.sort(keys), np.ones(len(keys))
        else:
            order = np.argsort(keys)
            keys, values = keys[order], np.asarray(weights, np.float64)[sound][order]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        keys = keys[firsts]
        indptr = offsets(np.bincount(keys >> 32, minlength=nodes))
        return cls(indptr, (keys & 0xFFFFFFFF).astype(np.int32), merge.reduceat(values, firsts))

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @property
    def edges(self) -> int:
        return len(self.indices)

    @property
    def sources(self) -> Ints:
        """Where each edge starts."""
        return owners(self.indptr)

    @property
    def degrees(self) -> Ints:
        return np.diff(self.indptr)

    @property
    def in_degrees(self) -> Ints:
        return np.bincount(self.indices, minlength=len(self))

    def neighbours(self, nodes: Ints) -> Ints:
        """Where the edges of these nodes lead, end to end."""
        return self.indices[spans(self.indptr[nodes], self.indptr[nodes + 1] - self.indptr[nodes])]

    def reversed(self) -> Graph:
        return Graph.of(self.indices, self.sources, len(self), self.weights)

    def undirected(self) -> Graph:
        """Every edge in both directions, with weight 1."""
        ends = self.sources, self.indices
        return Graph.of(np.concatenate(ends), np.concatenate(ends[::-1]), len(self), merge=np.maximum)

    def where(self, keep: Bools) -> Graph:
        """The same nodes with only the edges marked."""
        return Graph(offsets(keep)[self.indptr], self.indices[keep], self.weights[keep])  # type: ignore[arg-type]

    def among(self, nodes: Ints) -> Graph:
        """The edges between these nodes, which are renumbered by their position in `nodes`."""
        number = np.full(len(self), -1)
        number[nodes] = np.arange(len(nodes))
        return Graph.of(number[self.sources], number[self.indices], len(nodes), self.weights)

    def uphill(self) -> Graph:
        """Each edge of an undirected graph once, from its less connected end, so that even a hub's list is short."""
        rank = self.degrees * len(self) + np.arange(len(self))
        return self.where(rank[self.sources] < rank[self.indices])

    def matrix(self) -> Any:
        """As a SciPy `csr_array`."""
        from scipy.sparse import csr_array

        return csr_array((self.weights, self.indices, self.indptr), shape=(len(self), len(self)))
