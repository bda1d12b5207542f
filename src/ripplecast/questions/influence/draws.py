"""Samples of labelled exposures, and what sampling and waiting do to their odds."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Array, Bools, Floats, Ints
from ripplecast.saved import saved

_WAITS = np.append(0, np.geomspace(1, 2**32, 65))  # seconds
_LEAST_PATIENT = 1e-3


@dataclass(frozen=True)
class Draws:
    """Pairs of a join, numbered as in `Joins`, and a user who was not yet in that cascade."""

    join: Ints
    user: Ints
    joined: Floats  # when they joined it; infinity for never
    offset: Floats  # what sampling and unripe labels add to the log-odds of the label

    def __len__(self) -> int:
        return len(self.join)

    def __getitem__(self, rows: Array | slice) -> Draws:
        return Draws(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __add__(self, other: Draws) -> Draws:
        return Draws(*(np.append(getattr(self, field.name), getattr(other, field.name)) for field in fields(self)))

    @property
    def label(self) -> Bools:
        return np.isfinite(self.joined)

    def thinned(self, most: int, negatives: float, rng: Generator) -> Draws:
        """About `most` rows at the most. Positives may fill a quarter, and each gets so many `negatives` at most."""
        label = self.label
        have = np.maximum([len(self) - label.sum(), label.sum()], 1)
        positives = min(have[1], max(most / 4, most - have[0]))
        rates = np.minimum([min(most - positives, negatives * positives), positives] / have, 1)
        kept = self[rng.random(len(self)) < rates[label.astype(int)]]
        return replace(kept, offset=kept.offset + np.log(rates[1] / rates[0]))

    def natural(self, rng: Generator, count: int = 100_000) -> Ints:
        """Rows drawn so that the labels have their natural balance again."""
        weights = np.where(self.label, np.exp(-self.offset), 1)
        return np.repeat(np.arange(len(self)), rng.multinomial(count, weights / weights.sum()))


@saved
@dataclass(frozen=True)
class Patience:
    """How long those who join take to do so, from their exposure."""

    done: Floats  # the share that has joined within each of `_WAITS`

    @classmethod
    def fit(cls, waits: Floats, watched: Floats) -> Patience:
        """Each stretch of waiting is judged only on the exposures that were watched for that long."""
        begun = len(watched) - np.searchsorted(np.sort(watched), (_WAITS[:-1] + _WAITS[1:]) / 2)
        events = np.histogram(waits[np.isfinite(waits)], _WAITS)[0]
        total = np.append(0, np.cumsum(events / np.maximum(begun, len(watched) / 10 + 1)))
        return cls(total / total[-1] if total[-1] else np.sign(_WAITS))

    def share_within(self, waits: Floats) -> Floats:
        return np.interp(waits, _WAITS, self.done)

    def log_share_after(self, waits: Floats) -> Floats:
        return np.log(np.maximum(1 - self.share_within(waits), _LEAST_PATIENT))

    def quantile(self, share: float) -> float:
        return float(_WAITS[np.searchsorted(self.done, share)])
