"""The base of Bass and SIR: a cumulative curve, fitted to the counts of slices of time by Poisson likelihood."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from ripplecast.arrays import Floats, Ints
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.common.curves import BINS, CurveModel, Parameters, newest
from ripplecast.questions.popularity.literature.common.posterior import Likelihood, Prior
from ripplecast.times import HOUR

Curve = Callable[[Floats, Floats], Floats]
_WHOLE_FITS = 3_000
_STRAYS = 0.01  # reposts expected in any slice, so that one after the curve has ended is not impossible
_NUDGE = 1e-5
_BOUNDS = np.log([[1e-2, 1e-4, 1e-4], [1e9, 1e4, 1e4]])


class DiffusionModel(CurveModel):
    """The curve has three parameters: a number of people, and two hourly rates."""

    names: ClassVar[tuple[str, str, str]]

    @staticmethod
    @abstractmethod
    def curve(parameters: Floats, hours: Floats) -> Floats:
        """For each row of parameters, the reposts by each of these rising ages."""

    @abstractmethod
    def guess(self, size: Floats, hours: Floats) -> Floats:
        """Rough parameters, from each cascade's size and the age by which it had half of it."""

    def traits(self, examples: Examples) -> Floats:
        """What the prior's mean depends on."""
        return np.zeros((len(examples), 0))

    def study(self, examples: Examples) -> None:
        examples = newest(examples, _WHOLE_FITS)
        later = np.geomspace(examples.window[0], examples.horizon[0], BINS + 1)[1:]
        edges, whole, rows = np.append(_edges(examples), later), examples.whole(), np.arange(len(examples))
        counts = np.column_stack([whole.counts_at(rows, np.full(len(rows), edge)) for edge in edges[1:]])
        half = edges[1 + (2 * counts >= counts[:, -1:]).argmax(axis=1)]
        guesses = np.log(self.guess(1 + examples.total, half / HOUR))
        likelihood = poisson(self.curve, edges / HOUR, np.diff(counts, prepend=0))
        self.prior = Prior.fit(likelihood, guesses, _BOUNDS, self.traits(examples))

    def extend(self, examples: Examples) -> tuple[Floats, Parameters]:
        likelihood = poisson(self.curve, _edges(examples) / HOUR, examples.events.bins(examples.window, BINS))
        fits = np.exp(self.prior.update(likelihood, _BOUNDS, self.traits(examples)))
        now, then = self.curve(fits, np.array([examples.window[0], examples.horizon[0]]) / HOUR).T
        return np.maximum(then - now, 0), dict(zip(self.names, fits.T, strict=True))


def poisson(curve: Curve, edges: Floats, counts: Floats) -> Likelihood:
    def expected(logs: Floats) -> Floats:
        return np.maximum(np.diff(curve(np.exp(logs), edges)), 0) + _STRAYS

    def likelihood(rows: Ints, logs: Floats) -> tuple[Floats, Floats, Floats]:
        mean, seen = expected(logs), counts[rows]
        slopes = np.stack([expected(logs + nudge) - mean for nudge in _NUDGE * np.eye(logs.shape[1])], 1) / _NUDGE
        value = (seen * np.log(mean) - mean).sum(axis=1)
        return value, (slopes * (seen / mean - 1)[:, None]).sum(axis=2), slopes / mean[:, None] @ slopes.mT

    return likelihood


def _edges(examples: Examples) -> Floats:
    return np.linspace(0, examples.window[0], BINS + 1)
