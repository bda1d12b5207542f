"""DeepInf's examples: small graphs around a user, in which those who have acted are marked."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ripplecast.arrays import Array, Bools, Floats, Ints
from ripplecast.kernels import fast_kernel
from ripplecast.saved import saved

FLAGS = 2  # is active, is the ego
_EPSILON = 1e-5


@dataclass(frozen=True)
class Instances:
    """N ego networks of n seats each. The ego has the last seat, and an empty seat holds the vertex -1."""

    vertices: Ints  # (N, n)
    adjacency: Array  # (N, n, n) with no loops; not zero where two seats are linked
    active: Bools  # (N, n)

    def __len__(self) -> int:
        return len(self.vertices)

    def __getitem__(self, rows: Array | slice) -> Instances:
        """In memory, even where the whole is mapped from a file."""
        return Instances(self.vertices[rows], np.ascontiguousarray(self.adjacency[rows], bool), self.active[rows])

    @property
    def size(self) -> int:
        return self.vertices.shape[1]


@saved
@dataclass(frozen=True)
class Vertices:
    """What is known of each vertex of the whole graph, as float32."""

    embedding: Floats
    features: Floats  # standardised

    def inputs(self, batch: Instances, seats: Ints, *, normalise: bool, features: bool) -> Floats:
        """A row for each of these seats, numbered across the batch: its flags, embedding and vertex features."""
        table = self.features if features else np.empty((len(self.features), 0), np.float32)
        rows = np.zeros((len(seats), FLAGS + self.embedding.shape[1] + table.shape[1]), np.float32)
        centre = np.zeros((len(batch), self.embedding.shape[1]), np.float32)
        scale = np.ones_like(centre)
        if normalise:
            _moments(batch.vertices, self.embedding, centre, scale)
        _fill(batch.vertices, batch.active, seats, self.embedding, table, centre, scale, rows)
        return rows


def standardised(features: Floats) -> Floats:
    spread = features.std(0)
    return np.ascontiguousarray((features - features.mean(0)) / np.where(spread > 0, spread, 1), np.float32)


@fast_kernel
def _moments(vertices: Ints, embedding: Floats, centre: Floats, scale: Floats) -> None:
    """Instance normalisation: each dimension's mean and inverse spread over the filled seats of one network."""
    width = embedding.shape[1]
    for row in range(len(vertices)):
        mean, squares, filled = centre[row], scale[row], 0
        for vertex in vertices[row]:
            if vertex >= 0:
                filled += 1
                for k in range(width):
                    mean[k] += embedding[vertex, k]
        for k in range(width):
            mean[k], squares[k] = mean[k] / max(filled, 1), 0
        for vertex in vertices[row]:
            if vertex >= 0:
                for k in range(width):
                    squares[k] += (embedding[vertex, k] - mean[k]) ** 2
        for k in range(width):
            squares[k] = 1 / np.sqrt(squares[k] / max(filled, 1) + _EPSILON)


@fast_kernel
def _fill(
    vertices: Ints,
    active: Bools,
    seats: Ints,
    embedding: Floats,
    features: Floats,
    centre: Floats,
    scale: Floats,
    rows: Floats,
) -> None:
    size, width = vertices.shape[1], embedding.shape[1]
    for number in range(len(seats)):
        row, seat = divmod(seats[number], size)
        vertex = vertices[row, seat]
        rows[number, 0], rows[number, 1] = active[row, seat], seat == size - 1
        if vertex >= 0:
            for k in range(width):
                rows[number, FLAGS + k] = (embedding[vertex, k] - centre[row, k]) * scale[row, k]
            for k in range(features.shape[1]):
                rows[number, FLAGS + width + k] = features[vertex, k]
