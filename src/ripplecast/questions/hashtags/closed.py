"""Models that score a fixed list of hashtags: the floor, and those of the paper."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

import numpy as np
import polars as pl
from numpy.random import Generator
from pydantic import Field, PositiveInt
from scipy.sparse import csr_array

from ripplecast.arrays import Floats
from ripplecast.corpus import Corpus
from ripplecast.ids import Ids
from ripplecast.questions.hashtags.calibration import LISTED, Calibration
from ripplecast.questions.hashtags.model import SCORED, HashtagModel, among
from ripplecast.questions.hashtags.posts import LEAST_TAGGED, Tags, tagged_posts
from ripplecast.questions.hashtags.scoring import mean_average_precision
from ripplecast.settings import Settings

FLOOR = 1e-12  # added before a log is taken
_HELD_OUT, _MOST_REHEARSED = 0.15, 20_000
_CELLS = 4_000_000  # of drafts by hashtags, scored at once


class ClosedConfig(Settings):
    most_posts: int = Field(500_000, ge=LEAST_TAGGED, description="The latest tagged posts that are learned from.")
    most_tags: PositiveInt = Field(20_000, description="The commonest hashtags that can be suggested.")
    share: float = Field(1.0, gt=0, le=1, description="The part of those posts that is used, drawn at random.")


class ClosedModel(HashtagModel):
    config: ClosedConfig
    reads_text: ClassVar[bool] = True
    sees_pictures = False

    @abstractmethod
    def learn(self, posts: pl.DataFrame, labels: csr_array, cache: Path, rng: Generator) -> None: ...

    @abstractmethod
    def scores(self, drafts: pl.DataFrame, cache: Path) -> Floats:
        """Drafts by hashtags, on a log scale."""

    def tune(self, held_out: pl.DataFrame, cache: Path) -> None:
        """Choose what has to be chosen on posts that were not learned from."""

    def fit(self, past: Corpus, rng: Generator) -> None:
        """A rehearsal without the latest posts gives the confidences; then the model learns from all."""
        posts = tagged_posts(past, self.config.most_posts)
        kept = max(LEAST_TAGGED, round(posts.height * self.config.share))
        posts = posts[np.sort(rng.permutation(posts.height)[:kept])]
        rehearsed = posts if past.has_calendar else posts[rng.permutation(posts.height)]
        rehearsed = rehearsed.tail(_MOST_REHEARSED)
        held = round(rehearsed.height * _HELD_OUT)
        self._learn(rehearsed.head(-held), past.cache, rng)
        held_out = rehearsed.tail(held)
        self.tune(held_out, past.cache)
        ranked = self.rank(held_out, past.cache, LISTED)
        self.calibration = Calibration.fit(ranked, among(ranked, held_out["tags"]))
        self.validation = {"map": mean_average_precision(ranked, held_out["tags"])}
        self._learn(posts, past.cache, rng)
        self.examples = posts.height

    def score(self, drafts: pl.DataFrame, cache: Path, count: int) -> pl.DataFrame:
        return pl.concat([SCORED.to_frame(), *self._best(drafts, cache, min(count, len(self.tags)))])

    def reasons(self, drafts: pl.DataFrame) -> pl.Series:
        worded = self.reads_text & (pl.col("text") != "")
        pictured = self.sees_pictures & (pl.col("images").list.len() > 0)
        reason = pl.when(worded).then(pl.lit("similar_posts")).when(pictured).then(pl.lit("similar_pictures"))
        return drafts.select(reason.otherwise(pl.lit("popular"))).to_series()

    def _learn(self, posts: pl.DataFrame, cache: Path, rng: Generator) -> None:
        every = Tags.of(posts)
        uses = np.bincount(every.matrix(posts["tags"]).indices)
        commonest = np.argsort(-uses, kind="stable")[: self.config.most_tags]
        self.tags = Tags(Ids(every.keys[commonest]), every.spellings.gather(commonest))
        self.shares = uses[commonest] / posts.height
        self.learn(posts, self.tags.matrix(posts["tags"]), cache, rng)

    def _best(self, drafts: pl.DataFrame, cache: Path, count: int) -> Iterator[pl.DataFrame]:
        """Hashtags are numbered commonest first, which settles ties."""
        step = max(1, _CELLS // len(self.tags))
        for start in range(0, drafts.height, step):
            some = drafts.slice(start, step)
            scores = self.scores(some, cache) - 1e-10 * np.arange(len(self.tags))
            best = np.argpartition(-scores, count - 1, axis=1)[:, :count].ravel()
            row = np.repeat(np.arange(some.height), count)
            columns = start + row, self.tags.spellings.gather(best), scores[row, best], self.reasons(some).gather(row)
            yield pl.DataFrame(dict(zip(SCORED, columns, strict=True)), SCORED)
