"""The base of the neural models. Each says how examples become arrays, and builds a network that reads them."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import count, pairwise

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from ripplecast.arrays import Array, Floats, Ints, sigmoid
from ripplecast.learning.logistic import Regression
from ripplecast.learning.neural import NeuralConfig, pick_device, restore, seeded, shuffled_batches, train
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.common.columns import has_both_classes
from ripplecast.questions.popularity.model import Estimate, PopularityModel
from ripplecast.questions.popularity.ranges import Errors

Reader = Callable[[Ints], Sequence[Array]]  # rows -> the network's arguments for them
Loss = Callable[[Sequence[Tensor], Tensor], Tensor]  # of those arguments, and the rows' labels
GROWTH, HOT, OBSERVED = range(3)  # the labels' columns. The outputs are log growth and, if there is one, odds of hot
_ANSWERED_AT_ONCE = 256
_CLIP = 5.0
_EMBEDDING_DEVIATION = 0.1


class NetworkModel(PopularityModel):
    config: NeuralConfig
    holds_out = True
    most_examples = 20_000

    @abstractmethod
    def study(self, examples: Examples, rng: Generator) -> None:
        """Fit the vocabularies and scalers."""

    @abstractmethod
    def reader(self, examples: Examples) -> Reader: ...

    @abstractmethod
    def build(self) -> nn.Module: ...

    def loss(self, network: nn.Module) -> Loss:
        return lambda inputs, labels: supervised(network(*inputs), labels)

    def error(self, outputs: Floats, examples: Examples) -> float:
        """What early stopping watches."""
        return float(np.mean((outputs[:, GROWTH] - examples.log_growth) ** 2))

    def learn_with_errors(self, examples: Examples, rng: Generator) -> Errors:
        """The newest examples choose the number of epochs and show the errors. Then it starts afresh on all."""
        errors = super().learn_with_errors(examples, rng)
        self.descend(examples, None, rng)
        return errors

    def learn(self, examples: Examples, rng: Generator) -> None:
        """Early stopping watches growth, and can leave the odds of hot timid: the held-out examples rescale them."""
        older, held = examples.split()
        self.descend(older, held, rng)
        odds, hot = self.outputs(held)[:, HOT:], held.total >= self.hot
        can_tell = self.classifies and odds.size and has_both_classes(hot)
        self.odds = Regression.fit(odds, hot, np.zeros(len(hot)), penalty=1) if can_tell else None

    def descend(self, examples: Examples, held: Examples | None, rng: Generator) -> None:
        """Train until the error on `held` stops falling, or without it for as many epochs as the last time."""
        hot = examples.total >= self.hot
        self.level, self.classifies = float(examples.log_growth.mean()), has_both_classes(hot)
        self.study(examples, rng)
        read, labels = self.reader(examples), np.column_stack([examples.log_growth, hot, examples.observed])
        with seeded(rng):
            network = self.build().to(pick_device(self.config.device))
            loss = self.loss(network)

            def losses() -> Iterator[Tensor]:
                for rows in shuffled_batches(len(examples), self.config.batch_size, rng):
                    *inputs, wanted = _tensors([*read(rows), labels[rows]], network)
                    yield loss(inputs, wanted)

            config, validate = self._stopping(network, held)
            trained = train(network, config, losses, validate, clip=_CLIP)
        self.weights, self.epochs = trained.weights, max(trained.epochs, 1)
        self.network = network.requires_grad_(False)

    def _stopping(self, network: nn.Module, held: Examples | None) -> tuple[NeuralConfig, Callable[[], float]]:
        if held is None:
            return self.config.model_copy(update={"epochs": self.epochs}), partial(next, count(0, -1))
        read = self.reader(held)
        return self.config, lambda: self.error(_outputs(network, read, len(held)), held)

    def outputs(self, examples: Examples) -> Floats:
        return _outputs(self.network, self.reader(examples), len(examples))

    def estimate(self, examples: Examples) -> Estimate:
        outputs = self.outputs(examples)
        return Estimate(outputs[:, GROWTH], sigmoid(self.odds.predict(outputs[:, HOT:])) if self.odds else None)

    @cached_property
    def network(self) -> nn.Module:
        with torch.random.fork_rng():
            return restore(self.build(), self.weights)


def supervised(outputs: Tensor, labels: Tensor) -> Tensor:
    """Squared error of log growth, plus the cross-entropy of hot where the network has that output."""
    loss = nn.functional.mse_loss(outputs[:, GROWTH], labels[:, GROWTH])
    if outputs.shape[1] > HOT:
        loss = loss + nn.functional.binary_cross_entropy_with_logits(outputs[:, HOT], labels[:, HOT])
    return loss


def by_row(*arrays: Array) -> Reader:
    return lambda rows: [array[rows] for array in arrays]


def head(level: float, *widths: int, outputs: int = 1) -> nn.Sequential:
    """Dense layers of these widths, then the outputs. Log growth starts at `level`, its mean."""
    last = nn.Linear(widths[-1], outputs)
    nn.init.constant_(last.bias[GROWTH], level)
    return nn.Sequential(*dense(*widths), last)


def dense(*widths: int) -> nn.Sequential:
    return nn.Sequential(*(layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ELU())))


def embedding(rows: int, width: int) -> nn.Embedding:
    """It starts small, so that a row which is seldom trained is no source of noise."""
    table = nn.Embedding(rows, width)
    nn.init.normal_(table.weight, std=_EMBEDDING_DEVIATION)
    return table


def pooled(states: Tensor, scores: Tensor, present: Tensor) -> Tensor:
    """The states' mean along their last axis but one, under the softmax of the scores; zero where none is present."""
    weights = scores.masked_fill(~present, -1e9).softmax(dim=-1) * present
    return (weights[..., None] * states).sum(dim=-2)


def state_at(states: Tensor, places: Tensor) -> Tensor:
    return states[torch.arange(len(states), device=states.device), places]


def _tensors(arrays: Sequence[Array], network: nn.Module) -> list[Tensor]:
    device, kinds = next(network.parameters()).device, {"f": torch.float32, "i": torch.int64, "b": torch.bool}
    return [torch.as_tensor(array, dtype=kinds[array.dtype.kind], device=device) for array in arrays]


def _outputs(network: nn.Module, read: Reader, size: int) -> Floats:
    batches = np.split(np.arange(size), range(_ANSWERED_AT_ONCE, size, _ANSWERED_AT_ONCE))
    return torch.cat([network(*_tensors(read(rows), network)) for rows in batches]).cpu().numpy().astype(np.float64)
