"""Deep fusion of temporal process and content (Liao et al., 2019): a gate mixes four views of a post by its age."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, get_args

import numpy as np
import polars as pl
import torch
from numpy.random import Generator
from torch import Tensor, nn

from ripplecast.arrays import flat
from ripplecast.learning.neural import NeuralConfig
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.features import GROUPS, Scaler
from ripplecast.questions.popularity.literature.common import networks
from ripplecast.questions.popularity.literature.common.curves import BINS
from ripplecast.questions.popularity.literature.common.networks import GROWTH, Loss, NetworkModel, Reader, dense, pooled
from ripplecast.questions.popularity.literature.common.vocabulary import PADDING, Vocabulary, tokens
from ripplecast.times import DAY, HOUR

Part = Literal["trend", "bursts", "text", "metadata"]
PARTS = get_args(Part)
_WIDTH, _SENTENCES, _WORDS, _DROPOUT = 64, 4, 24, 0.3
_SENTENCE = r"[^。！？!?.；;】\n]+[。！？!?.；;】]*"
_CUT_SHARE = 0.3  # of training rows are cut at an earlier slice
_AGES = 3


class DftcConfig(NeuralConfig):
    only: Part | None = None
    gated: bool = True  # otherwise the parts are concatenated


class Dftc(NetworkModel):
    config: DftcConfig
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        **{f"{part} alone": {"only": part} for part in PARTS},
        "concatenated": {"gated": False},
    }
    drafts = any_age = True

    def study(self, examples: Examples, rng: Generator) -> None:
        self.words = Vocabulary.fit(flat(tokens(examples.text)))
        self.scaler = Scaler.fit(examples.features.only(*{*GROUPS} - {"propagation"}))

    def reader(self, examples: Examples) -> Reader:
        sentences = examples.text.str.extract_all(_SENTENCE)
        words = [
            self.words.padded(tokens(sentences.list.get(place, null_on_oob=True).cast(pl.String)), _WORDS)
            for place in range(_SENTENCES)
        ]
        return networks.by_row(
            examples.events.bins(examples.window, BINS),
            np.where(examples.window > 0, BINS, 0),
            np.column_stack([examples.window / BINS, examples.horizon]),
            np.stack(words, axis=1),
            np.column_stack([self.scaler(examples.features), np.ones(len(examples))]),  # never without a column
        )

    def build(self) -> nn.Module:
        return _Network(len(self.words), len(self.scaler.names) + 1, self.level, self.config)

    def loss(self, network: nn.Module) -> Loss:
        def at_random_ages(inputs: Sequence[Tensor], labels: Tensor) -> Tensor:
            counts, seen, *rest = inputs
            earlier = (torch.rand_like(seen, dtype=torch.float32) / _CUT_SHARE * seen).long().minimum(seen)
            labels[:, GROWTH] = torch.log2(2 ** labels[:, GROWTH] + (counts * ~_before(earlier)).sum(dim=1))
            return networks.supervised(network(counts, earlier, *rest), labels)

        return at_random_ages


class _Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(_WIDTH, _WIDTH // 4), nn.Tanh(), nn.Linear(_WIDTH // 4, 1))

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        return pooled(states, self.score(states)[..., 0], present)


class _Network(nn.Module):
    def __init__(self, words: int, columns: int, level: float, config: DftcConfig) -> None:
        super().__init__()
        self.kept, self.gated = [PARTS.index(config.only)] if config.only else list(range(len(PARTS))), config.gated
        self.trend = nn.LSTM(1, _WIDTH, batch_first=True)
        self.bursts = nn.Conv1d(1, _WIDTH, 3, padding=1)
        self.words, self.metadata = networks.embedding(words, _WIDTH), dense(columns, _WIDTH)
        self.over_slices, self.over_words, self.over_sentences = _Attention(), _Attention(), _Attention()
        joined, self.dropout = len(self.kept) * _WIDTH, nn.Dropout(_DROPOUT)
        self.gate = nn.Linear(joined + _AGES, len(self.kept))
        self.head = networks.head(level, (_WIDTH if self.gated else joined) + _AGES, _WIDTH, outputs=2)

    def forward(self, counts: Tensor, seen: Tensor, spans: Tensor, words: Tensor, metadata: Tensor) -> Tensor:
        """Only the first `seen` slices of `counts` are read. `spans` are a slice's length and the horizon."""
        present, spelled = _before(seen), words != PADDING
        series = counts.log1p() * present
        trend = networks.state_at(self.trend(series[..., None])[0], seen - 1) * present[:, :1]
        bursts = self.over_slices(self.bursts(series[:, None]).relu().mT, present)
        text = self.over_sentences(self.over_words(self.words(words), spelled), spelled.any(dim=2))
        parts = torch.stack([trend, bursts, self.dropout(text), self.dropout(self.metadata(metadata))], 1)[:, self.kept]
        ages = torch.stack([seen / BINS, (seen * spans[:, 0] / HOUR).log1p(), (spans[:, 1] / DAY).log()], dim=1)
        mixed = parts.flatten(1)
        if self.gated:
            mixed = (self.gate(torch.cat([mixed, ages], dim=1)).softmax(dim=1)[..., None] * parts).sum(dim=1)
        return self.head(torch.cat([mixed, ages], dim=1))


def _before(seen: Tensor) -> Tensor:
    return torch.arange(BINS, device=seen.device) < seen[:, None]
