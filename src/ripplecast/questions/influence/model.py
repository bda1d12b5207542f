"""What every influence model offers."""

from __future__ import annotations

from abc import abstractmethod

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Floats
from ripplecast.corpus import Corpus
from ripplecast.learning.metrics import best_threshold, classification
from ripplecast.learning.model import Model
from ripplecast.questions.influence.draws import Draws
from ripplecast.questions.influence.exposures import Exposures

VALIDATION_METRICS = ("auc", "ap", "log_loss")


class InfluenceModel(Model):
    threshold: float = 0.5  # the chance from which a user is called likely to join

    @abstractmethod
    def predict(self, present: Corpus, rows: Exposures) -> Floats:
        """Each user's chance of joining later."""

    def explain(self, present: Corpus, rows: Exposures) -> dict[str, Floats]:
        """How far each of `reasons.REASONS` moved each row's log-odds; empty where the model cannot say."""
        return {}

    def settle(self, held_out: Draws, chance: Floats, rng: Generator) -> None:
        """Choose the threshold with the best F1, and keep the validation scores, at the labels' natural balance."""
        if 0 < held_out.label.sum() < len(held_out):
            rows = held_out.natural(rng)
            self.threshold = best_threshold(held_out.label[rows], chance[rows])
            scores = classification(held_out.label[rows], chance[rows])
            self.validation = {name: scores[name] for name in VALIDATION_METRICS if np.isfinite(scores[name])}
