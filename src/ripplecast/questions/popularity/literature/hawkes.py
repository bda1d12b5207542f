"""A marked Hawkes process (Chen and Tan, 2018): each repost draws more, by its author's following and its own age."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.arrays import Floats
from ripplecast.corpus import Corpus
from ripplecast.questions.popularity.events import Events
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.common.curves import CurveModel, Parameters, newest
from ripplecast.questions.popularity.literature.common.excitation import BOUNDS, excitation
from ripplecast.questions.popularity.literature.common.posterior import Prior
from ripplecast.times import HOUR

MOST_BRANCHING = 0.95  # of reposts yet to come, so that a forecast is finite
_WHOLE_FITS = 500
_CELLS = 24
_GUESS = np.log([1, 0.1 / HOUR, 0.5, 0.7, 300])  # for one repost whose mark is 1
_LEAST_MARK = 0.1


class Hawkes(CurveModel):
    def study(self, examples: Examples) -> None:
        examples = newest(examples, _WHOLE_FITS)
        whole = examples.whole()
        marks = marks_of(examples.corpus, whole)
        likelihood, traits = excitation(whole, marks, examples.horizon), np.zeros((len(examples), 0))
        self.mark = float(marks.sum() / whole.counts.sum()) if marks.any() else 1.0
        self.prior = Prior.fit(likelihood, guesses(whole, self.mark), BOUNDS, traits)

    def extend(self, examples: Examples) -> tuple[Floats, Parameters]:
        events, marks = examples.events, marks_of(examples.corpus, examples.events)
        likelihood = excitation(events, marks, examples.window)
        fits = np.exp(self.prior.update(likelihood, BOUNDS, np.zeros((len(examples), 0))))
        mark = (events.sums(marks) + self.mark) / (examples.observed + 1)
        alpha, beta, gamma, theta, c = fits.T
        return expected_growth(events, marks, mark, fits, examples.window[0], examples.horizon[0]), {
            "branching_factor": gamma * mark * np.exp(-beta * examples.window),
            "direct_reposts": alpha,
            "infectivity": gamma,
            "fading_rate": beta * HOUR,
            "kernel_exponent": theta,
            "kernel_seconds": c,
        }


def marks_of(corpus: Corpus, events: Events) -> Floats:
    """log(1 + followers) of each reposter, or 1 where that is unknown; 0 for an entry that is no repost."""
    followers = corpus.profiles(corpus.people[events.user])["followers"].cast(pl.Float64)
    return followers.clip(0).log1p().clip(_LEAST_MARK).fill_null(1).to_numpy() * events.weight


def guesses(events: Events, mark: float) -> Floats:
    logs = np.tile(_GUESS - np.log([1, 1, mark, 1, 1]), (len(events), 1))
    logs[:, 0] += np.log1p(events.counts / 2)
    return logs


def expected_growth(events: Events, marks: Floats, mark: Floats, fits: Floats, window: float, horizon: float) -> Floats:
    """Step through cells of age that widen geometrically. `mark` is each row's for the reposts yet to come."""
    alpha, beta, gamma, theta, c = fits.T
    edges = np.geomspace(window, horizon, _CELLS + 1)
    pull = gamma[events.owner] * marks * np.exp(-beta[events.owner] * events.age)
    pull[events.indptr[:-1]] = alpha
    shape = theta[events.owner], c[events.owner]
    born = -np.diff(np.column_stack([events.sums(pull * _left(edge - events.age, *shape)) for edge in edges]))
    for cell, middle in enumerate((edges[:-1] + edges[1:]) / 2):
        branching = np.minimum(gamma * mark * np.exp(-beta * middle), MOST_BRANCHING)
        left = _left(edges[cell + 1 :] - middle, theta[:, None], c[:, None])
        born[:, cell] /= 1 - branching * (1 - left[:, 0])  # all the generations that fall within the cell itself
        born[:, cell + 1 :] -= (born[:, cell] * branching)[:, None] * np.diff(left)
    return born.sum(axis=1)


def _left(lag: Floats, theta: Floats, c: Floats) -> Floats:
    """The share of a post's direct reposts that come after this lag."""
    return (c / (lag + c)) ** theta
