"""Posts as bags of words and visual words."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator
from pydantic import Field, PositiveInt
from scipy.sparse import csr_array

from ripplecast.arrays import Floats, Ints, offsets, owners
from ripplecast.errors import has_extra
from ripplecast.ids import UNKNOWN, Ids
from ripplecast.images.sift import NO_PICTURES, Codebook
from ripplecast.progress import log
from ripplecast.questions.hashtags.closed import ClosedConfig, ClosedModel
from ripplecast.saved import saved
from ripplecast.text.words import tokenize


class WordsConfig(ClosedConfig):
    least_uses: PositiveInt = Field(2, description="Words that are used less often are left out.")


class TokensConfig(WordsConfig):
    pictures: bool = True
    visual_words: PositiveInt | None = Field(None, description="By default one for two pictures, from 100 to 10,000.")


@dataclass(frozen=True)
class Bag:
    """The tokens of one kind: post `d` has `tokens[starts[d] : starts[d + 1]]`, each below `size`."""

    tokens: Ints
    starts: Ints
    size: int

    def counts(self) -> csr_array:
        shape = len(self.starts) - 1, self.size
        counts = csr_array((np.ones(len(self.tokens), np.float32), self.tokens, self.starts), shape, copy=True)
        counts.sum_duplicates()
        return counts

    def idf(self) -> Floats:
        posts, step = len(self.starts) - 1, 20_000
        holding = np.zeros(self.size)
        for first in range(0, posts, step):
            starts = self.starts[first : first + step + 1]
            some = Bag(self.tokens[starts[0] : starts[-1]], starts - starts[0], self.size)
            holding += np.bincount(some.counts().indices, minlength=self.size)
        return np.log((posts + 1) / (holding + 0.5)).astype(np.float32)

    def tfidf(self, idf: Floats) -> csr_array:
        """Rows of unit length."""
        rows = self.counts()
        rows.data = (1 + np.log(rows.data)) * idf[rows.indices]
        row = owners(rows.indptr)
        rows.data /= np.sqrt(np.bincount(row, rows.data**2))[row].astype(np.float32)
        return rows


@saved
@dataclass(frozen=True)
class Vocabulary:
    words: Ids
    codebook: Codebook

    @classmethod
    def fit(cls, posts: pl.DataFrame, config: WordsConfig, cache: Path, rng: Generator) -> Vocabulary:
        cut = tokenize(posts["text"], drop_stop_words=True)
        words = Ids(cut.vocabulary.filter(np.bincount(cut.ids, minlength=len(cut.vocabulary)) >= config.least_uses))
        if not (isinstance(config, TokensConfig) and config.pictures and posts["images"].list.len().sum()):
            return cls(words, NO_PICTURES)
        if not has_extra("pictures"):
            log.warning("Pictures are left out, since the `pictures` extra is not installed.")
            return cls(words, NO_PICTURES)
        return cls(words, Codebook.fit(posts["images"], cache, rng, config.visual_words))

    def bags(self, posts: pl.DataFrame, cache: Path) -> tuple[Bag, Bag]:
        """The words, and the visual words."""
        cut = tokenize(posts["text"])
        numbers = self.words.index(cut.vocabulary)[cut.ids]
        known = numbers != UNKNOWN
        words = Bag(numbers[known], offsets(known)[cut.indptr], len(self.words))
        return words, Bag(*self.codebook.words(posts["images"], cache), len(self.codebook))


class BagModel(ClosedModel):
    """A model of words and, where its config has `pictures`, visual words."""

    config: WordsConfig

    def learn_bags(self, posts: pl.DataFrame, cache: Path, rng: Generator) -> tuple[Bag, Bag]:
        self.vocabulary = Vocabulary.fit(posts, self.config, cache, rng)
        self.sees_pictures = len(self.vocabulary.codebook) > 0
        return self.vocabulary.bags(posts, cache)
