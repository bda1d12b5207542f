"""The floor: the join rate by number of active neighbours."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.corpus.ties import ties
from ripplecast.questions.influence.draws import Draws
from ripplecast.questions.influence.examples import Examples
from ripplecast.questions.influence.exposures import Exposures
from ripplecast.questions.influence.model import InfluenceModel

BANDS = np.array([1, 2, 3, 4, 6, 9, 14, 21])  # where each band of counts starts, after the one for none
MOST_EXAMPLES = 200_000
_PRIOR = 50  # exposures at the overall odds that each band starts with


class Naive(InfluenceModel):
    def fit(self, past: Corpus, rng: Generator) -> None:
        examples = Examples.of(past, MOST_EXAMPLES, rng)
        self.rates, self.examples = join_rates(past, examples, examples.fresh), len(examples.fresh)
        self.settle(examples.fresh, self.predict(past, examples.rows(past, examples.fresh)), rng)
        self.validation = {}  # nothing was held out

    def predict(self, present: Corpus, rows: Exposures) -> Floats:
        return self.rates[bands(present, rows)]


def bands(corpus: Corpus, rows: Exposures) -> Ints:
    return np.digitize(np.diff(rows.active(ties(corpus).followees)[0]), BANDS)


def join_rates(past: Corpus, examples: Examples, fresh: Draws) -> Floats:
    """For each band. That of users with no active neighbour comes from the bystanders."""
    draws = fresh + examples.others[bands(past, examples.rows(past, examples.others)) == 0]
    band = bands(past, examples.rows(past, draws))
    joined, stayed = (
        np.bincount(band, part, len(BANDS) + 1) for part in (draws.label * np.exp(-draws.offset), ~draws.label)
    )
    odds = (joined + _PRIOR * (joined[1:].sum() + 1e-3) / (stayed[1:].sum() + 1)) / (stayed + _PRIOR)
    odds[0] = (joined[0] + 1e-3) / (stayed[0] + 1)
    if not len(fresh):
        odds[1:] = odds[0]
    return odds / (1 + odds)
