"""What all hashtag models share: whole rankings, without the draft's own hashtags, each with a confidence."""

from __future__ import annotations

from abc import abstractmethod
from pathlib import Path

import numpy as np
import polars as pl

from ripplecast.arrays import Bools
from ripplecast.learning.model import Model
from ripplecast.questions.hashtags.calibration import LISTED, Calibration
from ripplecast.questions.hashtags.posts import folded

SCORED = pl.Schema({"row": pl.Int64(), "hashtag": pl.String(), "score": pl.Float64(), "reason_key": pl.String()})


class HashtagModel(Model):
    """`fit` sets `calibration`. Drafts have `text` (bare), `author_id`, `created_at`, `images` and `given` (folded)."""

    calibration: Calibration

    @abstractmethod
    def score(self, drafts: pl.DataFrame, cache: Path, count: int) -> pl.DataFrame:
        """`SCORED`: each draft's best `count` hashtags, or more. A score is on a log scale."""

    def predict(self, drafts: pl.DataFrame, cache: Path, top: int) -> pl.DataFrame:
        ranked = self.rank(drafts, cache, max(top, LISTED))
        return ranked.with_columns(self.calibration(ranked)).filter(pl.col("rank") <= top)

    def rank(self, drafts: pl.DataFrame, cache: Path, count: int) -> pl.DataFrame:
        most_given = int(drafts["given"].list.len().to_numpy().max(initial=0))
        scored = self.score(drafts, cache, count + most_given)
        return in_order(scored.filter(~among(scored, drafts["given"])) if most_given else scored, count)


def in_order(scored: pl.DataFrame, count: int) -> pl.DataFrame:
    """Each row's best `count`, with their `rank`. Ties keep their order."""
    ordered = scored[np.lexsort((-scored["score"].to_numpy(), scored["row"].to_numpy()))]
    row = ordered["row"].to_numpy()
    rank = np.arange(len(row)) - np.searchsorted(row, row) + 1
    return ordered.with_columns(rank=rank).filter(rank <= count)


def among(scored: pl.DataFrame, tags: pl.Series) -> Bools:
    """Whether each suggestion is in its row's list of folded hashtags."""
    pairs = scored.select("hashtag", tags=tags.gather(scored["row"]))
    return pairs.select(pl.col("tags").list.contains(folded(pl.col("hashtag")))).to_series().to_numpy()
