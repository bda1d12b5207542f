"""The words of every post, and how common each word is: what ranking reads, beside the index that retrieves."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import polars as pl

from ripplecast.arrays import Array, Bools, Floats, Ints, offsets, owners
from ripplecast.text.entities import without_urls
from ripplecast.text.words import STOP_WORDS, Tokens, stems, tokenize

RETWEET = r"^\s*[Rr][Tt]\s+(?:@[\w.@-]+\s*:?)?"
# The scheme, the parameters and a shortener's code say nothing of the subject.
_LINK_NOISE = r"^\w+://(?:www\.)?|[?#].*"
_SHORT_CODE = r"^([^/]+)/[0-9A-Za-z_]{1,11}/?$"
_FLUENT_STOP_WORDS = 2
_POSTS_AT_ONCE = 250_000


def cut(texts: pl.Series) -> Tokens:
    """Queries and posts are cut alike."""
    return tokenize(texts, guess=False)


def parts_of(rows: Ints) -> Ints:
    """Post `row` has two texts in `Wording.tokens`: its own at `2 * row`, and then the words of its links."""
    return (2 * rows.astype(np.int64)[:, None] + np.arange(2)).ravel()


def cut_posts(posts: pl.DataFrame) -> Tokens:
    link = pl.element().str.replace_all(_LINK_NOISE, "").str.replace(_SHORT_CODE, "$1")
    links = pl.col("urls").list.eval(link).list.join(" ").str.replace_many(list("/-._"), [" "] * 4)
    both = posts.select(without_urls(pl.col("text")).str.replace(RETWEET, ""), links)
    alternating = np.arange(2 * posts.height).reshape(2, -1).T.ravel()
    return cut(pl.concat([both["text"], both["urls"]]).gather(alternating)).stemmed()


@dataclass(frozen=True)
class Wording:
    """Posts are in the corpus's order, and words are stems."""

    tokens: Tokens
    keys: Array  # a fingerprint of all that is indexed of each post
    copies: Array  # the same for posts with the same words
    in_text: Ints  # for each word, the posts that hold it
    in_link: Ints
    in_prose: Ints  # of `in_text`, those with enough stop words to be sentences in Chinese or English

    @classmethod
    def of(cls, tokens: Tokens, keys: Array) -> Wording:
        words = len(tokens.vocabulary)
        stop, signs = _stop_mask(tokens.vocabulary), tokens.vocabulary.hash().to_numpy()
        counts, copies = np.zeros((3, words), np.int32), np.zeros(len(keys), np.uint64)
        for start in range(0, len(keys), _POSTS_AT_ONCE):
            bounds = tokens.indptr[2 * start : 2 * (start + _POSTS_AT_ONCE) + 1]
            ids, bounds = tokens.ids[bounds[0] : bounds[-1]], bounds - bounds[0]
            sums = np.append(np.uint64(0), np.cumsum(signs[ids]))
            copies[start : start + _POSTS_AT_ONCE] = np.diff(sums[bounds])[::2]
            prose = np.diff(offsets(stop[ids].view(np.int8))[bounds]) >= _FLUENT_STOP_WORDS
            pairs = np.sort(owners(bounds) << 32 | ids)
            pairs = pairs[np.diff(pairs, prepend=-1) > 0]
            part, word = pairs >> 32, pairs & 0xFFFFFFFF
            for count, kept in zip(counts, (part & 1 == 0, part & 1 == 1, prose[part] & (part & 1 == 0)), strict=True):
                count += np.bincount(word[kept], minlength=words)
        used = counts.sum(axis=0) > 0
        tokens = tokens if used.all() else tokens.without(~used)
        return cls(tokens, keys, np.where(copies == 0, keys, copies), *counts[:, used])

    @classmethod
    def read(cls, folder: Path) -> Wording:
        ids, indptr, *rest = (np.asarray(np.load(folder / f"{name}.npy", "r")) for name in cls._arrays())
        return cls(Tokens(pl.read_parquet((folder / "words.parquet").read_bytes()).to_series(), ids, indptr), *rest)

    def write(self, folder: Path) -> None:
        folder.mkdir()
        self.tokens.vocabulary.to_frame().write_parquet(folder / "words.parquet", compression="lz4")
        for name in self._arrays():
            np.save(folder / f"{name}.npy", getattr(self.tokens if name in ("ids", "indptr") else self, name))

    @classmethod
    def _arrays(cls) -> list[str]:
        return ["ids", "indptr", *(field.name for field in fields(cls)[1:])]

    def rows_of(self, keys: Array) -> Ints:
        """The row of each fingerprint; -1 for one that no post has."""
        order, ordered = self._by_key
        if not len(order):
            return np.full(len(keys), -1)
        place = np.minimum(np.searchsorted(ordered, keys), len(order) - 1)
        return np.where(ordered[place] == keys, order[place], -1)

    def idf(self, posts: Array) -> Floats:
        """Of a word that so many posts hold."""
        posts = np.minimum(posts, self.worded)
        return np.log1p((self.worded - posts + 0.5) / (posts + 0.5))

    @cached_property
    def worded(self) -> int:
        """How many posts have any text."""
        return max(int(np.count_nonzero(self.tokens.lengths[::2])), 1)

    @cached_property
    def mean_length(self) -> float:
        return max(float(self.tokens.lengths[::2].sum()) / self.worded, 1)

    @cached_property
    def stop(self) -> Bools:
        return _stop_mask(self.tokens.vocabulary)

    @cached_property
    def _by_key(self) -> tuple[Ints, Array]:
        order = np.argsort(self.keys)
        return order, self.keys[order]


@cache
def _stop_stems() -> list[str]:
    return stems(pl.Series(sorted(STOP_WORDS))).to_list()


def _stop_mask(vocabulary: pl.Series) -> Bools:
    return vocabulary.is_in(_stop_stems()).to_numpy()
