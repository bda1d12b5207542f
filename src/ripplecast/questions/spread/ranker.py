"""A small ReLU network that scores the candidates of a row, trained in NumPy on a softmax over them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Floats
from ripplecast.progress import track
from ripplecast.saved import saved

WIDTHS = (64, 32)
_PEAK_RATE, _WARM_UP, _DECAY = 0.008, 0.15, 0.2
_BASE = -6.0  # the score that training starts from: one candidate among hundreds
# The steps of one cascade are alike, so it is the number of cascades that says how long training can go on.
_ROWS_PER_CASCADE, _FEWEST_ROWS, _MOST_ROWS, _MOST_EPOCHS = 40, 12_000, 140_000, 8


class Lessons(NamedTuple):
    """Each row's sampled candidates. The first is the true user, unless the shortlist missed them."""

    features: Floats
    context: Floats
    weight: Floats  # the log of the number of candidates that each stands for
    missed: Floats  # 1 where the answer is "none of these"


@saved
@dataclass(frozen=True)
class Ranker:
    """A score is the log odds of a candidate against everyone who is not on the shortlist."""

    entry: Floats  # features to the first layer
    context: Floats
    entry_bias: Floats
    hidden: Floats
    hidden_bias: Floats
    exit: Floats

    @classmethod
    def fit(cls, lessons: Lessons, cascades: int, rng: Generator) -> Ranker:
        """The lessons' features are standardised in place."""
        centre, scale = _standardise(lessons.features.reshape(-1, lessons.features.shape[2]))
        row_centre, row_scale = _standardise(lessons.context)
        first, second = WIDTHS
        shapes = (len(scale), first), (len(row_scale), first), (first,), (first, second), (second,), (second,)
        spreads = 0.1, 0.03, 0, first**-0.5, 0, 0.1
        net = cls(
            *(rng.normal(0, spread, shape).astype(np.float32) for shape, spread in zip(shapes, spreads, strict=True))
        )
        net._descend(lessons, min(max(_ROWS_PER_CASCADE * cascades, _FEWEST_ROWS), _MOST_ROWS), rng)
        entry, context = net.entry * scale[:, None], net.context * row_scale[:, None]
        bias = net.entry_bias - centre @ entry - row_centre @ context
        return cls(entry, context, bias, net.hidden, net.hidden_bias, net.exit)

    def scores(self, features: Floats, context: Floats) -> Floats:
        return self._forward(features, context)[2]

    def _forward(self, features: Floats, context: Floats) -> tuple[Floats, Floats, Floats]:
        rows, size, width = features.shape
        first: Floats = (features.reshape(-1, width) @ self.entry).reshape(rows, size, -1)
        first += (context @ self.context + self.entry_bias)[:, None]
        first = np.maximum(first, 0, out=first).reshape(rows * size, -1)
        second = first @ self.hidden
        second += self.hidden_bias
        np.maximum(second, 0, out=second)
        return first, second, (second @ self.exit).reshape(rows, size) + np.float32(_BASE)

    def _gradients(self, batch: Lessons) -> tuple[Floats, ...]:
        first, second, scores = self._forward(batch.features, batch.context)
        error = chances(scores + batch.weight)
        error[:, 0] -= 1 - batch.missed
        error = error.reshape(-1, 1) / np.float32(len(error))
        at_second = (second > 0) * self.exit * error
        at_first = at_second @ self.hidden.T
        at_first *= first > 0
        at_row = np.ones(scores.shape[1], np.float32) @ at_first.reshape(*scores.shape, -1)
        flat = batch.features.reshape(len(first), -1)
        return (
            flat.T @ at_first,
            batch.context.T @ at_row,
            at_row.sum(0),
            first.T @ at_second,
            np.ones(len(first), np.float32) @ at_second,
            error[:, 0] @ second,
        )

    def _descend(self, lessons: Lessons, most_rows: int, rng: Generator) -> None:
        """AdamW, with a rate that rises and then falls to nothing."""
        count, weights = len(lessons.missed), list(vars(self).values())
        order = np.concatenate([rng.permutation(count) for _ in range(_MOST_EPOCHS)])[:most_rows]
        size = math.isqrt(len(order) // 8)  # 128 rows a step and 1,000 steps, or fewer of both
        steps = len(order) // size
        means, squares = ([np.zeros_like(weight) for weight in weights] for _ in range(2))
        for step in track(range(1, steps + 1), "Fitting the ranker"):
            rate = _PEAK_RATE * min(step / (_WARM_UP * steps), (steps + 1 - step) / ((1 - _WARM_UP) * steps))
            rows = order[(step - 1) * size : step * size]
            gradients = self._gradients(Lessons(*(part[rows] for part in lessons)))
            for weight, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                weight *= 1 - rate * _DECAY
                weight -= rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)


def chances(scores: Floats) -> Floats:
    """A softmax over each row and one more score of 0, whose chance is left out."""
    top = np.maximum(scores.max(1, keepdims=True), 0)
    odds = np.exp(np.maximum(scores - top, -40))
    return odds / (odds.sum(1, keepdims=True) + np.exp(-top))


def _standardise(values: Floats) -> tuple[Floats, Floats]:
    """A column that never varies is scaled to nothing, so that data which training never saw changes no answer."""
    sample = values[:: len(values) // 20_000 | 1].astype(np.float64)
    centre, spread = sample.mean(0).astype(np.float32), sample.std(0)
    scale = ((spread > 1e-4) / np.maximum(spread, 0.3)).astype(np.float32)
    values -= centre
    values *= scale
    return centre, scale
