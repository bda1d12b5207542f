"""PreNets (Wu et al., 2018): a neural point process forecasts, while a critic that knows the features objects."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from ripplecast.learning.neural import NeuralConfig
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.features import Scaler
from ripplecast.questions.popularity.literature.common import networks
from ripplecast.questions.popularity.literature.common.networks import GROWTH, Loss, NetworkModel, Reader

_WIDTH, _LATEST = 32, 40
_CRITIC_STEPS, _PENALTY, _ADVERSARY = 5, 10, 0.1
_LEAST_DEVIATION = 0.2  # of a log gap: times tie, and a tie would otherwise be infinitely likely
_LOG_UNIT = 3  # brings log seconds and log counts near 1
_TEMPORAL = ("propagation.count", "propagation.pace", "propagation.trend", "time.")


class PreNetsConfig(NeuralConfig):
    critic: bool = True


class PreNets(NetworkModel):
    config: PreNetsConfig
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {"no critic": {"critic": False}}

    def study(self, examples: Examples, rng: Generator) -> None:
        features = examples.features
        self.scaler = Scaler.fit(features.named([name for name in features.names if name.startswith(_TEMPORAL)]))

    def reader(self, examples: Examples) -> Reader:
        """A step for each of the latest posts, and a last one for the silence until the window closes."""
        events, window = examples.events, examples.window[:, None]
        last = np.minimum(events.lengths, _LATEST)
        place = (events.lengths - last)[:, None] + np.arange(-1, _LATEST + 1)
        entry = events.indptr[:-1, None] + np.clip(place, 0, events.lengths[:, None] - 1)
        age = np.where(place < events.lengths[:, None], events.age[entry], window)
        count = np.minimum(place[:, 1:], events.lengths[:, None] - 1)
        steps = np.stack([np.log1p(np.diff(age)) / _LOG_UNIT, np.log1p(count) / _LOG_UNIT, age[:, 1:] / window], axis=2)
        return networks.by_row(steps, last, self.scaler(examples.features))

    def build(self) -> nn.Module:
        return _Interpreter(self.level)

    def loss(self, network: nn.Module) -> Loss:
        critic = _Critic(len(self.scaler.names), self.level, self.config.learning_rate, next(network.parameters()))

        def adversarial(inputs: Sequence[Tensor], labels: Tensor) -> Tensor:
            steps, last, features = inputs
            forecast, surprise = network.interpret(steps, last)
            loss = networks.supervised(forecast, labels) + surprise
            if not self.config.critic:
                return loss
            for _ in range(_CRITIC_STEPS):
                critic.improve(features, labels[:, GROWTH, None], forecast.detach())
            return loss - _ADVERSARY * critic.score(features, forecast).mean()

        return adversarial


class _Interpreter(nn.Module):
    def __init__(self, level: float) -> None:
        super().__init__()
        self.gru, self.next_gap = nn.GRU(3, _WIDTH, batch_first=True), nn.Linear(_WIDTH, 2)
        self.head = networks.head(level, _WIDTH, _WIDTH)

    def forward(self, steps: Tensor, last: Tensor, _: Tensor) -> Tensor:
        return self.interpret(steps, last)[0]

    def interpret(self, steps: Tensor, last: Tensor) -> tuple[Tensor, Tensor]:
        """The forecast, and the mean negative log-likelihood of the gaps. They are log-normal; the last is censored."""
        steps = steps[:, : last.max() + 1]
        states = self.gru(steps - 0.5)[0]
        centre, spread = self.next_gap(states[:, :-1]).unbind(dim=2)
        deviation = nn.functional.softplus(spread) + _LEAST_DEVIATION
        score = (steps[:, 1:, 0] - centre) * _LOG_UNIT / deviation
        ahead = last[:, None] - torch.arange(1, steps.shape[1], device=steps.device)
        surprise = torch.where(ahead > 0, score**2 / 2 + deviation.log(), -torch.special.log_ndtr(-score))
        return self.head(networks.state_at(states, last)), surprise[ahead >= 0].mean()


class _Critic:
    """It scores (features, log growth) pairs, true ones above forecasts: a Wasserstein game with a gradient penalty."""

    def __init__(self, columns: int, level: float, rate: float, beside: Tensor) -> None:
        self.level, self.layers = level, networks.head(0, columns + 1, _WIDTH).to(beside.device)
        self.optimizer = torch.optim.Adam(self.layers.parameters(), rate, fused=True)

    def score(self, features: Tensor, growth: Tensor) -> Tensor:
        return self.layers(torch.cat([features, growth - self.level], dim=1))

    def improve(self, features: Tensor, truth: Tensor, forecast: Tensor) -> None:
        between = torch.lerp(truth, forecast, torch.rand_like(truth)).requires_grad_()
        true, false, mixed = self.score(features.repeat(3, 1), torch.cat([truth, forecast, between])).chunk(3)
        (slope,) = torch.autograd.grad(mixed.sum(), between, create_graph=True)
        self.optimizer.zero_grad()
        (false - true + _PENALTY * (slope.abs() - 1).relu() ** 2).mean().backward()
        self.optimizer.step()
