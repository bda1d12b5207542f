"""How wrong a model's log growth was on posts that it had not seen. Every range and probability comes from this."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ripplecast.arrays import Floats, sigmoid
from ripplecast.learning.logistic import Regression
from ripplecast.saved import saved

LEVELS = np.linspace(0, 1, 101)
LOW, HIGH = 10, 90  # places in `LEVELS`
_LEAST_IN_BAND, _MOST_BANDS = 250, 10


@saved
@dataclass(frozen=True)
class Errors:
    """Quantiles of (truth - guess) / scale, for bands of guesses: a dead post is far surer than a live one."""

    centres: Floats  # each band's middle guess
    quantiles: Floats  # bands by `LEVELS`
    nothing: Regression  # from a guess to the odds of no growth at all, which a shifted error would make too rare

    @classmethod
    def fit(cls, guess: Floats, truth: Floats, scale: Floats | float = 1.0) -> Errors:
        bands = int(np.clip(len(guess) // _LEAST_IN_BAND, 1, _MOST_BANDS))
        band = np.searchsorted(np.quantile(guess, np.arange(1, bands) / bands), guess)
        errors, members = (truth - guess) / scale, [band == number for number in np.unique(band)]
        return cls(
            np.array([np.median(guess[rows]) for rows in members]),
            np.array([np.quantile(errors[rows], LEVELS, method="weibull") for rows in members]),
            Regression.fit(guess[:, None], truth <= 0, np.zeros(len(guess)), penalty=1),
        )

    def outcomes(self, guess: Floats, scale: Floats | float = 1.0) -> Floats:
        """Each row's log growth at every level."""
        place = np.interp(guess, self.centres, np.arange(len(self.centres)))
        below, part = place.astype(np.int64), (place % 1)[:, None]
        errors = (1 - part) * self.quantiles[below] + part * self.quantiles[np.ceil(place).astype(np.int64)]
        outcomes = guess[:, None] + np.reshape(scale, (-1, 1)) * errors
        is_nothing = sigmoid(self.nothing.predict(guess[:, None]))[:, None] > LEVELS + LEVELS[1] / 2
        return np.where(is_nothing, np.minimum(outcomes, 0), outcomes)


def chance_of(outcomes: Floats, growth: Floats) -> Floats:
    """The probability of growing by this much or more. Short of certainty, it stays between 0.5% and 99.5%."""
    bar, rows = np.log2(1 + np.maximum(growth - 0.5, 0)), np.arange(len(outcomes))
    above = np.clip((outcomes < bar[:, None]).sum(axis=1), 1, len(LEVELS) - 1)
    low, high = outcomes[rows, above - 1], outcomes[rows, above]
    level = LEVELS[above - 1] + LEVELS[1] * np.clip((bar - low) / np.maximum(high - low, 1e-9), 0, 1)
    return np.where(growth <= 0, 1, np.clip(1 - level, 0.005, 0.995))
