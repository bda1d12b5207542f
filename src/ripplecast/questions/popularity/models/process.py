"""A Gaussian process over posts. It shares strength across features, words, authors, dates and early reposters."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from ripplecast.arrays import Floats, Ints
from ripplecast.ids import UNKNOWN
from ripplecast.kernels import kernel
from ripplecast.saved import saved
from ripplecast.text.nearest import Sparse, parts

FEATURES = "features"  # the part of a forecast that no one reason accounts for
_TUNED_ON, _TUNING_STEPS = 1_500, 6
_LEAST_NOISE = 0.02  # of the variance; it keeps the covariance invertible in float32
_SEASON, _STORY = 90, 3  # days
_BLOCK = 64  # rows whose likenesses stay in the processor's cache
_ROLLS = 3
_WARM_UP = 0.2  # the share of points whose forecasts rest on too few to count


@saved
@dataclass(frozen=True)
class Points:
    """What the process knows of each post. A part that is all unknown or empty has no effect."""

    features: Floats  # standardised, and scaled by their relevance
    author: Ints
    day: Floats
    words: csr_array  # unit rows
    crowd: csr_array  # the early reposters, as unit rows
    meaning: Floats  # embeddings, perhaps of no width

    def __len__(self) -> int:
        return len(self.day)

    def __getitem__(self, rows: slice) -> Points:
        return Points(*(getattr(self, field.name)[rows] for field in fields(self)))

    @cached_property
    def postings(self) -> tuple[Sparse, Sparse]:
        return parts(csr_array(self.words.T)), parts(csr_array(self.crowd.T))


@saved
@dataclass(frozen=True)
class Process:
    points: Points
    weights: Floats  # of the likenesses
    pull: Floats  # of each point on the forecasts of those like it
    mean: float

    @classmethod
    def fit(cls, points: Points, truth: Floats, older: int) -> tuple[Process, Floats, dict[str, Floats]]:
        """Also gives forecasts from earlier points alone: one step ahead up to `older`, and in blocks from there."""
        from scipy.linalg import cholesky, solve_triangular

        tuned = slice(max(older - _TUNED_ON, 0), older)
        weights, noise = _tuned(points[tuned], truth[tuned])
        covariance = np.vstack([sum(_parts(block, points, weights).values()) for block in _blocks(points)])
        covariance[np.diag_indices(len(points))] += noise
        factor = cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
        mean = float(truth[:older].mean())
        innovations = solve_triangular(factor, (truth - mean).astype(np.float32), lower=True, check_finite=False)

        def fitted_to(count: int) -> Process:  # the factor of the first points is a corner of the whole factor
            pull = solve_triangular(factor[:count, :count], innovations[:count], trans="T", lower=True)
            return cls(points[:count], weights, pull, mean)

        cuts = np.linspace(older, len(points), _ROLLS + 1).astype(int).tolist()
        rolls = [fitted_to(start).predict(points[start:end]) for start, end in pairwise(cuts)]
        stepwise = (truth - innovations * factor.diagonal())[int(_WARM_UP * older) : older]
        return fitted_to(len(points)), stepwise, _joined(rolls)

    def predict(self, points: Points) -> dict[str, Floats]:
        """The forecast, in parts that add up to it: `FEATURES`, and keys of `REASONS`."""
        blocks = [
            {name: (part * self.pull).sum(axis=1) for name, part in _parts(block, self.points, self.weights).items()}
            for block in _blocks(points)
        ]
        found = _joined(blocks)
        return found | {FEATURES: found[FEATURES] + self.mean}


def _joined(blocks: list[dict[str, Floats]]) -> dict[str, Floats]:
    return {name: np.concatenate([block[name] for block in blocks], dtype=np.float64) for name in blocks[0]}


def _blocks(points: Points) -> Iterator[Points]:
    return (
        points[start : start + _BLOCK] if len(points) > _BLOCK else points for start in range(0, len(points), _BLOCK)
    )


def _parts(some: Points, others: Points, weights: Floats) -> dict[str, Floats]:
    summed: dict[str, Floats] = {}
    for weight, (reason, likeness) in zip(weights, _likenesses(some, others), strict=True):
        summed[reason] = summed[reason] + weight * likeness if reason in summed else weight * likeness
    return summed


def _likenesses(some: Points, others: Points) -> list[tuple[str, Floats]]:
    """The covariance's terms, each with the reason that it stands for."""
    linear = (some.features @ others.features.T).astype(np.float32)
    lengths, other_lengths = (np.square(points.features).sum(axis=1, dtype=np.float32) for points in (some, others))
    near = np.exp(np.minimum(2 * linear - lengths[:, None] - other_lengths, 0) / 4)
    same = ((some.author[:, None] == others.author) & (others.author != UNKNOWN)).astype(np.float32)
    apart = np.abs(some.day[:, None] - others.day)
    apart[np.isnan(apart)] = np.inf
    season, story = _faded(apart / _SEASON), _faded(apart / _STORY)
    words, crowd = (
        _products(parts(rows), postings, np.zeros_like(near))
        for rows, postings in zip((some.words, some.crowd), others.postings, strict=True)
    )
    meaning = [("topic", (some.meaning @ others.meaning.T).astype(np.float32))] if some.meaning.shape[1] else []
    return [
        *((FEATURES, term) for term in (near, np.square(np.square(near)), linear, linear * season, near * season)),
        *(("wording", words * term) for term in (1, words, story, near, same)),
        *(("record", same * term) for term in (1, near, season)),
        *(("date", term) for term in (season, _faded(apart))),
        ("crowd", crowd),
        *meaning,
    ]


def _faded(distance: Floats) -> Floats:
    """exp(-distance), cut off before its products become subnormal numbers, which are a hundred times slower."""
    return np.exp(-np.minimum(distance, 20)) * (distance < 20)


def _tuned(points: Points, truth: Floats) -> tuple[Floats, float]:
    """The weights and the noise, by fixed-point steps up the marginal likelihood."""
    from scipy.linalg import inv

    terms = np.stack([likeness for _, likeness in _likenesses(points, points)]).reshape(-1, len(points) ** 2)
    centred, variance = (truth - truth.mean()).astype(np.float32), max(float(truth.var()), 1e-4)
    weights, noise = np.full(len(terms), variance / 2 / len(terms), np.float32), variance / 2
    for _ in range(_TUNING_STEPS):
        covariance = (weights @ terms).reshape(len(points), -1) + np.float32(noise) * np.eye(len(points), dtype="f4")
        inverse = inv(covariance, assume_a="pos", overwrite_a=True, check_finite=False)
        pull = inverse @ centred
        weights *= np.maximum(terms @ np.outer(pull, pull).ravel(), 0) / np.maximum(terms @ inverse.ravel(), 1e-6)
        noise = max(noise * float(pull @ pull / np.trace(inverse)), _LEAST_NOISE * variance)
    return weights, noise


@kernel
def _products(rows: Sparse, postings: Sparse, sums: Floats) -> Floats:
    (starts, terms, weights), (indptr, stored, values) = rows, postings
    for row in range(len(sums)):
        for at in range(starts[row], starts[row + 1]):
            for posting in range(np.uint64(indptr[terms[at]]), np.uint64(indptr[terms[at] + 1])):
                sums[row, np.uint32(stored[posting])] += weights[at] * values[posting]
    return sums
