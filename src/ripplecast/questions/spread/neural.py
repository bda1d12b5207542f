"""Training and asking, alike for every network that learns vectors for its users."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl
import torch
from numpy.random import Generator
from pydantic import Field, PositiveInt
from torch import Tensor

from ripplecast.arrays import Bools, Floats, Ints, offsets, owners, spans
from ripplecast.corpus import Corpus
from ripplecast.corpus.prefixes import Prefixes
from ripplecast.errors import TooLittleData
from ripplecast.ids import UNKNOWN, Ids
from ripplecast.learning.neural import NeuralConfig, pick_device, restore, seeded, train
from ripplecast.progress import track
from ripplecast.questions.spread.chains import chain_texts, chains
from ripplecast.questions.spread.model import Ranking, SpreadModel
from ripplecast.questions.spread.sequences import (
    LONGEST,
    Network,
    Sequences,
    cross_entropy,
    score_blocks,
    scores,
    true_ranks,
)
from ripplecast.questions.spread.wording import Wording

FEWEST_CHAINS = 20
_VALIDATION_STRIDE, _MOST_VALIDATED = 10, 500  # chains: every tenth of the newer half
_ASKED_AT_ONCE = 256


class SequenceConfig(NeuralConfig):
    epochs: PositiveInt = 100
    patience: PositiveInt = 3
    batch_size: PositiveInt = 32
    dropout: float = Field(0.1, ge=0, lt=1)
    encoder: str = "auto"  # of text: auto, corpus, none, or a pretrained model's name or folder
    rivals: PositiveInt = 512  # users drawn for each batch's softmax; everyone, where there are no more than this
    most_users: PositiveInt = 50_000  # the busiest get vectors
    most_cascades: PositiveInt = 50_000  # the newest are learned from


class SequenceModel(SpreadModel):
    config: SequenceConfig

    @abstractmethod
    def build(self) -> Network:
        """An untrained network for `self.users` and `self.wording`."""

    def rate(self, step: int) -> float:
        """What multiplies the learning rate at each step, from 0."""
        return 1.0

    def describe(self, network: Network, data: Sequences, texts: pl.Series) -> None:
        """Keep anything that is worth showing of the trained network."""

    def fit(self, past: Corpus, rng: Generator) -> None:
        config, found, device = self.config, chains(past), pick_device(self.config.device)
        chosen = np.arange(len(found))[-config.most_cascades :]
        if len(chosen) < FEWEST_CHAINS:
            raise TooLittleData(
                f"A neural spread model needs {FEWEST_CHAINS} cascades with reposts, and there are {len(chosen)}. "
                "Import more repost lists, or use --model auto."
            )
        prefixes, texts = found.prefixes(chosen, np.minimum(found.lengths[chosen], LONGEST)), chain_texts(past, chosen)
        counts = np.bincount(prefixes.user)
        busiest = np.sort(np.argsort(-counts, kind="stable")[: min(config.most_users, np.count_nonzero(counts))])
        self.users, self.wording = Ids(past.people[busiest]), Wording.fit(texts, config.encoder, past.cache, rng)
        data = self._sequences(past, prefixes, texts, device)
        held = np.arange(len(chosen) - 1, len(chosen) // 2, -_VALIDATION_STRIDE)[:_MOST_VALIDATED]
        taught = np.delete(np.arange(len(chosen)), held)

        def losses() -> Iterator[Tensor]:
            groups = data.groups(rng.permutation(taught), config.batch_size)
            for number in rng.permutation(len(groups)):
                rivals = (torch.as_tensor(part, device=device) for part in _draw(counts[busiest], config.rivals, rng))
                yield cross_entropy(network, data.batch(groups[number]), *rivals) + network.penalty() / len(groups)

        def validate() -> float:
            ranks = torch.cat([true_ranks(network, data.batch(rows)) for rows in data.groups(held, _ASKED_AT_ONCE)])
            return -100 * float((1 / ranks).sum()) / max(len(ranks), 1)

        with seeded(rng):
            network = self.build().to(device)
            optimizer = torch.optim.Adam(network.parameters(), config.learning_rate, betas=(0.9, 0.98), fused=True)
            trained = train(network, config, losses, validate, optimizer, self.rate)
        self.weights, self.validation = trained.weights, {"mrr": -trained.error, "epochs": trained.epochs}
        self.examples = int((prefixes.lengths[taught] - 1).sum())
        with torch.no_grad():
            self.describe(network, data, texts)

    def predict(self, present: Corpus, prefixes: Prefixes, texts: pl.Series, top: int) -> Ranking:
        network, ranking = self._network, Ranking.empty(len(prefixes), top)
        targets = network.targets()
        data, people = self._sequences(present, prefixes, texts, targets.device), self._numbering(present)[0]
        for group in track(data.groups(np.arange(len(prefixes)), _ASKED_AT_ONCE), "Ranking"):
            batch = data.batch(group)
            states = network(batch)[torch.arange(len(group)), batch.length - 1]
            for block in score_blocks(len(group), targets):
                rows = group[block]
                barred = torch.as_tensor(_members(data, rows) | (people == UNKNOWN), device=targets.device)
                chance = scores(states[block], targets).masked_fill(barred, -1e4).softmax(1).masked_fill(barred, -1)
                chance, best = (part.cpu().numpy() for part in chance.topk(min(top, len(people))))
                ranking.user[rows, : len(people)] = np.where(chance < 0, UNKNOWN, people[best])
                ranking.chance[rows, : len(people)] = chance
        return ranking

    @cached_property
    def _network(self) -> Network:
        with torch.random.fork_rng():
            return restore(self.build(), self.weights)

    def _numbering(self, corpus: Corpus) -> tuple[Ints, Ints]:
        """The network's users in the corpus, and the reverse, whose last item is for `UNKNOWN`."""
        with corpus.lock:
            users, *maps = corpus.memo.get(SequenceModel, (None,))
            if users is not self.users:
                people, number = (
                    corpus.people.index(self.users.values),
                    np.full(len(corpus.people) + 1, len(self.users)),
                )
                number[people[people != UNKNOWN]] = np.flatnonzero(people != UNKNOWN)
                corpus.memo[SequenceModel] = self.users, *(maps := [people, number])
        return maps[0], maps[1]

    def _sequences(self, corpus: Corpus, prefixes: Prefixes, texts: pl.Series, device: torch.device) -> Sequences:
        renumbered = replace(prefixes, user=self._numbering(corpus)[1][prefixes.user])
        return Sequences(renumbered, self.wording.vectors(texts, corpus.cache), len(self.users), device)


def _draw(counts: Ints, most: int, rng: Generator) -> tuple[Ints, Floats]:
    """A sample of users, the busy more often, and the log of how many each stands for."""
    if len(counts) <= most:
        return np.arange(len(counts)), np.zeros(len(counts), np.float32)
    chance = np.minimum(counts**0.75 * (most / (counts**0.75).sum()), 1)
    drawn = np.flatnonzero(rng.random(len(counts)) < chance)
    return drawn, -np.log(chance[drawn], dtype=np.float32)


def _members(data: Sequences, rows: Ints) -> Bools:
    indptr = data.prefixes.indptr
    lengths, inside = indptr[rows + 1] - indptr[rows], np.zeros((len(rows), data.stranger + 1), bool)
    inside[owners(offsets(lengths)), data.prefixes.user[spans(indptr[rows], lengths)]] = True
    return inside[:, :-1]
