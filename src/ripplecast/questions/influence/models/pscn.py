"""Patchy-San (Niepert, Ahmed and Kutzkov, 2016), as DeepInf's paper runs it: a convolution over ordered neighbours."""

from __future__ import annotations

import numpy as np
from pydantic import PositiveInt
from torch import Tensor, nn

from ripplecast.arrays import Bools, Ints
from ripplecast.kernels import kernel
from ripplecast.questions.influence.deepinf.instances import Instances, Vertices
from ripplecast.questions.influence.deepinf.neural import EgoNetwork, NetworkConfig, NeuralModel, glorot

CHANNELS = 16, 8


class Config(NetworkConfig):
    sequence: PositiveInt = 16  # users, breadth first from the ego
    nearest: PositiveInt = 5  # to each of those, itself included


class Network(EgoNetwork):
    """A convolution whose stride is its width is one linear map of each field, and so is one of width 1."""

    config: Config

    def __init__(self, config: Config, dimensions: int, features: int) -> None:
        super().__init__(config, dimensions, features)
        self.first = glorot(self.width, config.nearest * CHANNELS[0])
        self.bias = nn.Parameter(self.first.new_zeros(CHANNELS[0]))
        self.second, self.last = nn.Linear(*CHANNELS), nn.Linear(config.sequence * CHANNELS[1], 2)

    def forward(self, batch: Instances, vertices: Vertices) -> Tensor:
        nearest = self.config.nearest
        fields = receptive_fields(batch, self.config.sequence, nearest)
        seats, slots = np.unique(fields, return_inverse=True)
        projected = self.project(self.inputs(batch, vertices, np.maximum(seats, 0)), self.first).view(-1, CHANNELS[0])
        parts, filled = (slots * nearest + np.arange(nearest)).reshape(-1, nearest), fields.reshape(-1, nearest) >= 0
        hidden = self.bias + nn.functional.embedding_bag(
            self.tensor(parts), projected, mode="sum", per_sample_weights=self.tensor(filled.astype(np.float32))
        )
        return self.last(self.drop(self.second(hidden.relu()).relu()).view(len(batch), -1))


class Pscn(NeuralModel):
    config: Config

    def build(self, dimensions: int, features: int) -> Network:
        return Network(self.config, dimensions, features)


def receptive_fields(batch: Instances, sequence: int, nearest: int) -> Ints:
    """(N, sequence, nearest) seats, numbered across the batch; -1 where the network runs out."""
    fields = np.full((len(batch), sequence, nearest), -1)
    _fields(
        batch.adjacency, batch.active, np.empty((2, batch.size), np.int64), np.empty((2, batch.size), np.int64), fields
    )
    return fields


@kernel
def _fields(adjacency: Bools, active: Bools, orders: Ints, steps: Ints, fields: Ints) -> None:
    size, (sequence, nearest) = adjacency.shape[1], fields.shape[1:]
    for row in range(len(fields)):
        found, taken = _breadth_first(adjacency[row], size - 1, size, orders[0], steps[0]), 0
        for rank in range(2 * (steps[0, orders[0, found - 1]] + 1)):  # each level's active users, then its others
            for seat in orders[0, :found]:
                if taken < sequence and 2 * steps[0, seat] + (not active[row, seat]) == rank:
                    for place in range(_breadth_first(adjacency[row], seat, nearest, orders[1], steps[1])):
                        fields[row, taken, place] = row * size + orders[1, place]
                    taken += 1


@kernel
def _breadth_first(links: Bools, start: int, most: int, order: Ints, steps: Ints) -> int:
    for seat in range(len(steps)):
        steps[seat] = -1
    order[0], steps[start], found, turn = start, 0, 1, 0
    while turn < found < most:
        for other in range(len(steps)):
            if found < most and links[order[turn], other] and steps[other] < 0:
                order[found], steps[other] = other, steps[order[turn]] + 1
                found += 1
        turn += 1
    return found
