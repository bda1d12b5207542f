"""The SIR epidemic (Wang et al., 2013): readers catch a post from those who spread it, until these lose interest."""

from __future__ import annotations

import numpy as np

from ripplecast.arrays import Floats
from ripplecast.kernels import kernel
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.common.curves import Parameters
from ripplecast.questions.popularity.literature.common.diffusion import DiffusionModel

_STEP = 0.4  # of the fastest time scale
_NOBODY = 1e-7
_MOST_STEPS = 2_000  # only a vast audience on the very edge of an outbreak takes more


class Sir(DiffusionModel):
    names = "audience", "infection_rate", "recovery_rate"

    @staticmethod
    def curve(parameters: Floats, hours: Floats) -> Floats:
        return _infected(np.ascontiguousarray(parameters), hours, np.zeros((len(parameters), len(hours))))

    def guess(self, size: Floats, hours: Floats) -> Floats:
        rate = np.log1p(size) / hours
        return np.column_stack([1.25 * size, 2 * rate, rate])

    def extend(self, examples: Examples) -> tuple[Floats, Parameters]:
        growth, found = super().extend(examples)
        return growth, {**found, "reproduction_number": found["infection_rate"] / found["recovery_rate"]}


@kernel
def _infected(parameters: Floats, hours: Floats, reposts: Floats) -> Floats:
    """Classical Runge-Kutta from one spreader, the author, and an audience of susceptible readers."""
    for row in range(len(parameters)):
        audience, recovery = parameters[row, 0], parameters[row, 2]
        contact = parameters[row, 1] / (audience + 1)
        readers, spreaders, now, steps = audience, 1.0, 0.0, 0
        for edge in range(len(hours)):
            while now < hours[edge] and min(readers, spreaders) > _NOBODY and steps < _MOST_STEPS:
                speed = abs(contact * readers - recovery) + contact * (spreaders + (readers * spreaders) ** 0.5)
                step = min(_STEP / speed, hours[edge] - now)
                caught = cured = all_caught = all_cured = 0.0
                for ahead, share in ((0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6)):
                    active = spreaders + ahead * (caught - cured)
                    caught, cured = step * contact * (readers - ahead * caught) * active, step * recovery * active
                    all_caught, all_cured = all_caught + share * caught, all_cured + share * cured
                readers, spreaders = readers - all_caught, spreaders + all_caught - all_cured
                now, steps = now + step, steps + 1
            reposts[row, edge] = audience - readers
    return reposts
