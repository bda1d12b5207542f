"""A bidirectional LSTM that reads the text and nothing else (Stokowiec et al., 2017)."""

from __future__ import annotations

import numpy as np
import torch
from numpy.random import Generator
from pydantic import PositiveFloat
from torch import Tensor, nn

from ripplecast.arrays import flat
from ripplecast.errors import TooLittleData
from ripplecast.learning.neural import NeuralConfig
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.common.networks import (
    GROWTH,
    NetworkModel,
    Reader,
    by_row,
    embedding,
    head,
    state_at,
)
from ripplecast.questions.popularity.literature.common.vocabulary import PADDING, Vocabulary, tokens
from ripplecast.questions.popularity.model import Estimate

_WIDTH, _LONGEST, _DROPOUT = 64, 64, 0.3
_REMEMBER = 3.0  # the forget gates' first bias, so that an end state starts by holding the whole text


class BiLstmConfig(NeuralConfig):
    learning_rate: PositiveFloat = 0.0005  # at the usual rate it learns the texts by heart within an epoch or two


class BiLstm(NetworkModel):
    config: BiLstmConfig
    drafts = True

    def study(self, examples: Examples, rng: Generator) -> None:
        self.words = Vocabulary.fit(flat(tokens(examples.text)))
        if not len(self.words.ids):
            raise TooLittleData("This model reads only the text, and these posts have none. Use `auto`.")

    def reader(self, examples: Examples) -> Reader:
        words = tokens(examples.text).list.head(_LONGEST)
        both_ways = [self.words.padded(way, _LONGEST) for way in (words, words.list.reverse())]
        return by_row(np.stack(both_ways, axis=1))

    def descend(self, examples: Examples, held: Examples | None, rng: Generator) -> None:
        """Text says so little that the last steps' jitter in the output's level would outweigh it: undo that."""
        super().descend(examples, held, rng)
        self.shift = self.level - float(self.outputs(examples)[:, GROWTH].mean())

    def estimate(self, examples: Examples) -> Estimate:
        found = super().estimate(examples)
        return Estimate(found.log_growth + self.shift, found.chance)

    def build(self) -> nn.Module:
        return _Network(len(self.words), self.level)


class _Network(nn.Module):
    """Two LSTMs on texts padded at their ends give what a packed BiLSTM would, in a fraction of its time."""

    def __init__(self, words: int, level: float) -> None:
        super().__init__()
        self.words, self.dropout = embedding(words, _WIDTH), nn.Dropout(_DROPOUT)
        self.ways = nn.ModuleList(nn.LSTM(_WIDTH, _WIDTH, batch_first=True) for _ in range(2))
        for lstm in self.ways:
            nn.init.constant_(lstm.bias_hh_l0[_WIDTH : 2 * _WIDTH], _REMEMBER)
        self.head = head(level, 2 * _WIDTH, outputs=2)

    def forward(self, words: Tensor) -> Tensor:
        lengths = (words[:, 0] != PADDING).sum(dim=1).clamp(min=1)
        vectors = self.dropout(self.words(words[:, :, : lengths.max()]))
        ends = [state_at(lstm(vectors[:, way])[0], lengths - 1) for way, lstm in enumerate(self.ways)]
        return self.head(self.dropout(torch.cat(ends, dim=1)))
