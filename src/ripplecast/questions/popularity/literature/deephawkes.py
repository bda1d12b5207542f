"""DeepHawkes (Cao et al., 2017): a Hawkes process's influence, self-excitation and decay, each learned by a network."""

from __future__ import annotations

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from ripplecast.arrays import Array, Ints, owners, spans
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.common.networks import NetworkModel, Reader, embedding, head
from ripplecast.questions.popularity.literature.common.vocabulary import Vocabulary, parents, require_reposters

_WIDTH, _SLICES, _DROPOUT = 32, 6, 0.2
_DEEPEST = 16  # a deeper repost's path is cut to the author and its own user
_DECAY_SPEED = 10  # the six decay weights have far to go, at the rate that suits the other thousands


class DeepHawkes(NetworkModel):
    def study(self, examples: Examples, rng: Generator) -> None:
        require_reposters(examples)
        self.users = Vocabulary.fit(examples.users)

    def reader(self, examples: Examples) -> Reader:
        """Paths share their starts, so each cascade is read as a tree, a level at a time."""
        events, user, deep = examples.events, self.users.rows(examples.users), examples.events.depth > _DEEPEST
        up = np.where(deep, 0, parents(events) - events.indptr[events.owner])
        level = np.where(deep, 1, events.depth)
        age = np.minimum(events.age / examples.window[events.owner] * _SLICES, _SLICES - 1).astype(np.int64)

        def read(rows: Ints) -> list[Array]:
            lengths = events.indptr[rows + 1] - events.indptr[rows]
            entries, starts = spans(events.indptr[rows], lengths), np.append(0, np.cumsum(lengths))
            order, owner = np.argsort(level[entries], kind="stable"), owners(starts)
            parent = np.argsort(order)[starts[owner] + up[entries]]
            return [user[entries[order]], parent[order], age[entries[order]], owner[order], np.bincount(level[entries])]

        return read

    def build(self) -> nn.Module:
        return _Network(len(self.users), self.level)


class _Network(nn.Module):
    def __init__(self, users: int, level: float) -> None:
        super().__init__()
        self.users, self.gru = embedding(users, _WIDTH), nn.GRUCell(_WIDTH, _WIDTH)
        self.decay = nn.Parameter(torch.zeros(_SLICES))
        self.head, self.dropout = head(level, _WIDTH, _WIDTH, _WIDTH // 2), nn.Dropout(_DROPOUT)

    def forward(self, user: Tensor, parent: Tensor, age: Tensor, owner: Tensor, levels: Tensor) -> Tensor:
        sizes = levels.tolist()
        vectors = self.users(user).split(sizes)
        states = self.gru(self.dropout(vectors[0]))
        for vector, above in zip(vectors[1:], parent.split(sizes)[1:], strict=True):
            states = torch.cat([states, self.gru(vector, states.index_select(0, above))])
        weights = nn.functional.softplus(_DECAY_SPEED * self.decay).index_select(0, age)
        sums = states.new_zeros(sizes[0], _WIDTH).index_add(0, owner, states * weights[:, None])
        return self.head(sums.asinh())  # the sum grows with the count, and the label with its log
