"""The default: votes pick a shortlist, and a small network ranks it. Nothing is learned per user."""

from __future__ import annotations

import numpy as np
import polars as pl
from numpy.random import Generator
from pydantic import PositiveInt

from ripplecast.arrays import Floats
from ripplecast.corpus import Corpus
from ripplecast.corpus.prefixes import Prefixes
from ripplecast.errors import TooLittleData
from ripplecast.ids import UNKNOWN
from ripplecast.progress import step
from ripplecast.questions.spread.chains import LACKING, chains, last_times, now
from ripplecast.questions.spread.evidence import all_evidence
from ripplecast.questions.spread.features import PRIOR
from ripplecast.questions.spread.lessons import make_lessons
from ripplecast.questions.spread.model import Ranking, SpreadModel, best_places
from ripplecast.questions.spread.ranker import Ranker, chances
from ripplecast.questions.spread.shortlist import SIZE, Asked, Shortlists, shortlists
from ripplecast.questions.spread.texts import fit_words, texts_of
from ripplecast.settings import Settings

FEWEST_LESSONS = 200  # with the true user on the shortlist


class AutoConfig(Settings):
    steps: PositiveInt = 30_000  # of past cascades, to train on


class Auto(SpreadModel):
    config: AutoConfig

    def fit(self, past: Corpus, rng: Generator) -> None:
        found = chains(past)
        if not len(found):
            raise TooLittleData(LACKING)
        self.words = fit_words(past)
        lessons = make_lessons(past, texts_of(past, self.words), self.config.steps, rng)
        self.ranker: Ranker | None = None
        if lessons is None or (1 - lessons.missed).sum() < FEWEST_LESSONS:
            self.examples, self.fallback = len(found.user) - len(found), "votes"
        else:
            self.examples = len(lessons.missed)
            self.validation = {"shortlisted": 100 * (1 - float(lessons.missed.mean()))}
            self.ranker = Ranker.fit(lessons, len(found), rng)

    def predict(self, present: Corpus, prefixes: Prefixes, texts: pl.Series, top: int) -> Ranking:
        rows, size = len(prefixes), max(SIZE, top)
        last, own = last_times(prefixes, now(present)), chains(present).stored(prefixes)
        similar = texts_of(present, self.words).nearest(texts)
        asked = Asked.of(prefixes, last, own, similar, np.arange(size)[None], np.full(rows, UNKNOWN))
        ranking = Ranking.empty(rows, top, similar[0])
        with step("Ranking", rows) as advance:
            for part, found in shortlists(all_evidence(present), asked, size):
                chance = self._chances(found)
                best = best_places(chance, top)
                ranking.user[part] = np.take_along_axis(found.user, best, 1)
                ranking.chance[part] = np.take_along_axis(chance, best, 1)
                advance(len(best))
        return ranking

    def _chances(self, found: Shortlists) -> Floats:
        """Below zero for the padding."""
        real = found.user != UNKNOWN
        if self.ranker is None:
            votes = np.exp(found.features[:, :, PRIOR]) * real
            return np.where(real, votes / (votes.sum(1, keepdims=True) + 1e-30), -1)
        return np.where(real, chances(np.where(real, self.ranker.scores(found.features, found.context), -np.inf)), -1)
