"""The floor: the commonest hashtags, whatever the draft."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy.sparse import csr_array

from ripplecast.arrays import Floats
from ripplecast.questions.hashtags.closed import ClosedModel


class Naive(ClosedModel):
    reads_text = False

    def learn(self, posts: pl.DataFrame, labels: csr_array, cache: Path, rng: Generator) -> None:
        """The hashtags' shares are all that it needs."""

    def scores(self, drafts: pl.DataFrame, cache: Path) -> Floats:
        return np.tile(np.log(self.shares), (drafts.height, 1))
