"""The one torch training loop. Import this only from a model that declares the `neural` extra."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from pydantic import PositiveFloat, PositiveInt

from ripplecast.arrays import Array, Ints
from ripplecast.errors import InputError
from ripplecast.progress import track
from ripplecast.settings import Settings

Weights = dict[str, Array]


class NeuralConfig(Settings):
    epochs: PositiveInt = 50  # at most
    patience: PositiveInt = 5  # epochs without a gain on validation data
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 0.002
    device: str = "auto"  # for training; a saved model answers on the best device at hand


@dataclass(frozen=True)
class Trained:
    weights: Weights
    error: float  # the lowest validation error
    epochs: int


def pick_device(name: str = "auto") -> torch.device:
    if name == "auto":
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"The device `{name}` is not available here. Use --device cpu or auto.") from None


@contextmanager
def seeded(rng: Generator) -> Iterator[None]:
    """Seed torch for building and training a network, and leave the caller's generator as it was."""
    with torch.random.fork_rng():
        torch.manual_seed(int(rng.integers(2**31)))
        yield


def shuffled_batches(count: int, size: int, rng: Generator) -> list[Ints]:
    return np.array_split(rng.permutation(count), max(math.ceil(count / size), 1))


def train(
    network: torch.nn.Module,
    config: NeuralConfig,
    losses: Callable[[], Iterable[torch.Tensor]],
    validate: Callable[[], float],
    optimizer: torch.optim.Optimizer | None = None,
    schedule: Callable[[int], float] | None = None,
    clip: float | None = None,
) -> Trained:
    """Descend on each loss that an epoch of `losses()` yields, until `validate()` stops falling.

    `schedule` multiplies the rate at each step, from 0. The network is left with its best weights.
    """
    optimizer = optimizer or torch.optim.Adam(network.parameters(), config.learning_rate, fused=True)
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, schedule or (lambda _: 1.0))
    best = Trained(weights_of(network), math.inf, 0)
    for epoch in track(range(1, config.epochs + 1), "Epochs"):
        network.train()
        for loss in losses():
            optimizer.zero_grad()
            loss.backward()
            if clip:
                torch.nn.utils.clip_grad_norm_(network.parameters(), clip)
            optimizer.step()
            scheduler.step()
        network.eval()
        with torch.no_grad():
            error = float(validate())
        if error < best.error:
            best = Trained(weights_of(network), error, epoch)
        elif epoch - best.epochs >= config.patience:
            break
    network.load_state_dict({name: torch.tensor(array) for name, array in best.weights.items()})
    return best


def weights_of(network: torch.nn.Module) -> Weights:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def restore(network: Any, weights: Weights) -> Any:
    """The network with saved weights, ready to answer."""
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network.to(pick_device()).eval().requires_grad_(False)
