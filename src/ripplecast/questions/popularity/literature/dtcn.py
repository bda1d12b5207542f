"""The deep temporal context network (Wu et al., 2017): a post is judged beside earlier ones and how they did."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from ripplecast.arrays import Array, Floats, Ints
from ripplecast.errors import TooLittleData
from ripplecast.learning.neural import NeuralConfig
from ripplecast.questions.popularity.events import places
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.common.columns import Columns
from ripplecast.questions.popularity.literature.common.networks import NetworkModel, Reader, dense, head, pooled
from ripplecast.times import DAY, HOUR, WEEK

_WIDTH, _CONTEXT, _DROPOUT = 64, 10, 0.3
_CYCLES = np.array([DAY, WEEK, 365.25 * DAY])  # hour, weekday and month


class DtcnConfig(NeuralConfig):
    neighbouring: bool = True
    periodic: bool = True
    attention: bool = True


class Dtcn(NetworkModel):
    """A context holds only training posts whose outcome was known when the post was made."""

    config: DtcnConfig
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "no neighbouring context": {"neighbouring": False},
        "no periodic context": {"periodic": False},
        "no attention": {"attention": False},
    }
    drafts = True

    def study(self, examples: Examples, rng: Generator) -> None:
        dated = examples.take(np.flatnonzero(np.isfinite(examples.time)))
        if not len(dated):
            raise TooLittleData("This model needs the date and hour of each post, and these have none. Use `auto`.")
        self.columns = Columns.fit(examples, rng)
        self.past, self.outcomes = self.columns(dated), dated.log_growth - self.level
        self.posted, self.known = dated.time, dated.time + dated.horizon

    def reader(self, examples: Examples) -> Reader:
        time = np.nan_to_num(examples.time, nan=self.known[-1])
        values, contexts = self.columns(examples), self.contexts(time)

        def read(rows: Ints) -> list[Array]:
            earlier = contexts[rows]
            likeness = np.cos(2 * np.pi * (time[rows, None, None] - self.posted[earlier])[..., None] / _CYCLES)
            return [values[rows], self.past[earlier], self.outcomes[earlier], likeness, earlier >= 0]

        return read

    def contexts(self, time: Floats) -> Ints:
        """For each time, the latest posts, and those at the same hour of earlier weeks and days; -1 pads the start."""
        neighbouring = self._latest(time, HOUR, _CONTEXT)
        periodic = np.sort(np.hstack([self._latest(time, cycle, _CONTEXT // 2) for cycle in (WEEK, DAY)]))
        wanted = np.array([self.config.neighbouring, self.config.periodic])[:, None]
        return np.where(wanted, np.stack([neighbouring, periodic], axis=1), -1)

    def _latest(self, time: Floats, cycle: float, count: int) -> Ints:
        """Of the posts made in the same hour of this cycle."""
        hours = self.posted % cycle // HOUR
        order = np.lexsort((self.known, hours))
        start, end = (np.searchsorted(hours[order], time % cycle // HOUR + side) for side in (0, 1))
        chosen = places(self.known[order], start, end, time)[:, None] + np.arange(-count, 0)
        return np.where(chosen >= start[:, None], order[np.maximum(chosen, 0)], -1)

    def build(self) -> nn.Module:
        return _Network(self.past.shape[1], self.level, attention=self.config.attention)


class _Network(nn.Module):
    def __init__(self, columns: int, level: float, *, attention: bool) -> None:
        super().__init__()
        self.embed, self.dropout = dense(columns, _WIDTH, _WIDTH), nn.Dropout(_DROPOUT)
        self.contexts = nn.ModuleList(nn.LSTM(_WIDTH + 1, _WIDTH, batch_first=True) for _ in range(2))
        self.cycles = nn.Parameter(torch.full((len(_CYCLES),), float(attention)), requires_grad=attention)
        self.head = head(level, 2 * _WIDTH, _WIDTH)

    def forward(self, own: Tensor, earlier: Tensor, outcomes: Tensor, likeness: Tensor, present: Tensor) -> Tensor:
        steps = torch.cat([self.embed(earlier), outcomes[..., None]], dim=-1) * present[..., None]
        states = torch.cat([lstm(steps[:, kind])[0] for kind, lstm in enumerate(self.contexts)], dim=1)
        context = pooled(states, (likeness @ self.cycles).flatten(1), present.flatten(1))
        return self.head(self.dropout(torch.cat([self.embed(own), context], dim=1)))
