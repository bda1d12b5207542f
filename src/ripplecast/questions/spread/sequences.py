"""Cascades as padded tensors, and the softmax over the users who are not yet in them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus.prefixes import Prefixes

LONGEST = 500  # users of a cascade that a network reads
_MOST_CELLS = 2_048  # of a batch, so that attention over long cascades stays small
_MOST_SCORES = 4_000_000  # held at once


class Batch(NamedTuple):
    """Rows are padded at the end. A network's users are numbered from 0; one past the last is any other user."""

    user: Tensor
    time: Tensor  # seconds since the row's first post
    text: Tensor
    length: Tensor


class Network(torch.nn.Module, ABC):
    """A user's score is the largest, over the topics, of the product of the cascade's vector and theirs."""

    @abstractmethod
    def forward(self, batch: Batch) -> Tensor:
        """Rows by positions by topics by numbers. A position sees none after it."""

    @abstractmethod
    def targets(self) -> Tensor:
        """Users by topics by numbers."""

    def penalty(self) -> Tensor | float:
        """What an epoch adds to the loss, in equal parts over its batches."""
        return 0.0


@dataclass(frozen=True)
class Sequences:
    prefixes: Prefixes  # in the network's numbering
    text: Floats
    stranger: int
    device: torch.device

    def groups(self, rows: Ints, size: int) -> list[Ints]:
        """Batches of rows of like length, which need little padding. Equal lengths keep the order given."""
        lengths = np.clip(self.prefixes.lengths[rows], 1, LONGEST)
        order = np.argsort(-lengths, kind="stable")
        groups, first = [], 0
        while first < len(rows):
            count = min(size, _MOST_CELLS // lengths[order[first]])
            groups.append(rows[order[first : first + count]])
            first += count
        return groups

    def batch(self, rows: Ints) -> Batch:
        """A long row keeps its author and its end. An empty one stands as a stranger alone."""
        start = self.prefixes.indptr[rows, None]
        whole = self.prefixes.indptr[rows + 1, None] - start
        length = np.clip(whole, 1, LONGEST)
        place = np.arange(length.max())
        real = place < np.minimum(whole, LONGEST)
        entry = (start + place + (place > 0) * (whole - length))[real]
        user, time = np.full(real.shape, self.stranger), np.zeros(real.shape)
        user[real], time[real] = self.prefixes.user[entry], self.prefixes.time[entry]
        parts = user, np.maximum(time - time[:, :1], 0).astype(np.float32), self.text[rows], length[:, 0]
        return Batch(*(torch.as_tensor(part, device=self.device) for part in parts))


class Steps(NamedTuple):
    """Every position of a batch whose next user the network knows."""

    row: Tensor
    place: Tensor
    state: Tensor
    truth: Tensor


def steps_of(network: Network, batch: Batch) -> Steps:
    row, place = torch.nonzero(batch.user[:, 1:] < len(network.targets()), as_tuple=True)
    return Steps(row, place, network(batch)[row, place], batch.user[row, place + 1])


def scores(states: Tensor, targets: Tensor) -> Tensor:
    """Of every target for every state."""
    return torch.bmm(states.transpose(0, 1), targets.permute(1, 2, 0)).amax(0)


def score_blocks(count: int, targets: Tensor) -> list[slice]:
    size = max(_MOST_SCORES // (targets.shape[0] * targets.shape[1]), 1)
    return [slice(first, first + size) for first in range(0, count, size)]


def cross_entropy(network: Network, batch: Batch, rivals: Tensor, log_weight: Tensor) -> Tensor:
    """Summed over the steps. The true user competes with `rivals`, each of whom stands for `log_weight` users."""
    steps, targets = steps_of(network, batch), network.targets()
    against = torch.bmm(steps.state.transpose(0, 1), targets[rivals].permute(1, 2, 0))
    against = _best_topic(against) + log_weight
    against = against.masked_fill(_places(batch, len(targets))[:, rivals][steps.row] <= steps.place[:, None] + 1, -1e4)
    true = (steps.state * targets[steps.truth]).sum(2).amax(1)
    return (torch.logaddexp(against.logsumexp(1), true) - true).sum()


def true_ranks(network: Network, batch: Batch) -> Tensor:
    """At each step, among all the users who are not yet in the cascade."""
    steps, targets = steps_of(network, batch), network.targets()
    places, ranks = _places(batch, len(targets))[:, :-1], [steps.truth[:0]]
    for block in score_blocks(len(steps.row), targets):
        found = scores(steps.state[block], targets)
        ahead = found >= found.gather(1, steps.truth[block, None])
        ranks.append((ahead & (places[steps.row[block]] > steps.place[block, None])).sum(1))
    return torch.cat(ranks)


def _best_topic(by_topic: Tensor) -> Tensor:
    """`amax(0)` with a cheaper gradient, which does not share itself among ties."""
    with torch.no_grad():
        best = (by_topic == by_topic.amax(0)).to(by_topic.dtype)
    return (by_topic * best).sum(0)


def _places(batch: Batch, users: int) -> Tensor:
    """Where each user stands in each row; `LONGEST` and more if nowhere."""
    places = torch.full((len(batch.user), users + 1), LONGEST + 1, dtype=torch.int16, device=batch.user.device)
    return places.scatter_(1, batch.user, torch.arange(batch.user.shape[1]).to(places).expand_as(batch.user))
