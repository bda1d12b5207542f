"""The exposures that `naive` and `auto` learn from, replayed as if the store had been asked about them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Floats
from ripplecast.corpus import Corpus
from ripplecast.corpus.cascades import joins
from ripplecast.corpus.ties import ties
from ripplecast.questions.influence.draws import Draws, Patience
from ripplecast.questions.influence.exposures import Exposures
from ripplecast.questions.influence.replay import (
    bystanders,
    exposed,
    exposures_of,
    later_on,
    patience_of,
    repost_times,
    ripened,
    time_at,
)

WARM_UP = 0.25  # of the reposts serve only as history
MOST_UNSEEN = 0.15  # a row's history ends up to this share of the reposts before it, as when a store is out of date
NEGATIVES = 50  # at most, for each positive
LATER, BYSTANDERS = 0.12, 0.06  # shares of the rows


@dataclass(frozen=True)
class Examples:
    fresh: Draws  # at the moment when a followee joins
    others: Draws  # at other joins, and users with no tie to any member
    horizon: Floats  # for each join
    patience: Patience

    @classmethod
    def of(cls, past: Corpus, most: int, rng: Generator) -> Examples:
        times, reposts = joins(past).time, repost_times(past)
        unseen = (rng.random(len(times)) * MOST_UNSEEN * len(reposts)).astype(int)
        horizon = np.minimum(reposts[np.maximum(np.searchsorted(reposts, times) - 1 - unseen, 0)], times)
        sources = np.flatnonzero(times >= time_at(past, WARM_UP))
        seen = exposed(past, ties(past).followers, sources, horizon, rng)
        anyone = bystanders(past, sources, int(BYSTANDERS * most), rng)
        patience = patience_of(past, seen if seen.label.any() else anyone)
        fresh = ripened(past, seen, patience).thinned(int(most * (1 - LATER - BYSTANDERS)), NEGATIVES, rng)
        later = later_on(past, seen[rng.random(len(seen)) < 2 * LATER], rng)
        later = ripened(past, later, patience).thinned(int(most * LATER), NEGATIVES, rng)
        anyone = anyone[rng.random(len(anyone)) * len(anyone) < max(len(fresh) / 10, 1000)]
        return cls(fresh, later + ripened(past, anyone, patience), horizon, patience)

    def rows(self, past: Corpus, draws: Draws) -> Exposures:
        return exposures_of(past, draws, self.horizon[draws.join])
