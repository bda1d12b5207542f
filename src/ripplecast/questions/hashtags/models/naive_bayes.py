"""Multinomial naive Bayes over words and visual words."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator
from pydantic import PositiveFloat
from scipy.sparse import csr_array

from ripplecast.arrays import Floats
from ripplecast.questions.hashtags.topics.vocabulary import BagModel, TokensConfig


class NaiveBayesConfig(TokensConfig):
    smoothing: PositiveFloat = 0.01


class NaiveBayes(BagModel):
    config: NaiveBayesConfig

    def learn(self, posts: pl.DataFrame, labels: csr_array, cache: Path, rng: Generator) -> None:
        """log P(x | h) is kept as what an unseen token gets, and a sparse table of what the others get more."""
        smoothing, bags = self.config.smoothing, self.learn_bags(posts, cache, rng)
        counts = [csr_array(bag.counts().T @ labels) for bag in bags]
        self.unseen = [-np.log(table.sum(axis=0) / smoothing + max(table.shape[0], 1)) for table in counts]
        self.more = [(table / smoothing).log1p() for table in counts]

    def scores(self, drafts: pl.DataFrame, cache: Path) -> Floats:
        joint = np.tile(np.log(self.shares), (drafts.height, 1))
        for bag, unseen, more in zip(self.vocabulary.bags(drafts, cache), self.unseen, self.more, strict=True):
            joint += (bag.counts() @ more).toarray() + np.diff(bag.starts)[:, None] * unseen
        return joint - np.logaddexp.reduce(joint, axis=1, keepdims=True)
