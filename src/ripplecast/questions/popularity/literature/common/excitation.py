"""The likelihood of the marked Hawkes process, in time linear in the number of reposts.

    rate(t) = alpha f(t) + sum over t_i < t of gamma mark_i exp(-beta t_i) f(t - t_i)
    f(s) = theta c^theta / (s + c)^(1 + theta)

A power law is a gamma mixture of exponentials: f(s) is the integral over log u of u (uc)^theta exp(-uc) exp(-us) /
Gamma(theta). On a grid of rates u, each exponential's sum over earlier reposts follows from its last value.
"""

from __future__ import annotations

import math

import numpy as np

from ripplecast.arrays import Floats, Ints
from ripplecast.kernels import kernel
from ripplecast.questions.popularity.events import Events
from ripplecast.questions.popularity.literature.common.posterior import Likelihood

# Of alpha, beta, gamma, theta and c, in seconds. The grid gives f to about 0.1% within them, for lags up to a week.
BOUNDS = np.log([[1e-2, 1e-8, 1e-4, 0.02, 1], [1e9, 1, 1e2, 3, 1e6]])
_SPACING = 0.65
_RATES = 20 * np.exp(-_SPACING * np.arange(36))
_FORGOTTEN = 40.0  # e-foldings; beyond them lie subnormal numbers, which are slow
_NUDGE = 1e-5


def excitation(events: Events, marks: Floats, ends: Floats) -> Likelihood:
    """Of each row's reposts up to its end. An entry whose mark is 0 is no repost."""

    def likelihood(rows: Ints, logs: Floats) -> tuple[Floats, Floats, Floats]:
        value, slope, information = np.zeros(len(rows)), np.zeros((len(rows), 5)), np.zeros((len(rows), 5, 5))
        for_rows = events.indptr[rows], events.indptr[rows + 1], ends[rows], np.exp(logs)
        _score(events.age, marks, *for_rows, value, slope, information)
        return value, slope, information

    return likelihood


@kernel
def _score(
    ages: Floats,
    marks: Floats,
    starts: Ints,
    stops: Ints,
    ends: Floats,
    parameters: Floats,
    value: Floats,
    slope: Floats,
    information: Floats,
) -> None:
    """Slopes are by the log of each parameter. The information is the sum of their outer products."""
    mixture, by = np.empty((3, len(_RATES))), np.empty(5)
    for row in range(len(starts)):
        alpha, beta, gamma, theta, c = parameters[row]
        _mix(theta, c, mixture)
        memory = np.zeros((2, len(_RATES)))
        now = fresh = 0.0  # reposts at one instant do not excite each other, so their pull waits in `fresh`
        value[row] -= _spend(alpha, ends[row], theta, c, np.int64(0), slope[row])
        for at in range(starts[row], stops[row]):
            if marks[at] == 0:
                continue
            if ages[at] > now:
                for k in range(len(_RATES)):
                    kept = math.exp(-min(_RATES[k] * (ages[at] - now), _FORGOTTEN))
                    memory[0, k], memory[1, k] = (memory[0, k] + fresh) * kept, (memory[1, k] + fresh * now) * kept
                now, fresh = ages[at], 0.0
            echo = dated = by_theta = by_c = 0.0
            for k in range(len(_RATES)):
                echo, dated = echo + mixture[0, k] * memory[0, k], dated + mixture[0, k] * memory[1, k]
                by_theta, by_c = by_theta + mixture[1, k] * memory[0, k], by_c + mixture[2, k] * memory[0, k]
            fading = theta * math.log(c / (now + c))
            direct = alpha * theta * math.exp(fading) / (now + c)
            rate = direct + echo
            by[0], by[1], by[2] = direct / rate, -beta * dated / rate, echo / rate
            by[3] = (by_theta + direct * (1 + fading)) / rate
            by[4] = (by_c + direct * (theta * now - c) / (now + c)) / rate
            for one in range(5):
                slope[row, one] += by[one]
                for other in range(5):
                    information[row, one, other] += by[one] * by[other]
            pull = gamma * marks[at] * math.exp(-min(beta * now, _FORGOTTEN))
            spent = _spend(pull, ends[row] - now, theta, c, np.int64(2), slope[row])
            value[row] += math.log(rate) - spent
            slope[row, 1] += beta * now * spent
            fresh += pull


@kernel
def _mix(theta: float, c: float, mixture: Floats) -> None:
    """The weight of each exponential in f, and its slopes by log theta and log c."""
    digamma = (math.lgamma(theta + _NUDGE) - math.lgamma(theta - _NUDGE)) / (2 * _NUDGE)
    scale = _SPACING / math.gamma(theta)
    for k in range(len(_RATES)):
        x = _RATES[k] * c
        weight = scale * _RATES[k] * math.exp(theta * math.log(x) - x) if x < _FORGOTTEN else 0.0
        mixture[0, k], mixture[1, k] = weight, weight * theta * (math.log(x) - digamma)
        mixture[2, k] = weight * (theta - x)


@kernel
def _spend(pull: float, lag: float, theta: float, c: float, source: np.int64, slope: Floats) -> float:
    """The reposts that one post is expected to have drawn within `lag`. Their slopes are taken off `slope`."""
    fading = theta * math.log(c / (lag + c))
    left = pull * math.exp(fading)
    slope[source] -= pull - left
    slope[3] += left * fading
    slope[4] += left * theta * lag / (lag + c)
    return pull - left
