"""The topical translation models of Gong, Zhang and Huang (2018), and the word trigger model that they beat."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import polars as pl
from numpy.random import Generator
from pydantic import Field, PositiveFloat, PositiveInt
from scipy.sparse import csr_array

from ripplecast.arrays import Floats
from ripplecast.questions.hashtags.calibration import LISTED
from ripplecast.questions.hashtags.closed import FLOOR
from ripplecast.questions.hashtags.scoring import mean_average_precision
from ripplecast.questions.hashtags.topics.pairs import Pairs
from ripplecast.questions.hashtags.topics.sampler import Priors, Sampler
from ripplecast.questions.hashtags.topics.translation import Translation
from ripplecast.questions.hashtags.topics.vocabulary import BagModel, TokensConfig, WordsConfig

PICTURE_WEIGHTS = (0.01, 0.1, 0.25, 0.5, 0.75)
Ablations = Mapping[str, Mapping[str, Any]]


class TtmConfig(WordsConfig):
    topics: int = Field(10, ge=1, le=255)
    alpha: PositiveFloat = 0.5
    beta: PositiveFloat = 0.1
    gamma: PositiveFloat = 0.1
    topical: float = Field(0.8, ge=0, le=1, description="Lambda: the weight of the topical table against IBM Model 1.")
    sweeps: PositiveInt = 500


class TvTtmConfig(TtmConfig, TokensConfig):
    pass


class Ttm(BagModel):
    config: TtmConfig
    triggered: ClassVar[bool] = False
    ablations: ClassVar[Ablations] = {
        **{f"{topics} topics": {"topics": topics} for topics in (5, 20, 30)},
        **{f"lambda {weight}": {"topical": weight} for weight in (0, 0.5, 1)},
        **{f"{share:.0%} of the posts": {"share": share} for share in (0.25, 0.5)},
    }
    picture_weight = PICTURE_WEIGHTS[0]

    def learn(self, posts: pl.DataFrame, labels: csr_array, cache: Path, rng: Generator) -> None:
        config = self.config
        pairs = Pairs.of(self.learn_bags(posts, cache, rng), labels)
        priors = Priors(config.topics, config.alpha, config.beta, config.gamma)
        self.translation = Translation.fit(Sampler(pairs, priors, rng, triggered=self.triggered), config.sweeps)

    def scores(self, drafts: pl.DataFrame, cache: Path) -> Floats:
        words, visual = self.translation.chances(self.vocabulary.bags(drafts, cache), self.config.topical)
        shares = np.array([1 - self.picture_weight, self.picture_weight]) * np.c_[words.any(axis=1), visual.any(axis=1)]
        shares /= shares.sum(axis=1, keepdims=True) + FLOOR
        return np.log(shares[:, :1] * words + shares[:, 1:] * visual + FLOOR)


class Twtm(Ttm):
    triggered = True


class TvTtm(Ttm):
    config: TvTtmConfig
    ablations: ClassVar[Ablations] = {"no pictures": {"pictures": False}, **Ttm.ablations}

    def tune(self, held_out: pl.DataFrame, cache: Path) -> None:
        def merit(weight: float) -> float:
            self.picture_weight = weight
            return mean_average_precision(self.rank(held_out, cache, LISTED), held_out["tags"])

        if self.sees_pictures:
            self.picture_weight = max(PICTURE_WEIGHTS, key=merit)
