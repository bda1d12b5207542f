"""Coupled graph networks (Cao et al., 2020): one spreads who is active, the other who is influential, each gating
the other."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from ripplecast.arrays import Floats
from ripplecast.learning.neural import NeuralConfig
from ripplecast.learning.ridge import Ridge
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.common.networks import GROWTH, OBSERVED, Loss, NetworkModel, Reader
from ripplecast.questions.popularity.literature.common.surroundings import TRAITS, surroundings
from ripplecast.questions.popularity.literature.common.vocabulary import require_reposters
from ripplecast.questions.popularity.model import Estimate

_WIDTH, _ROUNDS = 8, 3
_RELUCTANCE = 4.0  # minus the log-odds that a user with no active followee starts at
_STAND_IN = 2  # its column in the traits
_UNSEEN = 10.0  # followers that a stand-in starts by standing for


class CoupledGnnConfig(NeuralConfig):
    coupled: bool = True  # otherwise influence is not spread, and one network is left


class CoupledGnn(NetworkModel):
    """Relative error favours low forecasts, so a line fitted on the training cascades corrects the sum of states."""

    config: CoupledGnnConfig
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {"one network": {"coupled": False}}

    def study(self, examples: Examples, rng: Generator) -> None:
        require_reposters(examples)

    def reader(self, examples: Examples) -> Reader:
        found = surroundings(examples)
        return lambda rows: [np.zeros(len(rows)), *found.batch(rows)]

    def build(self) -> nn.Module:
        return _Network(coupled=self.config.coupled)

    def loss(self, network: nn.Module) -> Loss:
        def relative(inputs: Sequence[Tensor], labels: Tensor) -> Tensor:
            return _relative_error(network(*inputs)[:, GROWTH], labels[:, GROWTH], labels[:, OBSERVED])

        return relative

    def error(self, outputs: Floats, examples: Examples) -> float:
        return float(_relative_error(outputs[:, GROWTH], examples.log_growth, examples.observed))

    def descend(self, examples: Examples, held: Examples | None, rng: Generator) -> None:
        super().descend(examples, held, rng)
        self.line = Ridge.fit(self.outputs(examples), examples.log_growth)

    def estimate(self, examples: Examples) -> Estimate:
        return Estimate(self.line.predict(self.outputs(examples)))


def _relative_error(guess: Any, truth: Any, observed: Any) -> Any:
    """Of the number of participants, the author included."""
    return (((2**guess - 2**truth) / (observed + 2**truth)) ** 2).mean()


class _Round(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.influence_gate = nn.Sequential(nn.Linear(2 * _WIDTH, _WIDTH), nn.Tanh(), nn.Linear(_WIDTH, 1))
        self.mix = nn.Parameter(torch.tensor([1.0, 1.0, -_RELUCTANCE]))  # own state, followees' states, a constant
        self.state_gate, self.attention = nn.Linear(1, 1), nn.Linear(2 * _WIDTH, 1)
        self.own, self.heard = nn.Linear(_WIDTH, _WIDTH), nn.Linear(_WIDTH, _WIDTH, bias=False)

    def state(self, state: Tensor, pairs: Tensor, source: Tensor, target: Tensor) -> Tensor:
        pushes = nn.functional.softplus(_RELUCTANCE * self.influence_gate(pairs)) * state.index_select(0, source)
        return (self.mix[0] * state + self.mix[1] * _into(target, pushes, state) + self.mix[2]).sigmoid()

    def influence(self, influence: Tensor, state: Tensor, pairs: Tensor, source: Tensor, target: Tensor) -> Tensor:
        heed = self.attention(pairs).clamp(-10, 10).exp()
        heed = heed / _into(target, heed, state).index_select(0, target)
        sent = self.state_gate(state.index_select(0, source)).sigmoid() * heed * pairs[:, :_WIDTH]
        return (self.own(influence) + self.heard(_into(target, sent, state))).relu()


class _Network(nn.Module):
    def __init__(self, *, coupled: bool) -> None:
        super().__init__()
        self.coupled, self.start = coupled, nn.Linear(TRAITS, _WIDTH)
        self.rounds = nn.ModuleList(_Round() for _ in range(_ROUNDS))
        self.unseen = nn.Parameter(torch.tensor(_UNSEEN).log())

    def forward(
        self, zeros: Tensor, row: Tensor, member: Tensor, weight: Tensor, traits: Tensor, source: Tensor, target: Tensor
    ) -> Tensor:
        member, influence = member[:, None], self.start(traits)
        state = member.float()
        for step in self.rounds:
            pairs = torch.cat([influence.index_select(0, source), influence.index_select(0, target)], dim=1)
            if self.coupled and step is not self.rounds[-1]:
                influence = step.influence(influence, state, pairs, source, target)
            state = step.state(state, pairs, source, target).masked_fill(member, 1)
        users = weight * (self.unseen * traits[:, _STAND_IN]).exp()
        return torch.log2(1 + zeros.index_add(0, row, (state * ~member)[:, 0] * users))[:, None]


def _into(target: Tensor, values: Tensor, nodes: Tensor) -> Tensor:
    """Each node's sum over the edges that lead to it."""
    return values.new_zeros(len(nodes), values.shape[1]).index_add(0, target, values)
