"""Duan et al., "An Empirical Study on Learning to Rank of Tweets", COLING 2010."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.random import Generator
from pydantic import PositiveFloat, PositiveInt, field_validator

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.errors import TooLittleData, require_choice
from ripplecast.progress import track
from ripplecast.questions.search.features.duan import BEST_FIVE, FEATURES, duan_features
from ripplecast.questions.search.metrics import dcg10
from ripplecast.questions.search.model import SearchModel, matrix
from ripplecast.questions.search.pairs import Lesson, centred, differences, solve
from ripplecast.questions.search.pool import Features, Pool, best
from ripplecast.questions.search.question import HOW_TO_JUDGE
from ripplecast.settings import Settings

_KEPT_VARIANCE = 0.95
_VALIDATION_SHARE = 1 / 3
_LEAST_FOR_SELECTION = 3  # queries


class RankSvmConfig(Settings):
    features: Literal["all", "best-five", "greedy"] = "all"
    without: str | None = None  # a feature to leave out
    pca: bool = False
    cost: PositiveFloat = 0.001
    orders: PositiveInt = 20  # random orders that the greedy selection tries

    @field_validator("without")
    @classmethod
    def _is_a_feature(cls, name: str | None) -> str | None:
        if name is not None:
            require_choice("feature", name, FEATURES)
        return name


class RankSvm(SearchModel):
    config: RankSvmConfig
    ablations: ClassVar[dict[str, dict[str, Any]]] = {
        "best five": {"features": "best-five"},
        **{f"best five without {name}": {"features": "best-five", "without": name} for name in BEST_FIVE},
        **{f"without {name}": {"without": name} for name in FEATURES},
    }

    def fit(self, past: Corpus, rng: Generator) -> None:
        lessons = self.lessons(past, rng, _describe)
        if not lessons:
            raise TooLittleData(f"`ranksvm` needs a query whose results include a relevant post. {HOW_TO_JUDGE}")
        gaps, unit = differences(lessons, rng)
        columns = self._on_offer(unit)
        if self.config.features == "greedy":
            columns = self._greedy(lessons, columns, rng)
        axes = _principal_axes(lessons, unit, columns) if self.config.pca else np.eye(len(columns))
        weights = axes @ solve(gaps[:, columns] @ axes, self.config.cost) / unit[columns]
        self.weights = {FEATURES[column]: float(weight) for column, weight in zip(columns, weights, strict=True)}
        self.examples = len(lessons)

    def predict(self, pool: Pool) -> Floats:
        return self._moves(pool).sum(axis=1)

    def explain(self, pool: Pool, places: Ints) -> Features:
        return dict(zip(self.weights, self._moves(pool)[places].T, strict=True))

    def _moves(self, pool: Pool) -> Floats:
        return centred(matrix(duan_features(pool), list(self.weights))) * list(self.weights.values())

    def _on_offer(self, unit: Floats) -> list[int]:
        """The configured features, less those that the store cannot supply."""
        wanted = BEST_FIVE if self.config.features == "best-five" else FEATURES
        names = [name for name in wanted if np.isfinite(unit[FEATURES.index(name)])]
        if self.config.without not in (None, *names):
            raise TooLittleData(f"`{self.config.without}` is not in use on this data, so it cannot be left out.")
        if not (columns := [FEATURES.index(name) for name in names if name != self.config.without]):
            raise TooLittleData("None of these features varies among the judged posts. Try --features all.")
        return columns

    def _greedy(self, lessons: Sequence[Lesson], columns: list[int], rng: Generator) -> list[int]:
        """In each of many random orders, keep every feature that raises validation NDCG@10; take the best set."""
        if len(lessons) < _LEAST_FOR_SELECTION:
            raise TooLittleData(f"Greedy selection needs {_LEAST_FOR_SELECTION} judged queries. {HOW_TO_JUDGE}")
        shuffled, held = [lessons[at] for at in rng.permutation(len(lessons))], round(len(lessons) * _VALIDATION_SHARE)
        gaps, unit = differences(shuffled[held:], rng)
        checks = [(centred(lesson.features) / unit, lesson.grades) for lesson in shuffled[:held]]

        @cache
        def ndcg(chosen: frozenset[int]) -> float:
            kept, weights = sorted(chosen), np.zeros(len(unit))
            weights[kept] = solve(gaps[:, kept], self.config.cost)
            ranked = (grades[best(features @ weights)] for features, grades in checks)
            return float(np.mean([dcg10(grades) / dcg10(-np.sort(-grades)) for grades in ranked]))

        found = []
        for _ in track(range(self.config.orders), "Selecting features"):
            first, *rest = rng.permutation(columns).tolist()
            chosen = frozenset([first])
            for column in rest:
                chosen = max(chosen, chosen | {column}, key=ndcg)
            found.append(chosen)
        winner = max(found, key=ndcg)
        self.validation = {"ndcg10": ndcg(winner)}
        return sorted(winner)


def _describe(pool: Pool) -> Floats:
    return matrix(duan_features(pool), FEATURES)


def _principal_axes(lessons: Sequence[Lesson], unit: Floats, columns: list[int]) -> Floats:
    posts = np.concatenate([(centred(lesson.features) / unit)[:, columns] for lesson in lessons])
    variances, axes = np.linalg.eigh(posts.T @ posts)
    return axes[:, np.cumsum(variances) > (1 - _KEPT_VARIANCE) * variances.sum()]
