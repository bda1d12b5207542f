"""Whether an effect that was learned from older posts came true on newer ones."""

from __future__ import annotations

import numpy as np

from ripplecast.arrays import Floats

_SURE = 2.33  # standard errors: a one-sided test at 1%


def slope_of(effect: Floats, outcome: Floats) -> float:
    """How much of the effect shows in the outcome; 0 unless that is clearly above nothing."""
    effect, outcome = effect - effect.mean(), outcome - outcome.mean()
    if not (square := float(effect @ effect)) > 1e-12:
        return 0.0
    slope = float(effect @ outcome) / square
    error = np.linalg.norm(effect * outcome) / square  # robust to unequal noise, and taken as if the slope were 0
    return slope if slope > _SURE * error else 0.0
