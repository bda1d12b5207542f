"""Adding up votes for a few thousand items among millions, in a table that is small enough to stay in the cache."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ripplecast.arrays import Floats, Ints
from ripplecast.kernels import kernel

BARRED = 1  # the line of the items that may not be voted for; line 0 takes the overflow
FIRST = 2  # the first real line
_LEVELS = 1024
_LEVEL_SHIFT = 18  # a float32's bits above this step by 3% at most


class Tally(NamedTuple):
    line: Ints  # of each item; 0 for none yet
    item: Ints  # of each line; `item[0]` is the first free line
    table: Floats  # lines by kinds of vote
    score: Floats  # of each line
    best: Ints  # lines, as `rank` leaves them


def new_tally(items: int, lines: int, kinds: int) -> Tally:
    lines = min(items, lines) + FIRST
    table, score = np.zeros((lines, kinds), np.float32), np.zeros(lines, np.float32)
    return Tally(np.zeros(items, np.int32), np.full(lines, FIRST, np.int32), table, score, np.zeros(lines, np.int32))


@kernel
def enrol(line: Ints, item: Ints, wanted: int) -> np.uint32:
    """An item's line, which is made if need be. Unsigned indices spare numba its check for negative ones."""
    found = line[np.uint32(wanted)]
    if found == 0 and item[0] < len(item):
        found = item[0]
        item[0] += 1
        item[np.uint32(found)], line[np.uint32(wanted)] = wanted, found
    return np.uint32(found)


@kernel
def rank(tally: Tally) -> int:
    """Order the lines by their positive scores, to within 3%, in linear time. Spends the scores; returns the count."""
    used, bits, best = tally.item[0], tally.score.view(np.int32), tally.best
    top = 0
    for line in range(FIRST, used):
        top = max(top, bits[line] >> _LEVEL_SHIFT)
    free = np.zeros(_LEVELS + 1, np.int32)
    for line in range(FIRST, used):
        bits[line] = min(top - (bits[line] >> _LEVEL_SHIFT), _LEVELS - 1)
        free[bits[line] + 1] += 1
    for level in range(_LEVELS):
        free[level + 1] += free[level]
    for line in range(FIRST, used):
        best[free[bits[line]]] = line
        free[bits[line]] += 1
    return used - FIRST


@kernel
def clear(tally: Tally) -> None:
    line, item, cells = tally.line, tally.item, tally.table.ravel()
    for used in range(FIRST, item[0]):
        line[item[used]] = 0
    for cell in range(np.uint64(item[0] * tally.table.shape[1])):
        cells[cell] = 0
    item[0] = FIRST
