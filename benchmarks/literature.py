"""One Hawkes fit by cascade size, beside hawkesbook where that is installed: python -m benchmarks.literature [SIZE...]

Both fit a power-law kernel to the same simulated reposts, from a fixed start. Ours has one parameter more.
"""

import sys
from functools import partial
from importlib.util import find_spec

import numpy as np

from benchmarks.measure import timed
from ripplecast.questions.popularity.events import Events
from ripplecast.questions.popularity.literature.common.excitation import BOUNDS, excitation
from ripplecast.questions.popularity.literature.common.posterior import most_probable
from ripplecast.questions.popularity.literature.hawkes import guesses

WINDOW, CASCADES, BRANCHING = 3600.0, 10, 0.6
MOST_FOR_PEER = 300  # its time is quadratic


def simulated(size, rng):
    """The ages of the first hour's reposts, of which there are about `size`."""
    ages, found = 120 * rng.pareto(0.7, round(size * 0.55)), []
    while len(ages := ages[ages <= WINDOW]):
        found.append(ages)
        ages = np.repeat(ages, rng.poisson(BRANCHING, len(ages)))
        ages = ages + 120 * rng.pareto(0.7, len(ages))
    return np.sort(np.concatenate(found))


def ours(ages):
    ages, marks = np.append(0, ages), np.append(0, np.ones(len(ages)))
    events = Events(np.array([0, len(ages)]), ages, marks, *[np.zeros(len(ages), np.int32)] * 4)
    return most_probable(excitation(events, marks, np.array([WINDOW])), guesses(events, 1), np.eye(5) / 4, BOUNDS)


def peer(ages):
    from hawkesbook import power_mle

    return power_mle(ages / 60, WINDOW / 60)


def milliseconds(fit, cascades):
    fit(cascades[0])  # compiles
    return 1e3 * np.median([timed(partial(fit, ages)).cpu for ages in cascades])


def main(sizes):
    rng = np.random.default_rng(0)
    for size in sizes:
        cascades = [simulated(size, rng) for _ in range(CASCADES)]
        own = milliseconds(ours, cascades)
        line = f"{np.median(list(map(len, cascades))):>8,.0f} reposts: {own:.2f} CPU ms"
        if find_spec("hawkesbook") and size <= MOST_FOR_PEER:
            other = milliseconds(peer, cascades)
            line += f"; hawkesbook {other:.1f} ms, {other / own:.0f} times as long"
        print(line)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [100, 300, 1_000, 100_000])
