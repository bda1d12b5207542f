"""The base of the paper's models: they learn from instances, whether a store's or those in the authors' files."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Bools, Floats, Ints, sigmoid
from ripplecast.corpus import Corpus
from ripplecast.learning.logistic import Regression
from ripplecast.questions.influence.deepinf.instances import Instances, Vertices
from ripplecast.questions.influence.deepinf.world import Lesson, Sampling
from ripplecast.questions.influence.exposures import Exposures
from ripplecast.questions.influence.model import InfluenceModel

VALIDATION = 1 / 7  # as in the paper's 75 to 12.5
SCORED_AT_ONCE = 128  # instances; more would spill out of the processor's cache
_DRAWN_AT_ONCE = 4_096


class PaperConfig(Sampling):
    vertex_features: bool = True


class PaperModel(InfluenceModel):
    config: PaperConfig
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "no vertex features": {"vertex_features": False},
        **{f"ego size {size}": {"ego_size": size} for size in (10, 25, 100)},
    }

    @abstractmethod
    def learn(
        self, instances: Instances, vertices: Vertices, label: Bools, train: Ints, valid: Ints, rng: Generator
    ) -> None:
        """Fit to the rows `train`, with both classes weighted alike. `valid` may decide when to stop."""

    @abstractmethod
    def score(self, batch: Instances, vertices: Vertices) -> Floats:
        """Higher for those likelier to act."""

    def scores(self, instances: Instances, vertices: Vertices, rows: Ints) -> Floats:
        batches = np.array_split(rows, len(rows) // SCORED_AT_ONCE + 1)
        return np.concatenate([np.empty(0), *(self.score(instances[some], vertices) for some in batches if len(some))])

    def fit(self, past: Corpus, rng: Generator) -> None:
        """Thinning and class weights spoil the probabilities, so the newest exposures set them right (Platt)."""
        lesson = Lesson.of(past, self.config, rng)
        draws, vertices = lesson.draws, lesson.then.vertices
        train, valid = np.split(np.arange(len(draws)), [_validation_start(draws.label)])
        self.world, self.examples = lesson.now, len(draws)
        self.learn(lesson.instances, vertices, draws.label, train, valid, rng)
        scores, held_out = self.scores(lesson.instances, vertices, valid)[:, None], draws[valid]
        self.calibration = Regression.fit(scores, held_out.label, held_out.offset, penalty=1)
        self.settle(held_out, sigmoid(self.calibration.predict(scores)), rng)

    def predict(self, present: Corpus, rows: Exposures) -> Floats:
        rows, scores = rows.renumbered(self.world.numbers(present)), np.empty(len(rows))
        for start in range(0, len(rows), _DRAWN_AT_ONCE):
            some = slice(start, start + _DRAWN_AT_ONCE)
            instances = self.world.instances(rows[some], self.config)
            scores[some] = self.scores(instances, self.world.vertices, np.arange(len(instances)))
        return sigmoid(self.calibration.predict(scores[:, None]))


def class_weights(label: Bools) -> Floats:
    return len(label) / (2 * np.maximum(np.bincount(label, minlength=2), 1))


def _validation_start(label: Bools) -> int:
    """Early enough to leave it a share of each class."""
    return int(min(np.quantile(np.flatnonzero(label == side), 1 - VALIDATION) for side in (False, True)))
