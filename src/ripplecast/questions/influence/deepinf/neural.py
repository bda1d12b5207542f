"""Training and scoring for the paper's three networks. Import this only with the `neural` extra."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import numpy as np
import torch
from numpy.random import Generator
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from ripplecast.arrays import Array, Bools, Floats, Ints
from ripplecast.learning.neural import NeuralConfig, pick_device, restore, seeded, shuffled_batches, train
from ripplecast.questions.influence.deepinf.instances import FLAGS, Instances, Vertices
from ripplecast.questions.influence.deepinf.learner import PaperConfig, PaperModel, class_weights


class NetworkConfig(PaperConfig, NeuralConfig):
    """The paper trains for 500 epochs in batches of 1,024. These defaults take seconds on a CPU."""

    epochs: PositiveInt = 4
    patience: PositiveInt = 1
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat = 0.03
    weight_decay: NonNegativeFloat = 5e-4
    dropout: float = Field(0.2, ge=0, lt=1)
    instance_normalisation: bool = True


class EgoNetwork(nn.Module):
    """Maps a batch of instances to two logits for each ego."""

    def __init__(self, config: NetworkConfig, dimensions: int, features: int) -> None:
        super().__init__()
        self.config, self.width = config, FLAGS + dimensions + features * config.vertex_features
        self.scale, self.shift = nn.Parameter(torch.ones(dimensions)), nn.Parameter(torch.zeros(dimensions))

    def inputs(self, batch: Instances, vertices: Vertices, seats: Ints) -> Tensor:
        options = {"normalise": self.config.instance_normalisation, "features": self.config.vertex_features}
        return self.tensor(vertices.inputs(batch, seats, **options))

    def project(self, inputs: Tensor, weight: Tensor) -> Tensor:
        """`inputs @ weight`, after the normalisation's learned scale and shift. They cost less on the weight."""
        if not self.config.instance_normalisation:
            return inputs @ weight
        around = (FLAGS, self.width - FLAGS - len(self.scale))
        scale, shift = nn.functional.pad(self.scale, around, value=1), nn.functional.pad(self.shift, around)
        return torch.addmm(shift @ weight, inputs, scale[:, None] * weight)

    def drop(self, hidden: Tensor) -> Tensor:
        """Dropout, with four draws cut from each random number. On a CPU, torch's own takes six times as long."""
        if not self.training:
            return hidden
        bits = torch.empty(hidden.numel() // 4 + 1, dtype=torch.int64, device=hidden.device).random_(-(2**63), None)
        even = bits.view(torch.int16)[: hidden.numel()].view_as(hidden).float()
        return hidden * even.ge_((self.config.dropout - 0.5) * 2**16).mul_(1 / (1 - self.config.dropout))

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.scale.device)


def glorot(*shape: int) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(shape)))


class NeuralModel(PaperModel):
    config: NetworkConfig
    ablations: ClassVar = {"no instance normalisation": {"instance_normalisation": False}, **PaperModel.ablations}

    @abstractmethod
    def build(self, dimensions: int, features: int) -> EgoNetwork: ...

    def learn(
        self, instances: Instances, vertices: Vertices, label: Bools, train_rows: Ints, valid: Ints, rng: Generator
    ) -> None:
        config, weights = self.config, class_weights(label[train_rows])
        self.widths = vertices.embedding.shape[1], vertices.features.shape[1]

        def losses() -> Iterator[Tensor]:
            for batch in shuffled_batches(len(train_rows), config.batch_size, rng):
                rows = np.sort(train_rows[batch])
                target, weight = (
                    network.tensor(label[rows].astype(np.int64)),
                    network.tensor(weights.astype(np.float32)),
                )
                yield nn.functional.cross_entropy(network(instances[rows], vertices), target, weight)

        def validate() -> float:
            wrongness = self.scores(instances, vertices, valid) * np.where(label[valid], -1, 1)
            return float(np.average(np.logaddexp(0, wrongness), weights=weights[label[valid].astype(int)]))

        with seeded(rng):
            self._network = network = self.build(*self.widths).to(pick_device(config.device))
            optimizer = torch.optim.Adagrad(
                network.parameters(), config.learning_rate, weight_decay=config.weight_decay
            )
            self.weights = train(network, config, losses, validate, optimizer).weights

    def score(self, batch: Instances, vertices: Vertices) -> Floats:
        with torch.no_grad():
            logits = self._network(batch, vertices)
        return (logits[:, 1] - logits[:, 0]).cpu().numpy()

    @cached_property
    def _network(self) -> EgoNetwork:
        return restore(self.build(*self.widths), self.weights)
