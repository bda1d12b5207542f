"""TF-IDF over words and character n-grams, as sparse rows of unit length."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from ripplecast.arrays import Floats, Ints
from ripplecast.ids import UNKNOWN, Ids
from ripplecast.kernels import kernel
from ripplecast.saved import saved
from ripplecast.text.entities import without_urls
from ripplecast.text.grams import BUCKETS, grams
from ripplecast.text.words import tokenize

MOST_FITTED = 200_000  # texts that the vocabulary is taken from
_CHUNK = 20_000  # texts whose n-grams are in memory at once
Terms = tuple[Ints, Ints]  # term numbers end to end, and where each text's start


@saved
@dataclass(frozen=True)
class Tfidf:
    """The columns are the stemmed `words`, then the n-grams. Counts are logged, and the two halves weigh the same."""

    words: Ids
    buckets: Ints  # of the n-grams that have a column
    idf: Floats

    @classmethod
    def fit(cls, texts: pl.Series, *, least: int = 2, most: int = 500_000, characters: bool = True) -> Tfidf:
        """Each half keeps its `most` commonest terms of those in `least` texts or more."""
        texts = _plain(texts.gather_every(len(texts) // MOST_FITTED + 1))
        cut = tokenize(texts, stem=True)
        word_counts = _text_counts(cut.ids, cut.indptr, np.zeros((2, len(cut.vocabulary)), np.int32))
        gram_counts = np.zeros(BUCKETS if characters else 0, np.int32)
        for start in range(0, len(texts) if characters else 0, _CHUNK):
            gram_counts += _text_counts(*grams(texts.slice(start, _CHUNK)), np.zeros((2, BUCKETS), np.int32))
        kept, buckets = (_commonest(counts, least, most) for counts in (word_counts, gram_counts))
        counts = np.concatenate([word_counts[kept], gram_counts[buckets]])
        idf = 1 + np.log((1 + len(texts)) / (1 + counts))
        return cls(Ids(cut.vocabulary.gather(kept)), buckets, idf.astype(np.float32))

    def __len__(self) -> int:
        return len(self.idf)

    def transform(self, texts: pl.Series) -> csr_array:
        """A row for each text; empty where it is null or has no known term. A row's columns are in no order."""
        chunks = [self._rows(texts.slice(start, _CHUNK)) for start in range(0, max(len(texts), 1), _CHUNK)]
        return chunks[0] if len(chunks) == 1 else vstack(chunks, format="csr")

    def _rows(self, texts: pl.Series) -> csr_array:
        texts = _plain(texts)
        cut = tokenize(texts, stem=True)
        by_word = self.words.index(cut.vocabulary)[cut.ids], cut.indptr
        buckets, starts = grams(texts) if len(self.buckets) else (np.zeros(0, np.int32), np.zeros_like(cut.indptr))
        room = len(cut.ids) + len(buckets)
        data, columns, indptr = np.zeros(room, np.float32), np.empty(room, np.int32), np.zeros(len(starts), np.int32)
        halves = by_word, (self._column_of[buckets] - 1, starts)
        _weigh(halves, self.idf, np.zeros(len(self), np.int32), data, columns, indptr)
        return csr_array((data[: indptr[-1]].copy(), columns[: indptr[-1]].copy(), indptr), (len(texts), len(self)))

    @cached_property
    def _column_of(self) -> Ints:
        """Each bucket's column plus one, so that untouched memory means none."""
        table = np.zeros(BUCKETS, np.int32)
        table[self.buckets] = np.arange(len(self.words), len(self)) + 1
        return table


def _plain(texts: pl.Series) -> pl.Series:
    return texts.cast(pl.String).to_frame().select(without_urls(pl.first())).to_series()


def _commonest(counts: Ints, least: int, most: int) -> Ints:
    kept = np.flatnonzero(counts >= max(least, 1))
    return np.sort(kept[np.argsort(-counts[kept], kind="stable")[:most]]).astype(np.int32)


@kernel
def _text_counts(terms: Ints, starts: Ints, scratch: Ints) -> Ints:
    """How many texts hold each term."""
    counts, last_text = scratch[0], scratch[1]
    for text in range(1, len(starts)):
        for at in range(starts[text - 1], starts[text]):
            counts[terms[at]] += last_text[terms[at]] != text
            last_text[terms[at]] = text
    return counts


@kernel
def _weigh(halves: tuple[Terms, Terms], idf: Floats, seen: Ints, data: Floats, columns: Ints, indptr: Ints) -> None:
    end = 0
    for text in range(len(indptr) - 1):
        filled = 0
        for terms, starts in halves:
            start, length = end, 0.0
            for at in range(starts[text], starts[text + 1]):
                if terms[at] != UNKNOWN:
                    columns[end] = terms[at]
                    end += seen[terms[at]] == 0
                    seen[terms[at]] += 1
            for at in range(start, end):
                count, seen[columns[at]] = seen[columns[at]], 0
                data[at] = idf[columns[at]] * (1 + np.log(count) if count > 1 else 1.0)
                length += data[at] ** 2
            for at in range(start, end):
                data[at] /= np.sqrt(length)
            filled += end > start
        for at in range(indptr[text], end):
            data[at] /= np.sqrt(filled)
        indptr[text + 1] = end
