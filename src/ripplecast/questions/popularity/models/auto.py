"""The default: boosted trees and a Gaussian process, blended."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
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
from ripplecast.questions.popularity.models.boosting import Misses, forecaster
from ripplecast.questions.popularity.models.log_count import Line
from ripplecast.questions.popularity.models.mechanisms import Mechanisms
from ripplecast.questions.popularity.models.process import FEATURES, Points, Process
from ripplecast.questions.popularity.ranges import Errors
from ripplecast.settings import Settings
from ripplecast.text.encoders import ENCODER
from ripplecast.times import DAY

Group = Literal["author", "content", "propagation", "time", "pictures"]
Effects = Mapping[str, Floats]
_LEAST_POSTS = 100  # with fewer, the line answers alone
_SURE_POSTS = 1_000  # with fewer, it does so too unless the rest beats it on held-out posts
_HELD_OUT = 0.3
_LARGEST = 0.995  # a quantile of early counts
_PROCESS_POINTS = 4_000  # its cost is cubic. With over twice as many examples, trees do as well alone
_PROCESS_SHARE, _PROCESS_SHARE_OF_DRAFTS = 0.6, 0.5
_RELEVANCE = 0.35  # the power of a feature's gain in the trees that scales it for the process
_FINE = ("content.topic", "time.weekday", "author.activity.gap")  # noise, in small data
_SMALLEST_GAIN = np.log2(1.1)  # between two wordings, that is worth telling


class AutoConfig(Settings):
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
            self.wording = Wording.fit(examples, truth - by_line, rng)
            held = self._fit(examples, rng)
            error, line_error = float(np.mean(held**2)), float(np.mean((truth - by_line)[-len(held) :] ** 2))
            self.validation = {"msle": error, "log_count_msle": line_error}
            if error < line_error or self.examples >= _SURE_POSTS or self.config.without:
                return
        self.fallback, self.errors, self.least_difference = "log-count", Errors.fit(by_line, truth), np.inf

    def estimate(self, examples: Examples) -> Estimate:
        if self.fallback:
            return self.line.estimate(examples)
        inputs, excess = self._inputs(examples), self._excess(examples)
        parts = self.process.predict(self._points(examples, inputs)) if self.process else None
        guess, effects = self._blend(self.trees, inputs.features, parts)
        scale = self.misses.scale(self._values(inputs.features))
        return Estimate(guess + excess, effects=_sum(effects, {"count": excess}), scale=scale)

    def _fit(self, examples: Examples, rng: Generator) -> Floats:
        """Returns the errors on the newest examples, of forecasts made from older ones alone."""
        self.largest = float(np.quantile(examples.observed, _LARGEST))
        small = self.task.observe is not None and len(examples) <= 2 * _PROCESS_POINTS
        start = max(len(examples) - _PROCESS_POINTS, 0) if small else 0
        older = examples.older(_HELD_OUT * (1 - start / len(examples)))
        self.mechanisms = self._mechanisms(examples, older) if small else None
        inputs, excess = self._inputs(examples), self._excess(examples)
        names = [name for name in inputs.features.names if not (small and name.startswith(_FINE))]
        self.scaler = Scaler.fit(inputs.features.named(names))
        values, target = self._values(inputs.features), examples.log_growth - excess

        # A post that is cut at several ages repeats all but its propagation, and trees would learn it by heart.
        repeated = (self.examples / len(examples)) ** 0.5
        trust = [1 if name.startswith("propagation") else repeated for name in self.scaler.names] or [1]
        grow = partial(forecaster, trust=trust, rng=rng, is_draft=self.task.is_draft)
        first, self.trees = grow(values[:older], target[:older]), grow(values, target)
        self.process, parts = None, None
        earlier: Floats = np.zeros(0)
        if small:
            relevance = first.gain[: len(self.scaler.names)] ** _RELEVANCE
            self.relevance = relevance / (np.linalg.norm(relevance) + 1e-9)
            self.crowd = Ids.of(examples.users.filter(examples.events.weight > 0))
            points = self._points(examples, inputs)[start:]
            self.process, earlier, parts = Process.fit(points, target[start:], older - start)
        guess, effects = self._blend(first, inputs.features.take(np.arange(older, len(examples))), parts)
        guess = np.append(earlier, guess)
        errors = self._calibrate(examples, values, np.maximum(guess + excess[-len(guess) :], 0), rng)[len(earlier) :]
        self.least_difference = self._least_difference(effects, errors)
        return errors

    def _mechanisms(self, examples: Examples, older: int) -> Mechanisms | None:
        if self.task.is_draft or not self._uses("propagation") or examples.by_readings.any():
            return None
        return Mechanisms.fit(examples.take(np.arange(older)), with_traits=all(map(self._uses, ("author", "content"))))

    def _calibrate(self, examples: Examples, values: Floats, guess: Floats, rng: Generator) -> Floats:
        """Fit the ranges to honest guesses for the last examples, and return their errors."""
        rows = slice(-len(guess), None)
        truth, half = examples.log_growth[rows], examples.posts["post_id"].rle_id().to_numpy()[rows] % 2 == 0
        self.misses, scale = Misses.fit(values[rows], truth - guess, half, rng)
        self.errors = Errors.fit(guess, truth, scale)
        return truth - guess

    def _excess(self, examples: Examples) -> Floats:
        """Trees cannot reach past what they saw, so past the largest counts growth is in proportion to the count."""
        return np.maximum(np.log2((1 + examples.observed) / (1 + self.largest)), 0) * self._uses("propagation")

    def _blend(self, trees: Trees, features: Features, parts: Effects | None) -> tuple[Floats, Effects]:
        values, names = self._values(features), self.scaler.names
        guess, unknown = trees.predict(values), np.isnan(features.named(names).values)
        moves = trees.contributions(values)[:, : len(names)] * ~unknown  # what is not there is no reason
        effects = _sum(*({name.split(".")[1]: moves[:, place]} for place, name in enumerate(names)))
        if not parts:
            return guess, effects
        share = _PROCESS_SHARE_OF_DRAFTS if self.task.is_draft else _PROCESS_SHARE
        effects = _sum(effects, {name: share * part for name, part in parts.items() if name != FEATURES})
        return (1 - share) * guess + share * sum(parts.values()), effects

    def _inputs(self, examples: Examples) -> _Inputs:
        features = examples.features
        if self.mechanisms:
            features = features.beside(self.mechanisms.features(examples))
        meaning: Floats = np.zeros((len(examples), 0))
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
        author = self.history.authors.index(examples.posts["author_id"])
        joined = (user != UNKNOWN) & (events.weight > 0) & self._uses("propagation")
        crowd = csr_array((events.weight[joined], (events.owner[joined], user[joined])), (len(author), len(self.crowd)))
        crowd.data = np.repeat(np.maximum(examples.observed, 1) ** -0.5, np.diff(crowd.indptr))  # each user once
        day = (np.where(np.isnan(examples.time), self.history.now + DAY, examples.time) - self.history.now) / DAY
        return Points(
            self.scaler(inputs.features) * self.relevance,
            np.where(self._uses("author"), author, UNKNOWN),
            np.where(self._uses("time"), day, np.nan).astype(np.float32),
            inputs.words,
            crowd.astype(np.float32),
            inputs.meaning,
        )

    def _values(self, features: Features) -> Floats:
        """LightGBM needs a column, even where no feature varies."""
        return self.scaler.completed(features).values if self.scaler.names else np.zeros((len(features.values), 1))

    def _uses(self, group: str) -> bool:
        return group not in self.config.without

    def _least_difference(self, effects: Effects, errors: Floats) -> float:
        """Wording counts only as far as its effects came true on held-out posts."""
        own = {name.split(".")[1] for name in self.scaler.names if name.startswith(("content.", "pictures."))}
        effect = sum((effects[name] for name in sorted(own)), np.zeros(len(errors)))
        slope = slope_of(effect, errors + effect)
        return float(max(_SMALLEST_GAIN, errors.std() / 4) / min(slope, 1)) if slope else np.inf


def _sum(*effects: Effects) -> Effects:
    summed: dict[str, Floats] = {}
    for some in effects:
        for name, effect in some.items():
            summed[name] = summed[name] + effect if name in summed else effect
    return summed
