"""DeepInf with graph attention, over edge lists."""

from __future__ import annotations

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from ripplecast.arrays import Ints
from ripplecast.questions.influence.deepinf.attention import Attend
from ripplecast.questions.influence.deepinf.cones import Cone
from ripplecast.questions.influence.deepinf.instances import Instances, Vertices
from ripplecast.questions.influence.deepinf.neural import EgoNetwork, NetworkConfig, NeuralModel, glorot


class Config(NetworkConfig):
    heads: PositiveInt = 8
    hidden: PositiveInt = 16  # for each head


class Attention(nn.Module):
    def __init__(self, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.weight, self.bias = glorot(width, heads * hidden), nn.Parameter(torch.zeros(hidden))
        self.listening, self.speaking = glorot(heads, hidden), glorot(heads, hidden)

    def forward(self, projected: Tensor, indptr: Ints, heard: Ints) -> Tensor:
        """The new states of the seats that `indptr` covers."""
        vectors = torch.cat([torch.block_diag(*self.listening), torch.block_diag(*self.speaking)])
        squashed = (
            2 * projected
        ).sigmoid_()  # tanh(z) = 2 sigmoid(2z) - 1, and torch's sigmoid can be ten times quicker
        listening, speaking = nn.functional.linear(squashed, 2 * vectors, -vectors.sum(1)).chunk(2, dim=1)
        heard = Attend.apply(projected.view(-1, *self.speaking.shape), listening, speaking, indptr, heard)
        return (heard + self.bias).flatten(1)


class Network(EgoNetwork):
    def __init__(self, config: Config, dimensions: int, features: int) -> None:
        super().__init__(config, dimensions, features)
        heads, hidden = config.heads, config.hidden
        shapes = (self.width, heads, hidden), (heads * hidden, heads, hidden), (heads * hidden, 1, 2)
        self.layers = nn.ModuleList(Attention(*shape) for shape in shapes)

    def forward(self, batch: Instances, vertices: Vertices) -> Tensor:
        cone = Cone.of(batch.adjacency)
        hidden = self.inputs(batch, vertices, cone.seats)
        for depth, (layer, count) in enumerate(zip(self.layers, cone.within[-2::-1].tolist(), strict=True)):
            projected = (
                self.drop(nn.functional.elu(hidden)) @ layer.weight if depth else self.project(hidden, layer.weight)
            )
            hidden = layer(projected, cone.indptr[: count + 1], cone.heard)
        return hidden


class Gat(NeuralModel):
    config: Config

    def build(self, dimensions: int, features: int) -> Network:
        return Network(self.config, dimensions, features)
