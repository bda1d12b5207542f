"""DeepCas (Li et al., 2017): a cascade is a bag of random walks on its tree, read without regard to time."""

from __future__ import annotations

import numpy as np
import polars as pl
import torch
from numpy.random import Generator
from pydantic import PositiveInt
from torch import Tensor, nn

from ripplecast.arrays import Array, Floats, Ints, offsets
from ripplecast.graph.adjacency import Graph
from ripplecast.ids import UNKNOWN
from ripplecast.learning.neural import NeuralConfig
from ripplecast.questions.popularity.events import Events
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.common.networks import NetworkModel, Reader, embedding, head
from ripplecast.questions.popularity.literature.common.vocabulary import PADDING, Vocabulary, parents, require_reposters

_WIDTH = 32


class DeepCasConfig(NeuralConfig):
    walks: PositiveInt = 100
    steps: PositiveInt = 10


class DeepCas(NetworkModel):
    config: DeepCasConfig

    def study(self, examples: Examples, rng: Generator) -> None:
        require_reposters(examples)
        self.users = Vocabulary.fit(examples.users)
        self.draws = rng.random((self.config.steps, self.config.walks))

    def reader(self, examples: Examples) -> Reader:
        """Most walks read alike, since most users are rare, so the network is given each distinct one once."""
        user = np.append(self.users.rows(examples.users), PADDING).astype(np.int32)
        every = user[walks(examples.events, self.draws)].reshape(-1, self.config.steps)
        kind = pl.from_numpy(every, orient="row").to_struct().rank("dense").to_numpy().astype(np.int64) - 1
        distinct = every[np.unique(kind, return_index=True)[1]]
        kind, size = kind.reshape(len(examples), -1), np.log(examples.events.lengths)

        def read(rows: Ints) -> list[Array]:
            used, place = np.unique(kind[rows], return_inverse=True)
            return [distinct[used], place, size[rows]]

        return read

    def build(self) -> nn.Module:
        return _Network(len(self.users), self.config.steps, self.level)


def walks(events: Events, draws: Floats) -> Ints:
    """Entries by row, walk and step; UNKNOWN after a leaf. A start or a child is chosen by its out-degree plus 1.

    Every cascade uses the same `draws`, by step and walk, so that its walks do not depend on its batch.
    """
    tree = Graph.of(parents(events), np.arange(len(events.age)), len(events.age))
    weight, child = tree.degrees + 1, np.append(tree.indices, UNKNOWN)
    at = _pick(offsets(weight), events.indptr[:-1, None], events.indptr[1:, None], draws[0])
    found, running = np.full((*at.shape, len(draws)), UNKNOWN, np.int32), offsets(weight[tree.indices])
    found[:, :, 0] = at
    for step in range(1, len(draws)):
        row, walk = np.nonzero(np.append(tree.degrees, 0)[found[:, :, step - 1]])
        at = found[row, walk, step - 1]
        found[row, walk, step] = child[_pick(running, tree.indptr[at], tree.indptr[at + 1], draws[step, walk])]
    return found


def _pick(running: Ints, start: Ints, end: Ints, draws: Floats) -> Ints:
    mark = running[start] + (draws * (running[end] - running[start])).astype(np.int64)
    return np.searchsorted(running, mark, side="right") - 1


class _Network(nn.Module):
    def __init__(self, users: int, steps: int, level: float) -> None:
        super().__init__()
        self.users, self.gru = embedding(users, _WIDTH), nn.GRU(_WIDTH, _WIDTH, batch_first=True, bidirectional=True)
        self.over_steps, self.patience = nn.Parameter(torch.zeros(steps)), nn.Parameter(torch.tensor([0.0, 1.0]))
        self.head = head(level, 2 * _WIDTH, _WIDTH, _WIDTH // 2)

    def forward(self, distinct: Tensor, place: Tensor, size: Tensor) -> Tensor:
        """Attention over walks is geometric: the larger a cascade, the more of its walks count."""
        paths = self.over_steps.softmax(dim=0) @ self.gru(self.users(distinct))[0]
        going_on = nn.functional.logsigmoid(self.patience[0] + self.patience[1] * size)
        weights = (going_on[:, None] * torch.arange(place.shape[1], device=place.device)).clamp(min=-30).exp()
        return self.head((weights[:, None] @ nn.functional.embedding(place, paths))[:, 0].asinh())
