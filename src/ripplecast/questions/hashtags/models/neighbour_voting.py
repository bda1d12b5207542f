"""The most similar pictures vote for their hashtags, less the votes that chance would give."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator
from pydantic import Field, PositiveInt
from scipy.sparse import csr_array

from ripplecast.arrays import Floats, offsets
from ripplecast.corpus import Corpus
from ripplecast.errors import TooLittleData
from ripplecast.ids import UNKNOWN
from ripplecast.images.sift import Codebook
from ripplecast.questions.hashtags.closed import ClosedConfig, ClosedModel
from ripplecast.questions.hashtags.topics.vocabulary import Bag
from ripplecast.text.nearest import Index


class NeighbourVotingConfig(ClosedConfig):
    neighbours: int = Field(50, ge=1, le=1_000)
    visual_words: PositiveInt | None = None


class NeighbourVoting(ClosedModel):
    config: NeighbourVotingConfig
    reads_text, sees_pictures = False, True

    def fit(self, past: Corpus, rng: Generator) -> None:
        if not past.posts("images").to_series().list.len().sum():
            raise TooLittleData("`neighbour-voting` needs pictures. Import posts with an `images` column of files.")
        super().fit(past, rng)

    def learn(self, posts: pl.DataFrame, labels: csr_array, cache: Path, rng: Generator) -> None:
        self.codebook = Codebook.fit(posts["images"], cache, rng, self.config.visual_words)
        bag = self._bag(posts, cache)
        self.idf, self.labels = bag.idf(), labels
        self.index = Index.of(bag.tfidf(self.idf))

    def scores(self, drafts: pl.DataFrame, cache: Path) -> Floats:
        rows = self._bag(drafts, cache).tfidf(self.idf)
        posts = self.index.nearest(rows, self.config.neighbours, depth=len(self.index))[0]
        voting = posts != UNKNOWN
        voters = voting.sum(axis=1)
        ballots = csr_array((np.ones(voters.sum()), posts[voting], offsets(voters)), (len(posts), len(self.index)))
        return (ballots @ self.labels).toarray() - voters[:, None] * self.shares

    def _bag(self, posts: pl.DataFrame, cache: Path) -> Bag:
        return Bag(*self.codebook.words(posts["images"], cache), len(self.codebook))
