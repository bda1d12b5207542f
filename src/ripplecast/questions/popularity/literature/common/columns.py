"""The shared features as one dense table, and the label of the models that classify."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Bools, Floats
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.features import Scaler
from ripplecast.saved import saved
from ripplecast.text.latent import Latent
from ripplecast.text.tfidf import Tfidf

TOPICS = 32
LEAST_IN_CLASS = 3


@saved
@dataclass(frozen=True)
class Columns:
    """The standardised features, then the TF-IDF of the words reduced to `TOPICS` columns."""

    scaler: Scaler
    tfidf: Tfidf
    latent: Latent

    @classmethod
    def fit(cls, examples: Examples, rng: Generator) -> Columns:
        tfidf = Tfidf.fit(examples.text, characters=False)
        return cls(Scaler.fit(examples.features), tfidf, Latent.fit(tfidf.transform(examples.text), TOPICS, rng))

    def __call__(self, examples: Examples) -> Floats:
        topics = self.latent.transform(self.tfidf.transform(examples.text))
        return np.hstack([self.scaler(examples.features), topics], dtype=np.float32)


def has_both_classes(hot: Bools) -> bool:
    """Where it has not, a model leaves the chance of being hot to its error distribution."""
    return LEAST_IN_CLASS <= hot.sum() <= len(hot) - LEAST_IN_CLASS
