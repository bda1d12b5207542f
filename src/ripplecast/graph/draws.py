"""Random numbers inside kernels, from a state that the caller holds, so that each walk can have its own seed."""

from __future__ import annotations

import numpy as np

from ripplecast.kernels import kernel

STRIDE = np.uint64(0x9E3779B97F4A7C15)  # add this to the state before each draw
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_LOW = np.uint64(0xFFFFFFFF)


@kernel
def scramble(state: np.uint64) -> np.uint64:
    """64 random bits (SplitMix64)."""
    state = (state ^ (state >> np.uint64(30))) * _FIRST
    state = (state ^ (state >> np.uint64(27))) * _SECOND
    return state ^ (state >> np.uint64(31))


@kernel
def below(bits: np.uint64, bound: int) -> np.int64:
    """A number from 0 to `bound - 1`, from the low 32 bits."""
    return np.int64(((bits & _LOW) * np.uint64(bound)) >> np.uint64(32))


@kernel
def fraction(bits: np.uint64) -> float:
    """A number in [0, 1), from the high 32 bits."""
    return float(np.int64(bits >> np.uint64(32)) / 2**32)
