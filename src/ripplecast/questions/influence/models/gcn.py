"""DeepInf with graph convolutions."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from ripplecast.arrays import owners
from ripplecast.questions.influence.deepinf.cones import Cone
from ripplecast.questions.influence.deepinf.instances import Instances, Vertices
from ripplecast.questions.influence.deepinf.neural import EgoNetwork, NetworkConfig, NeuralModel, glorot


class Config(NetworkConfig):
    hidden: PositiveInt = 128


class Network(EgoNetwork):
    def __init__(self, config: Config, dimensions: int, features: int) -> None:
        super().__init__(config, dimensions, features)
        widths = self.width, config.hidden, config.hidden, 2
        self.weights = nn.ParameterList(glorot(*shape) for shape in pairwise(widths))
        self.biases = nn.ParameterList(torch.zeros(width) for width in widths[1:])

    def forward(self, batch: Instances, vertices: Vertices) -> Tensor:
        cone = Cone.of(batch.adjacency)
        shares = self.tensor((cone.degrees[owners(cone.indptr)] * cone.degrees[cone.heard]).astype(np.float32) ** -0.5)
        heard, indptr = self.tensor(cone.heard), self.tensor(cone.indptr)
        hidden = self.inputs(batch, vertices, cone.seats)
        for depth, count in enumerate(cone.within[-2::-1].tolist()):
            weight, edges = self.weights[depth], slice(cone.indptr[count])
            projected = self.drop(nn.functional.elu(hidden)) @ weight if depth else self.project(hidden, weight)
            hidden = self.biases[depth] + nn.functional.embedding_bag(
                heard[edges], projected, indptr[:count], mode="sum", per_sample_weights=shares[edges]
            )
        return hidden


class Gcn(NeuralModel):
    config: Config

    def build(self, dimensions: int, features: int) -> Network:
        return Network(self.config, dimensions, features)
