"""RankSVM: a linear score, learned from pairs of posts of one query in which one has the higher grade."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Floats, Ints

PAIRS = 300  # drawn for each query
_UNJUDGED_PER_JUDGED = 3
_MOST_STEPS = 50


@dataclass(frozen=True)
class Lesson:
    """One judged query's pool."""

    features: Floats  # posts by features, with NaN where unknown
    grades: Ints  # 0 where unjudged
    trust: Floats  # in each grade

    @classmethod
    def of(cls, features: Floats, grades: Floats) -> Lesson:
        """An unjudged post (NaN) counts as not relevant, but thousands of them must not drown a few real verdicts."""
        unjudged = np.isnan(grades)
        doubt = min(1, _UNJUDGED_PER_JUDGED * (~unjudged).sum() / max(unjudged.sum(), 1)) if (grades == 0).any() else 1
        return cls(features, np.nan_to_num(grades).astype(np.int64), np.where(unjudged, doubt, 1.0))


def centred(features: Floats) -> Floats:
    """Each feature less its mean in the pool, which is also what an unknown value counts as."""
    known = ~np.isnan(features)
    filled = np.where(known, features, 0)
    return (filled - filled.sum(axis=0, dtype=np.float64) / np.maximum(known.sum(axis=0), 1)) * known


def differences(lessons: Sequence[Lesson], rng: Generator, pairs: int = PAIRS) -> tuple[Floats, Floats]:
    """For each pair, the better post's features less the other's, in standard units; and those units.

    A feature that never varies has an infinite unit, and so gets no weight.
    """
    drawn, squares = [], 0
    for lesson in lessons:
        features, grades = centred(lesson.features), lesson.grades
        order = np.argsort(grades, kind="stable")
        reach = np.cumsum(lesson.trust[order])
        better = rng.choice(np.flatnonzero(grades > grades.min()), pairs)
        below = reach[np.searchsorted(grades[order], grades[better]) - 1]
        worse = order[np.searchsorted(reach, rng.random(pairs) * below)]
        drawn.append(features[better] - features[worse])
        squares += (features**2).mean(axis=0)
    spread = np.sqrt(squares / len(lessons))
    unit = np.where(spread > 1e-5, spread, np.inf)
    return np.concatenate(drawn) / unit, unit


def solve(gaps: Floats, cost: float, margins: Floats | float = 1) -> Floats:
    """The w that minimises |w|² / 2 + cost * Σ max(0, margin - w·gap)², by Newton's method."""
    margins = np.broadcast_to(margins, len(gaps))
    short = margins > 0
    for _ in range(_MOST_STEPS):
        active = gaps[short]
        weights = np.linalg.solve(np.eye(gaps.shape[1]) / (2 * cost) + active.T @ active, margins[short] @ active)
        before, short = short, gaps @ weights < margins
        if (before == short).all():
            break
    return weights
