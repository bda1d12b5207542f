"""The default ranker. It starts from set weights; judgments move them, and enough judgments add boosted trees."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.learning.trees import Trees
from ripplecast.questions.search.features.feedback import feedback_features
from ripplecast.questions.search.features.match import match_features
from ripplecast.questions.search.features.quality import authority_features, quality_features
from ripplecast.questions.search.model import MOST_QUERIES, SearchModel, matrix
from ripplecast.questions.search.pairs import Lesson, centred, differences, solve
from ripplecast.questions.search.pool import Features, Pool, best
from ripplecast.questions.search.query import Query
from ripplecast.questions.search.retrieval import by_feedback, gather

PRIOR = {
    "first_stage": 0.5,
    "implied": 1.0,
    "coherence": 0.5,
    "clarity": 0.4,
    "pairs": 0.1,
    "in_link": 0.15,
    "like_30_again": 0.4,
    "burst_6h_again": 0.3,
    "link": 0.25,
    "repost": -0.8,
    "repost_comment": -0.25,
    "reply": -0.15,
    "personal": -0.1,
    "length": 0.1,
    "variety": 0.5,
    "followers": 0.02,
    "listed": 0.02,
    "verified": 0.05,
    "reposted": 0.04,
    "liked": 0.02,
}
_COST = 0.0003
_LEAST_FOR_TREES = 20, 300  # queries, and relevant posts
_TREE_POSTS = 400  # the best of a pool by the linear score
_ROUNDS = 200
_TREES: dict[str, Any] = {
    "objective": "binary",
    "num_leaves": 12,
    "learning_rate": 0.07,
    "min_data_in_leaf": 100,
    "feature_fraction": 0.3,
    "extra_trees": True,
    "max_bin": 63,
}


class Feedback(SearchModel):
    prior: ClassVar[Mapping[str, float]] = PRIOR

    def fit(self, past: Corpus, rng: Generator) -> None:
        self.weights = dict(self.prior)
        self.trees: Trees | None = None

    def pool(self, corpus: Corpus, query: Query) -> Pool:
        return gather(corpus, query, by_feedback)

    def describe(self, pool: Pool) -> Features:
        known = match_features(pool) | quality_features(pool) | authority_features(pool)
        return known | feedback_features(pool, known)

    def predict(self, pool: Pool) -> Floats:
        features, moves = self._linear(pool)
        scores = moves.sum(axis=1)
        if self.trees:
            top = best(scores, _TREE_POSTS)
            odds = self.trees.predict(features[top])
            scores[top] += (odds - odds.min()) * _par(scores[top], odds)
        return scores

    def explain(self, pool: Pool, places: Ints) -> Features:
        features, moves = self._linear(pool)
        if self.trees:
            top = best(moves.sum(axis=1), _TREE_POSTS)
            moved = self.trees.contributions(features[top])
            moves[top] += (moved - moved.mean(axis=0)) * _par(moves[top].sum(axis=1), moved.sum(axis=1))
        return dict(zip(self.weights, moves[places].T, strict=True))

    def _linear(self, pool: Pool) -> tuple[Floats, Floats]:
        features = matrix(pool.described(self.describe), list(self.weights))
        return features, centred(features) * list(self.weights.values())


class Auto(Feedback):
    most_queries: ClassVar[int] = MOST_QUERIES

    def fit(self, past: Corpus, rng: Generator) -> None:
        super().fit(past, rng)
        names: list[str] = []

        def describe(pool: Pool) -> Floats:
            names[:] = features = self.describe(pool)
            return matrix(features, names)

        if lessons := self.lessons(past, rng, describe, self.most_queries):
            self.learn(lessons, names, rng)
        else:
            self.fallback = "feedback"

    def learn(self, lessons: Sequence[Lesson], names: Sequence[str], rng: Generator) -> None:
        """The SVM learns only what to add to the set weights, so a few judgments do little harm."""
        prior = np.array([self.prior.get(name, 0) for name in names])
        gaps, unit = differences(lessons, rng)
        margins = 1 - gaps @ (prior * np.nan_to_num(unit, posinf=0))
        weights = prior + solve(gaps, _COST, margins) / unit
        self.weights, self.examples = dict(zip(names, weights.tolist(), strict=True)), len(lessons)
        relevant = sum(np.count_nonzero(lesson.grades) for lesson in lessons)
        if len(lessons) >= _LEAST_FOR_TREES[0] and relevant >= _LEAST_FOR_TREES[1]:
            self.trees = _grow(lessons, weights, rng)


def _grow(lessons: Sequence[Lesson], weights: Floats, rng: Generator) -> Trees:
    parts = []
    for lesson in lessons:
        top = best(centred(lesson.features) @ weights, _TREE_POSTS)
        # Every query counts alike in a metric, however many relevant posts it has.
        stress = np.sqrt(30 / (10 + np.count_nonzero(lesson.grades))) * (0.7 + 0.3 * np.minimum(lesson.grades, 3))
        parts.append((lesson.features[top], lesson.grades[top] > 0, np.where(lesson.grades, stress, lesson.trust)[top]))
    features, relevant, weight = map(np.concatenate, zip(*parts, strict=True))
    return Trees.fit(features, relevant, _ROUNDS, weight=weight, seed=int(rng.integers(2**31)), **_TREES)


def _par(linear: Floats, odds: Floats) -> float:
    """The factor that gives the trees as much say as the linear score."""
    return float(linear.std() / max(odds.std(), 1e-6))
