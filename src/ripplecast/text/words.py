"""Words in Chinese, English and mixed text. Each distinct piece of text is cut and stemmed once.

Text is lower-cased and full-width forms become plain ones. Letters part from digits, and everything else is a
separator, so `#`, `@` and emoji are dropped. Links are not special: take them out first with `entities.without_urls`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
import Stemmer

from ripplecast.arrays import Bools, Ints, flat, offsets, owners, spans

_ENGLISH_STOPS = """
a about am an and are as at be been but by can could d did do does for from had has have he her him his how i if in
into is it its ll m me my not of on or our re s she so t than that the their them then there these they this those to
ve was we were what when where which who why will with would you your
"""
_CHINESE_STOPS = """
的 地 得 了 着 过 是 在 和 与 及 或 也 都 就 还 又 而 但 被 把 给 对 从 为 以 之 其 这 那 有 个 我 你 他 她 它
啊 吧 吗 呢 呀 哦 嘛 我们 你们 他们 这个 那个 这些 那些 一个 什么 怎么 如何 因为 所以 但是 就是 还是 以及 关于
"""
STOP_WORDS = frozenset((_ENGLISH_STOPS + _CHINESE_STOPS).split())
HAN = r"\p{Han}"
_RUN = r"\p{Han}+|[\p{L}--\p{Han}][\p{L}\p{M}--\p{Han}\x{fe0e}\x{fe0f}]*|\p{Nd}+"
_LONGEST_WORD = 40
_TEXTS_AT_ONCE = 250_000  # bounds the memory that the pieces take
_RUNS_AT_ONCE = 20_000
_FEW = 500


@dataclass(frozen=True)
class Tokens:
    """Text `i` is the words `vocabulary[ids[indptr[i] : indptr[i + 1]]]`. The vocabulary is distinct and sorted."""

    vocabulary: pl.Series
    ids: Ints
    indptr: Ints

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.indptr)

    @classmethod
    def concat(cls, parts: Sequence[Tokens]) -> Tokens:
        vocabulary, numbers = _ranked(pl.concat([part.vocabulary for part in parts]))
        starts = offsets(np.array([len(part.vocabulary) for part in parts]))
        ids = np.concatenate([numbers[start:][part.ids] for start, part in zip(starts, parts, strict=False)])
        return cls(vocabulary, ids, offsets(np.concatenate([part.lengths for part in parts])))

    def take(self, texts: Ints) -> Tokens:
        starts = self.indptr[texts]
        lengths = self.indptr[texts + 1] - starts
        blocks = (slice(start, start + _TEXTS_AT_ONCE) for start in range(0, max(len(texts), 1), _TEXTS_AT_ONCE))
        ids = np.concatenate([self.ids[spans(starts[block], lengths[block])] for block in blocks])
        return Tokens(self.vocabulary, ids, offsets(lengths))

    def stemmed(self) -> Tokens:
        vocabulary, numbers = _ranked(stems(self.vocabulary))
        return Tokens(vocabulary, numbers[self.ids], self.indptr)

    def without(self, unwanted: Bools) -> Tokens:
        """Drop the words that are marked, in the order of the vocabulary."""
        kept = ~unwanted[self.ids]
        numbers = np.cumsum(~unwanted, dtype=np.int32) - 1
        return Tokens(
            self.vocabulary.filter(~unwanted), numbers[self.ids[kept]], offsets(kept.view(np.int8))[self.indptr]
        )

    def lists(self) -> pl.Series:
        """A list of words for each text."""
        rows = pl.DataFrame({"words": self.vocabulary.gather(self.ids), "text": owners(self.indptr)})
        grouped = rows.group_by(pl.col("text").set_sorted(), maintain_order=True).agg("words")["words"]
        filled = self.lengths > 0
        return grouped.extend_constant([], 1).gather(np.where(filled, np.cumsum(filled) - 1, len(grouped)))


def tokenize(texts: pl.Series, *, stem: bool = False, drop_stop_words: bool = False, guess: bool = True) -> Tokens:
    """Number the words of each text; a null has none.

    With `guess`, unknown Chinese words such as names are guessed from their context. Without it they fall into single
    characters, which is the same in a query as in a post.
    """
    starts = range(0, max(len(texts), 1), _TEXTS_AT_ONCE)
    tokens = Tokens.concat([_cut(texts.slice(start, _TEXTS_AT_ONCE).cast(pl.String), guess) for start in starts])
    if drop_stop_words:
        tokens = tokens.without(is_stop_word(tokens.vocabulary).to_numpy())
    return tokens.stemmed() if stem else tokens


def words(texts: pl.Series, *, stem: bool = False, drop_stop_words: bool = False, guess: bool = True) -> pl.Series:
    """`tokenize`, as a list of words for each text."""
    return tokenize(texts, stem=stem, drop_stop_words=drop_stop_words, guess=guess).lists().alias(texts.name)


def stems(distinct: pl.Series) -> pl.Series:
    """The Snowball English stem of each lower-case word. Other scripts pass through."""
    return pl.Series(distinct.name, Stemmer.Stemmer("english", 0).stemWords(distinct.to_list()), pl.String)


def is_stop_word(unstemmed: pl.Series) -> pl.Series:
    return unstemmed.is_in(list(STOP_WORDS))


def _cut(texts: pl.Series, guess: bool) -> Tokens:
    """Texts to pieces between spaces, to runs of one script, to words: each step works on distinct values only."""
    if len(texts) == 1:
        return _cut_pieces(texts, guess)
    pieces = _of_lists(texts.str.split(" "))
    return _through(pieces, _cut_pieces(pieces.vocabulary, guess))


def _cut_pieces(pieces: pl.Series, guess: bool) -> Tokens:
    runs = _of_lists(pieces.str.normalize("NFKC").str.to_lowercase().str.extract_all(_RUN))
    return _through(runs, _of_lists(_words_of_runs(runs.vocabulary, guess)))


def _words_of_runs(runs: pl.Series, guess: bool) -> pl.Series:
    chinese = runs.str.contains(f"^{HAN}")
    spaced = runs.str.slice(0, _LONGEST_WORD)
    if chinese.any():
        import rjieba

        long = runs.filter(chinese)
        blocks = (
            long.slice(start, _RUNS_AT_ONCE).str.join("\n").item() for start in range(0, len(long), _RUNS_AT_ONCE)
        )
        lines = " \n ".join(" ".join(rjieba.cut(block, guess)) for block in blocks)
        spaced = spaced.scatter(chinese.arg_true(), pl.Series([lines]).str.split(" \n ")[0])
    return spaced.str.split(" ")


def _of_lists(lists: pl.Series) -> Tokens:
    vocabulary, ids = _numbered(flat(lists))
    return Tokens(vocabulary, ids, offsets(lists.list.len().fill_null(0).to_numpy()))


def _through(outer: Tokens, inner: Tokens) -> Tokens:
    """Put the words of `inner`'s texts in the place of the `outer` words that they stand for."""
    taken = inner.take(outer.ids)
    return Tokens(inner.vocabulary, taken.ids, taken.indptr[outer.indptr])


def _numbered(values: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct values, in no set order, and each value's place among them."""
    if len(values) <= _FEW:
        return _ranked(values)
    codes = values.cast(pl.Categorical(pl.Categories.random())).to_physical().to_numpy()
    seen_at = np.full(int(codes.max(initial=0)) + 1, -1)
    seen_at[codes] = np.arange(len(codes))
    used = seen_at >= 0
    return values.gather(seen_at[used]).alias("word"), (np.cumsum(used, dtype=np.int32) - 1)[codes]


def _ranked(values: pl.Series) -> tuple[pl.Series, Ints]:
    """`_numbered`, with the distinct values sorted."""
    if len(values) <= _FEW:  # one draft or query, for which each call to polars costs more than the work
        given = values.to_list()
        places = {value: place for place, value in enumerate(sorted(set(given)))}
        return pl.Series("word", list(places), pl.String), np.array([places[value] for value in given], np.int32)
    distinct, numbers = _numbered(values)
    order = distinct.arg_sort().to_numpy()
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    # A copy, since gathered strings are views that keep all of the texts in memory.
    return distinct.gather(order) + "", ranks[numbers]
