"""Only the ego's output is read, so each layer needs only the seats near enough to reach it. The result is exact."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ripplecast.arrays import Bools, Ints
from ripplecast.kernels import kernel

LAYERS = 3


@dataclass(frozen=True)
class Cone:
    """A batch's seats, ordered by distance from their egos, so that every layer works on a leading slice."""

    seats: Ints  # numbered across the batch
    within: Ints  # how many are at most 0, 1, 2 and 3 steps from their ego
    degrees: Ints  # of each seat, its loop included
    indptr: Ints  # seat i, if within two steps, hears the seats `heard[indptr[i]:indptr[i + 1]]`, itself included
    heard: Ints

    @classmethod
    def of(cls, adjacency: Bools) -> Cone:
        count, size = adjacency.shape[:2]
        seats, within = np.empty(count * size, np.int64), np.zeros(LAYERS + 1, np.int64)
        indptr, heard = (
            np.zeros(count * size + 1, np.int64),
            np.empty(np.count_nonzero(adjacency) + count * size + 1, np.int64),
        )
        links = adjacency.reshape(count * size, size)
        _spread(links, np.full(count * size, -1), seats, within, indptr, heard)
        seats, indptr = seats[: within[-1]], indptr[: within[-2] + 1]
        outermost = np.count_nonzero(links[seats[within[-2] :]], axis=1) + 1
        return cls(seats, within, np.append(np.diff(indptr), outermost), indptr, heard[: indptr[-1]])


@kernel
def _spread(links: Bools, number: Ints, seats: Ints, within: Ints, indptr: Ints, heard: Ints) -> None:
    """Breadth first from all the egos at once."""
    size, found, done = links.shape[1], 0, 0
    for ego in range(size - 1, len(links), size):
        seats[found], number[ego] = ego, found
        found += 1
    within[0] = found
    for steps in range(1, len(within)):
        for turn in range(done, within[steps - 1]):
            seat, end = seats[turn], indptr[turn] + 1
            heard[end - 1], base = turn, seat - seat % size
            for other in range(size):
                heard[end] = base + other
                end += links[seat, other] and base + other != seat
            for edge in range(indptr[turn] + 1, end):
                if number[heard[edge]] < 0:
                    seats[found], number[heard[edge]] = heard[edge], found
                    found += 1
                heard[edge] = number[heard[edge]]
            indptr[turn + 1] = end
        done, within[steps] = within[steps - 1], found
