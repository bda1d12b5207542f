"""TAN's baselines without attention: a recurrent network over the users, whose state is joined to the text."""

from __future__ import annotations

from typing import ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn

from ripplecast.questions.spread.neural import SequenceConfig, SequenceModel
from ripplecast.questions.spread.sequences import Batch, Network

_TEXT_WIDTH = 32


class RecurrentConfig(SequenceConfig):
    dimensions: int = Field(160, ge=2, le=2048)


class RecurrentNetwork(Network):
    def __init__(self, cell: type[nn.RNNBase], config: RecurrentConfig, users: int, text_width: int) -> None:
        super().__init__()
        width = config.dimensions
        self.users = nn.Embedding(users + 1, width)
        nn.init.normal_(self.users.weight, std=width**-0.5)
        self.cell, self.dropout = cell(width, width, batch_first=True), nn.Dropout(config.dropout)
        self.text = nn.Linear(text_width, _TEXT_WIDTH, bias=False)
        self.output = nn.Linear(width + _TEXT_WIDTH + 1, users, bias=False)  # its last column is the bias

    def forward(self, batch: Batch) -> Tensor:
        states = self.cell(self.dropout(self.users(batch.user)))[0]
        text = self.text(batch.text)[:, None].expand(-1, states.shape[1], -1)
        return nn.functional.pad(self.dropout(torch.cat([states, text], 2)), (0, 1), value=1)[:, :, None]

    def targets(self) -> Tensor:
        return self.output.weight[:, None]


class RnnDoc(SequenceModel):
    config: RecurrentConfig
    cell: ClassVar[type[nn.RNNBase]] = nn.RNN

    def build(self) -> Network:
        return RecurrentNetwork(self.cell, self.config, len(self.users), len(self.wording.centre))


class GruDoc(RnnDoc):
    cell = nn.GRU
