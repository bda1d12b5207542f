"""TAN, the Topic-Aware Attention Network (Wang, Yang and Shi, CIKM 2021)."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import polars as pl
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn
from torch.nn import functional

from ripplecast.questions.spread.neural import SequenceConfig, SequenceModel
from ripplecast.questions.spread.sequences import LONGEST, Batch, Network, Sequences
from ripplecast.questions.spread.topics import describe_topics

_TEMPERATURE = 3  # of the topic context
_TIME_BINS, _LOG_SPAN = 64, 20  # bins of log(1 + seconds), up to 15 years
_WARM_UP = 500  # steps


class TanConfig(SequenceConfig):
    topics: int = Field(5, ge=1, le=64)
    dimensions: int = Field(32, ge=2, le=512)  # of each topic
    layers: int = Field(3, ge=1, le=12)
    positions: Literal["apart", "added"] = "apart"
    decay: bool = True
    prototype_weight: NonNegativeFloat = 5  # over an epoch
    learning_rate: PositiveFloat = 1 / 8  # times the schedule


class TanNetwork(Network):
    def __init__(self, config: TanConfig, users: int, text_width: int) -> None:
        super().__init__()
        self.config, topics, width = config, config.topics, config.dimensions

        def normal(*shape: int, scale: float = 1) -> nn.Parameter:
            return nn.Parameter(torch.randn(shape) * scale / math.sqrt(width))

        self.users, self.positions = normal(users + 1, topics, width, scale=0.1), normal(LONGEST, width)
        self.prototypes, self.text = normal(topics, width), nn.Linear(text_width, width, bias=False)
        self.user_maps = normal(config.layers, 2, topics, width, width, scale=0.3)  # queries and keys
        self.position_maps = normal(2, topics, width, width, scale=0.3)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2 * config.layers))
        self.decay = nn.Parameter(torch.zeros(topics, _TIME_BINS))
        self.feed = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, batch: Batch) -> Tensor:
        length = batch.user.shape[1]
        states = functional.embedding(batch.user, self.users.flatten(1)).unflatten(2, self.users.shape[1:])
        states = states.permute(2, 0, 1, 3)  # topics by rows by positions by numbers
        # A LayerNorm would undo the topic weights, so they are applied after each one.
        weights = self._topic_context(states, batch.text)
        bias = torch.full((length, length), -math.inf, device=states.device).triu(1)
        if self.config.positions == "added":
            states = states + self.positions[:length]
        else:
            queries, keys = self.positions[:length] @ self.position_maps
            bias = bias + (queries @ keys.mT / math.sqrt(2 * self.config.dimensions))[:, None]
        states = self.dropout(states)
        for layer, maps in enumerate(self.user_maps):
            if self.config.decay and layer == self.config.layers - 1:
                bias = bias + self._time_decay(batch.time)
            states = self.norms[2 * layer](states) * weights
            states = self.norms[2 * layer + 1](states + self.dropout(self._attend(states, maps, bias)))
        return ((states + self.feed(states)) * weights).permute(1, 2, 0, 3)

    def targets(self) -> Tensor:
        return self.users[:-1]

    def penalty(self) -> Tensor:
        """Each of a user's vectors should be nearest to its own topic's prototype."""
        lengths = torch.linalg.vector_norm(self.users, dim=2).flatten()
        cosines = functional.normalize(self.prototypes, dim=1) @ self.users.flatten(0, 1).T / lengths
        own = cosines.unflatten(1, self.users.shape[:2]).diagonal(dim1=0, dim2=2)
        return self.config.prototype_weight * (cosines.exp().sum(0).log().sum() - own.sum())

    def _topic_context(self, users: Tensor, text: Tensor) -> Tensor:
        """How well each of a user's topics fits the text; all 1 where there is none."""
        wording = functional.normalize(self.text(text), dim=1)[:, None]
        cosines = (users * wording).sum(3, keepdim=True) / torch.linalg.vector_norm(users, dim=3, keepdim=True)
        return self.config.topics * (cosines / _TEMPERATURE).softmax(0)

    def _attend(self, states: Tensor, maps: Tensor, bias: Tensor) -> Tensor:
        queries, keys = (torch.bmm(states.flatten(1, 2), part).view_as(states) for part in maps)
        return ((queries / math.sqrt(2 * self.config.dimensions)) @ keys.mT + bias).softmax(3) @ states

    def _time_decay(self, time: Tensor) -> Tensor:
        apart = (time[:, :, None] - time[:, None]).clamp(min=0).log1p()
        bins = (apart * (_TIME_BINS / _LOG_SPAN)).long().clamp(max=_TIME_BINS - 1)
        return self.decay.gather(1, bins.flatten().expand(len(self.decay), -1)).unflatten(1, bins.shape)


class Tan(SequenceModel):
    config: TanConfig
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "one topic": {"topics": 1},
        "added positions": {"positions": "added"},
        "no decay": {"decay": False},
        "no text": {"encoder": "none"},
    }
    topics: pl.DataFrame = pl.DataFrame()

    def build(self) -> Network:
        return TanNetwork(self.config, len(self.users), len(self.wording.centre))

    def rate(self, step: int) -> float:
        return min((step + 1) ** -0.5, (step + 1) / _WARM_UP**1.5)

    def describe(self, network: Network, data: Sequences, texts: pl.Series) -> None:
        self.topics = describe_topics(network, data, texts, self.users)
