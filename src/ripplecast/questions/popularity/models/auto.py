"""The default: boosted trees and a Gaussian process, blended."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.random import Generator
from pydantic import BeforeValidator
from scipy.sparse import csr_array

from ripplecast.arrays import Floats
from ripplecast.ids import UNKNOWN, Ids
from ripplecast.learning.trees import Trees
from ripplecast.questions.popularity.evidence import slope_of
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.features import GROUPS, Features, Scaler
from ripplecast.questions.popularity.features.wording import Wording, meanings
from ripplecast.questions.popularity.model import Estimate, PopularityModel
from ripplecast.questions.popularity.models.log_count import Line
from ripplecast.questions.popularity.models.process import FEATURES, Points, Process
from ripplecast.questions.popularity.ranges import Errors
from ripplecast.settings import Settings
from ripplecast.text.encoders import ENCODER
from ripplecast.times import DAY

Group = Literal["author", "content", "propagation", "time", "pictures"]
_LEAST_POSTS = 100  # with fewer, the line answers alone
_SURE_POSTS = 1_000  # with fewer, it does so too unless the rest beats it on held-out posts
_HELD_OUT = 0.3
_LARGEST = 0.995  # a quantile of early counts
_PROCESS_POINTS = 4_000  # its cost is cubic. With over twice as many examples, trees do as well alone
_PROCESS_SHARE = 0.7
_RELEVANCE = 0.35  # the power of a feature's gain in the trees that scales it for the process
_SMALLEST_GAIN = np.log2(1.1)  # between two wordings, that is worth telling


class AutoConfig(Settings, frozen=True):
    without: Annotated[tuple[Group, ...], BeforeValidator(lambda v: v.split(",") if isinstance(v, str) else v)] = ()
    semantic: bool = False  # add the pretrained encoder's sentiment and embedding
    encoder: str = ENCODER


@dataclass(frozen=True)
class _Inputs:
    features: Features
    words: csr_array
    meaning: Floats


class Auto(PopularityModel):
    config: AutoConfig
    drafts = any_age = True
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        **{f"without {group}": {"without": (group,)} for group in GROUPS},
        **{f"{group} alone": {"without": tuple(sorted({*GROUPS} - {group}))} for group in ("author", "content")},
    }

    def learn_with_errors(self, examples: Examples, rng: Generator) -> Errors:
        self.learn(examples, rng)
        return self.errors

    def learn(self, examples: Examples, rng: Generator) -> None:
        truth, self.fallback, self.line = examples.log_growth, None, Line.fit(examples)
        by_line = np.maximum(self.line.estimate(examples).log_growth, 0)
        if self.examples >= _LEAST_POSTS and truth.std() > 0:
            self.largest = float(np.quantile(examples.observed, _LARGEST))
            self.wording, excess = Wording.fit(examples, truth - by_line, rng), self._excess(examples)
            held = self._fit(examples, truth - excess, rng)
            rows = slice(-len(held.log_growth), None)
            guess = np.maximum(excess[rows] + held.log_growth, 0)
            error, line_error = (float(np.mean((some - truth[rows]) ** 2)) for some in (guess, by_line[rows]))
            self.validation = {"msle": error, "log_count_msle": line_error}
            if error < line_error or self.examples >= _SURE_POSTS or self.config.without:
                self.errors = Errors.fit(guess, truth[rows], held.scale)
                self.least_difference = self._least_difference(held, truth[rows] - guess)
                return
        self.fallback, self.errors = "log-count", Errors.fit(by_line, truth)

    def estimate(self, examples: Examples) -> Estimate:
        if self.fallback:
            return self.line.estimate(examples)
        inputs, excess = self._inputs(examples), self._excess(examples)
        parts = self.process.predict(self._points(examples, inputs)) if self.process else None
        found = self._blend(self.trees, self.scaler.completed(inputs.features), parts)
        return Estimate(found.log_growth + excess, effects=_sum(found.effects, {"count": excess}), scale=found.scale)

    def _excess(self, examples: Examples) -> Floats:
        """Trees cannot reach past what they saw, so past the largest counts growth is in proportion to the count."""
        return np.maximum(np.log2((1 + examples.observed) / (1 + self.largest)), 0) * self._uses("propagation")

    def _fit(self, examples: Examples, target: Floats, rng: Generator) -> Estimate:
        """Returns estimates for the newest examples, made from older ones alone."""
        inputs = self._inputs(examples)
        self.scaler = Scaler.fit(inputs.features)
        features = self.scaler.completed(inputs.features)
        with_process = self.task.observe is not None and len(examples) <= 2 * _PROCESS_POINTS
        size = min(len(examples), _PROCESS_POINTS) if with_process else len(examples)
        older, values = examples.older(_HELD_OUT * size / len(examples)), _padded(features)

        first = _grow(values[:older], target[:older], rng)
        misses = np.abs(target[:older] - first.predict(values[:older]))
        self.misses = _grow(values[:older], misses / max(misses.mean(), 1e-9), rng, rounds=60, objective="poisson")
        self.trees, self.process, parts = _grow(values, target, rng), None, None
        if with_process:
            relevance = first.gain[: len(features.names)] ** _RELEVANCE
            self.relevance, start = relevance / max(np.linalg.norm(relevance), 1e-9), len(examples) - size
            self.crowd = Ids.of(examples.users.filter(examples.events.weight > 0))
            self.process, parts = Process.fit(self._points(examples, inputs)[start:], target[start:], older - start)
        return self._blend(first, features.take(np.arange(older, len(examples))), parts)

    def _blend(self, trees: Trees, features: Features, parts: dict[str, Floats] | None) -> Estimate:
        values = _padded(features)
        moves, guess = trees.contributions(values), trees.predict(values)
        effects = _sum(*({name.split(".")[1]: moves[:, place]} for place, name in enumerate(features.names)))
        if parts:
            guess = (1 - _PROCESS_SHARE) * guess + _PROCESS_SHARE * sum(parts.values())
            effects = _sum(effects, {name: _PROCESS_SHARE * part for name, part in parts.items() if name != FEATURES})
        return Estimate(guess, effects=effects, scale=np.exp(self.misses.predict(values)))

    def _inputs(self, examples: Examples) -> _Inputs:
        features, meaning = examples.features, np.zeros((len(examples), 0))
        words = csr_array((len(examples), 0), dtype=np.float32)
        if self._uses("content"):
            words = self.wording.rows(examples)
            features = features.beside(self.wording.features(examples, words))
            if self.config.semantic:
                meaning, sentiment = meanings(examples.text, self.config.encoder, examples.corpus.cache)
                features = features.beside({"content.tone.sentiment": sentiment})
        return _Inputs(features.only(*filter(self._uses, GROUPS)), words, meaning.astype(np.float64))

    def _points(self, examples: Examples, inputs: _Inputs) -> Points:
        events, user = examples.events, self.crowd.index(examples.users)
        joined = (user != UNKNOWN) & (events.weight > 0) & self._uses("propagation")
        share = 1 / np.sqrt(np.maximum(examples.observed, 1), dtype=np.float32)[events.owner[joined]]
        crowd = csr_array((share, (events.owner[joined], user[joined])), (len(examples), len(self.crowd)))
        crowd.data = np.minimum(crowd.data, np.repeat(np.maximum(examples.observed, 1) ** -0.5, np.diff(crowd.indptr)))
        author = self.history.authors.index(examples.posts["author_id"])
        day = (
            np.nan_to_num(examples.time - self.history.now, nan=DAY if np.isfinite(self.history.now) else np.nan) / DAY
        )
        return Points(
            self.scaler(inputs.features) * self.relevance,
            np.where(self._uses("author"), author, UNKNOWN),
            np.where(self._uses("time"), day, np.nan).astype(np.float32),
            inputs.words,
            crowd.astype(np.float32),
            inputs.meaning,
        )

    def _uses(self, group: str) -> bool:
        return group not in self.config.without

    def _least_difference(self, held: Estimate, errors: Floats) -> float:
        """Wording counts only as far as its effects came true on held-out posts."""
        own = {name.split(".")[1] for name in self.scaler.names if name.startswith(("content.", "pictures."))}
        effect = sum((held.effects[name] for name in sorted(own)), np.zeros(len(errors)))
        slope = slope_of(effect, errors + effect)
        return float(max(_SMALLEST_GAIN, errors.std() / 4) / min(slope, 1)) if slope else np.inf


def _grow(values: Floats, target: Floats, rng: Generator, rounds: int = 200, **changes: Any) -> Trees:
    """More examples can afford larger trees and longer steps."""
    size = float(np.clip(np.sqrt(len(values) / 3_000), 1, 3))
    parameters = {
        "num_leaves": int(12 * size),
        "min_data_in_leaf": int(15 * size),
        "learning_rate": 0.03 * size**0.5,
        "max_bin": 63,
    }
    sampling = {"feature_fraction": 0.4, "bagging_fraction": 0.8, "bagging_freq": 1}
    return Trees.fit(values, target, rounds, seed=int(rng.integers(2**31)), **parameters, **sampling, **changes)


def _padded(features: Features) -> Floats:
    """LightGBM needs a column, even where no feature varies."""
    return features.values if features.names else np.zeros((len(features.values), 1), np.float32)


def _sum(*effects: Mapping[str, Floats]) -> dict[str, Floats]:
    summed: dict[str, Floats] = {}
    for some in effects:
        for name, effect in some.items():
            summed[name] = summed[name] + effect if name in summed else effect
    return summed
