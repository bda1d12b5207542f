"""The past cascades whose texts are nearest to an asked one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.ids import UNKNOWN, Ids
from ripplecast.questions.spread.chains import chain_texts, chains
from ripplecast.text.nearest import Index
from ripplecast.text.tfidf import Tfidf

_INDEXED = 20_000  # the newest chains
_NEAREST, _DEPTH = 40, 300


@dataclass(frozen=True)
class Texts:
    words: Tfidf | None
    index: Index | None = None
    first: int = 0  # the first chain in the index

    def nearest(self, texts: pl.Series, before: int | None = None) -> tuple[Ints, Floats]:
        """For each text, chains numbered below `before` and their likeness, padded with `UNKNOWN`."""
        if self.words is None or self.index is None or texts.null_count() == len(texts):
            return np.zeros((len(texts), 0), np.int32), np.zeros((len(texts), 0), np.float32)
        texts = texts.fill_null("")
        distinct = Ids.of(texts)
        limits = None if before is None else np.full(len(distinct), before - self.first)
        found, likeness = self.index.nearest(
            self.words.transform(distinct.values), _NEAREST, before=limits, depth=_DEPTH
        )
        row = distinct.index(texts)
        return np.where(found == UNKNOWN, found, found + self.first)[row], likeness[row]


def fit_words(corpus: Corpus) -> Tfidf | None:
    """None where the chains have no text."""
    texts = chain_texts(corpus, _newest(corpus)).drop_nulls()
    return Tfidf.fit(texts, characters=False) if len(texts) else None


def texts_of(corpus: Corpus, words: Tfidf | None) -> Texts:
    """The corpus's own texts, those imported since training too. It keeps the index of the latest `words`."""
    if words is None or not len(newest := _newest(corpus)):
        return Texts(None)
    with corpus.lock:
        if Texts not in corpus.memo or corpus.memo[Texts].words is not words:
            corpus.memo[Texts] = Texts(words, Index.of(words.transform(chain_texts(corpus, newest))), int(newest[0]))
        return corpus.memo[Texts]


def _newest(corpus: Corpus) -> Ints:
    count = len(chains(corpus))
    return np.arange(max(count - _INDEXED, 0), count)
