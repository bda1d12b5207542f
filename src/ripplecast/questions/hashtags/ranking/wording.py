"""A text's words in order, and the runs of adjacent words that could spell a hashtag."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from ripplecast.arrays import Bools, Ints, flat, offsets, owners, spans
from ripplecast.text.grams import code_points
from ripplecast.text.words import HAN, Tokens, is_stop_word, tokenize

JOINED, SPACE, PUNCTUATION, QUOTE, MENTION, EDGE = range(6)  # what comes before a word
LONGEST = 6  # words that may spell a known hashtag
LONGEST_NEW = 4
MOST_LETTERS = 24  # of a new hashtag
_BASE = np.uint64(0x9E3779B97F4A7C15)
_PIECE = r"[^\p{L}\p{N}]*[\p{L}\p{N}][\p{L}\p{N}\p{M}]*"
_BEFORE = r"^[^\p{L}\p{N}]*"


def fingerprints(strings: pl.Series) -> Ints:
    """Polynomial hashes, so that a phrase's follows from its words'. They are part of saved models."""
    codes, starts = code_points(strings)
    to_end = np.repeat(starts[1:], np.diff(starts)) - np.arange(len(codes)) - 1
    sums = np.append(np.uint64(0), np.cumsum(codes * _BASE ** to_end.astype(np.uint64)))
    return sums[starts[1:]] - sums[starts[:-1]]


def letters(strings: pl.Series) -> pl.Series:
    return strings.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[^\p{L}\p{N}\p{M}]", "")


@dataclass(frozen=True)
class Wording:
    """`gap`, `capital` and `written` have an entry for each word of each text."""

    tokens: Tokens
    gap: Ints  # with one more, for the end of the last text
    capital: Ints  # 1 for a capital, 2 for more
    written: pl.Series  # in its own case, where it stood alone

    @classmethod
    def of(cls, texts: pl.Series) -> Wording:
        cut = texts.str.extract_all(_PIECE)
        before, body = pl.first().str.extract(_BEFORE, 0), pl.first().str.replace(_BEFORE, "")
        pieces = flat(cut).to_frame().select(before=before, body=body).with_columns(_gap(), _capital())
        inner = tokenize(pieces["body"])
        indptr = inner.indptr[offsets(cut.list.len().fill_null(0).to_numpy())]
        piece = owners(inner.indptr)
        opens = inner.indptr[piece] == np.arange(len(piece))
        gap = np.append(pieces["gap"].to_numpy()[piece] * opens, EDGE)
        gap[indptr] = EDGE
        whole = pl.Series(inner.lengths[piece] == 1)
        written = pieces["body"].gather(piece).zip_with(whole, inner.vocabulary.gather(inner.ids))
        return cls(Tokens(inner.vocabulary, inner.ids, indptr), gap, pieces["capital"].to_numpy()[piece], written)

    def matches(self, pattern: str) -> Bools:
        return self.tokens.vocabulary.str.contains(pattern).to_numpy()[self.tokens.ids]

    def spell(self, first: Ints, length: Ints) -> pl.Series:
        """Phrases as hashtags. Each of several English words gets a capital, so that they can be told apart."""
        phrase = owners(offsets(length))
        words = pl.DataFrame({"phrase": phrase, "word": self.written.gather(spans(first, length))})
        word = pl.col("word")
        raised = word.str.head(1).str.to_uppercase() + word.str.slice(1)
        shown = words.with_columns(word=pl.when(pl.Series(length[phrase] > 1)).then(raised).otherwise(word))
        return shown.group_by("phrase", maintain_order=True).agg(word.str.join(""))["word"]


@dataclass(frozen=True)
class Phrases:
    """Each text's distinct phrases, where they first occur."""

    text: Ints
    first: Ints  # its first word
    length: Ints
    letters: Ints
    key: Ints
    repeats: Ints
    plausible: Bools  # as a new hashtag

    @classmethod
    def of(cls, wording: Wording, known: Ints) -> Phrases:
        """Single words, plausible phrases, and any that has one of the sorted `known` fingerprints."""
        tokens, gap = wording.tokens, wording.gap
        word_key = fingerprints(tokens.vocabulary)[tokens.ids]
        size = tokens.vocabulary.str.len_chars().to_numpy().astype(np.uint64)[tokens.ids]
        stop = is_stop_word(tokens.vocabulary).to_numpy()[tokens.ids]
        lettered, chinese, shift = wording.matches(r"\p{L}"), wording.matches(HAN), _BASE**size
        first = np.arange(len(size))
        key, count, unbroken, named = word_key, size, np.ones(len(size), bool), lettered
        found = [(first, np.ones_like(first), count, key, lettered & ~stop & (count > 1))]
        for more in range(1, LONGEST):
            on = gap[first + more] != EDGE
            first = first[on]
            last = first + more
            key, count = key[on] * shift[last] + word_key[last], count[on] + size[last]
            unbroken, named = unbroken[on] & (gap[last] <= SPACE), named[on] | lettered[last]
            short = (more + ~chinese[first] < LONGEST_NEW) & (count <= MOST_LETTERS)
            plausible = unbroken & named & short & ~stop[first] & ~stop[last]
            kept = plausible | (look_up(known, key) >= 0)
            found.append((first[kept], np.full(kept.sum(), more + 1), count[kept], key[kept], plausible[kept]))
        first, length, count, key, plausible = (np.concatenate(column) for column in zip(*found, strict=True))
        text = owners(tokens.indptr)[first]
        _, kept, repeats = np.unique(key * _BASE + (text.astype(np.uint64) << np.uint64(40)), True, return_counts=True)
        order = np.argsort(first[kept] * LONGEST + length[kept])
        kept, repeats = kept[order], repeats[order]
        return cls(text[kept], first[kept], length[kept], count[kept], key[kept], repeats, plausible[kept])


def look_up(known: Ints, keys: Ints) -> Ints:
    """Each key's place among the sorted `known`, or -1."""
    if not len(known):
        return np.full(len(keys), -1)
    place = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return np.where(known[place] == keys, place, -1)


def _gap() -> pl.Expr:
    before = pl.col("before")
    return (
        pl.when(before.str.ends_with("@"))
        .then(MENTION)
        .when(before.str.contains('["“”《》【】「」『』]'))
        .then(QUOTE)
        .when(before.str.contains(r"^[ _\-'’]$"))
        .then(SPACE)
        .otherwise(PUNCTUATION)
        .cast(pl.Int8)
        .alias("gap")
    )


def _capital() -> pl.Expr:
    return pl.col("body").str.count_matches(r"\p{Lu}").clip(upper_bound=2).cast(pl.Int8).alias("capital")
