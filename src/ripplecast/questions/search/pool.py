"""The posts that were found for one query, with their words as small matrices."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from ripplecast.arrays import Array, Bools, Floats, Ints, owners
from ripplecast.corpus.view import Corpus, derived
from ripplecast.questions.search.index import UNDATED, open_index
from ripplecast.questions.search.lexicon import FIRST_HAN
from ripplecast.questions.search.query import Query
from ripplecast.questions.search.wording import parts_of

Features = dict[str, Array]
K1, B = 1.2, 0.75
_LINK_WEIGHT = 0.5
_LOOSE_LETTERS, _SHORTEST_LOOSE = 5, 3


@derived
def microseconds(corpus: Corpus) -> Ints:
    """Each post's time, rising, with the undated ones first."""
    return corpus.posts("created_at").to_series().dt.epoch("us").fill_null(UNDATED).to_numpy()


def visible(corpus: Corpus, query: Query) -> int:
    """The rows before this one are no later than the query."""
    times = microseconds(corpus)
    return len(times) if query.until is None else int(np.searchsorted(times, query.until, "right"))


class Pool:
    """Arrays run over `rows`, the query's `terms`, or `numbers`, which are the words that these posts hold."""

    def __init__(self, corpus: Corpus, query: Query, rows: Ints, given: Floats | None = None) -> None:
        self.corpus, self.query, self.rows, self.given = corpus, query, rows, given
        self.wording = open_index(corpus).wording
        tokens = self.wording.tokens.take(parts_of(rows))
        self.numbers, self.word = np.unique(tokens.ids, return_inverse=True)
        self.indptr = tokens.indptr
        self.length, self.link_length = tokens.lengths[::2], tokens.lengths[1::2]
        self.weights = np.array([term.idf * term.weight for term in query.terms])
        self._described: dict[object, Features] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def posts(self, *columns: str) -> pl.DataFrame:
        return self.corpus.posts(*columns)[self.rows]

    def described(self, describe: Callable[[Pool], Features]) -> Features:
        """`describe(self)`, worked out once for both the scores and their reasons."""
        if describe not in self._described:
            self._described[describe] = describe(self)
        return self._described[describe]

    @cached_property
    def visible(self) -> int:
        return visible(self.corpus, self.query)

    @cached_property
    def hours(self) -> Floats:
        """Each post's time; NaN where undated."""
        times = microseconds(self.corpus)[self.rows]
        return np.where(times == UNDATED, np.nan, times / 3.6e9)

    @cached_property
    def part(self) -> Ints:
        """For each `word` in order, twice its post's place, plus one if it is in a link."""
        return owners(self.indptr)

    @cached_property
    def counts(self) -> csr_array:
        """How often each part holds each word."""
        shape = len(self.indptr) - 1, len(self.numbers)
        return csr_array((np.ones(len(self.word), np.float32), self.word, self.indptr), shape)

    @cached_property
    def is_term(self) -> Bools:
        """Words by terms."""
        found = np.zeros((len(self.numbers), len(self.query.terms)), bool)
        for column, term in enumerate(self.query.terms):
            found[:, column] = (self.numbers[:, None] == term.numbers).any(axis=1)
        return found

    @cached_property
    def matches(self) -> tuple[Floats, Floats]:
        """How often each post holds each term: in its text, and in its links."""
        found = self.counts @ self.is_term.astype(np.float32)
        return found[::2], found[1::2]

    @cached_property
    def loosely(self) -> Bools:
        """Posts by terms, where a term's first letters may stand inside any word. That opens hashtags."""
        words, holds = self.wording.tokens.vocabulary.gather(self.numbers), self.is_term.astype(np.float32)
        for column, term in enumerate(self.query.terms):
            if len(term.stem) >= _SHORTEST_LOOSE or term.stem >= FIRST_HAN:
                holds[:, column] += words.str.contains(term.stem[:_LOOSE_LETTERS], literal=True).to_numpy()
        found = self.counts @ holds
        return found[::2] + found[1::2] > 0

    def share(self, held: Array, weights: Floats | None = None) -> Floats:
        """The weighted share of the terms that each post holds."""
        weights = self.weights if weights is None else weights
        return held @ weights / max(weights.sum(), 1e-9)

    def mean_of(self, values: Array) -> Floats:
        """The mean over each post's text of a value for each word."""
        return (self.counts @ values.astype(np.float32))[::2] / np.maximum(self.length, 1)

    def bm25(self, k1: float = K1, b: float = B) -> Floats:
        often = self.matches[0]
        norm = k1 * (1 - b + b * self.length / self.wording.mean_length)
        return often * (k1 + 1) / (often + norm[:, None]) @ self.weights

    @cached_property
    def text_vectors(self) -> csr_array:
        """Unit TF-IDF vectors of the texts."""
        counts = self.counts[::2]
        counts.sum_duplicates()
        return _unit(counts, self.wording.idf(self.wording.in_text[self.numbers]))

    @cached_property
    def context(self) -> csr_array:
        """Unit vectors of what each post says beside the query's terms."""
        weight = np.where(self.part & 1, _LINK_WEIGHT, 1).astype(np.float32)
        held = csr_array((weight, self.word.copy(), self.indptr[::2].copy()), (len(self), len(self.numbers)))
        held.sum_duplicates()
        np.minimum(held.data, 1, out=held.data)
        idf = self.wording.idf(self.wording.in_text[self.numbers] + self.wording.in_link[self.numbers])
        return _unit(held, idf * ~(self.wording.stop[self.numbers] | self.is_term.any(axis=1)))


def _unit(rows: csr_array, weights: Floats) -> csr_array:
    values, row = rows.data * weights[rows.indices], owners(rows.indptr)
    norms = np.sqrt(np.bincount(row, values**2, rows.shape[0]))
    return csr_array(
        ((values / np.maximum(norms, 1e-9)[row]).astype(np.float32), rows.indices, rows.indptr), rows.shape
    )


def scaled(scores: Array) -> Floats:
    """From 0 to 1 within the pool."""
    return (scores - scores.min()) / max(float(np.ptp(scores)), 1e-9)


def log_rank(scores: Array) -> Floats:
    """Higher is better. Ties share the worst of their ranks."""
    return -np.log(4 + np.searchsorted(np.sort(-scores), -scores, "right"))


def best(scores: Array, count: int | None = None) -> Ints:
    """The places of the highest scores. Ties keep their order, so the first to say a thing comes first."""
    return np.argsort(-scores, kind="stable")[:count]
