"""From a word of a query to the indexed words that count as it."""

from __future__ import annotations

import re
from bisect import bisect_left
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from functools import cached_property, lru_cache

import numpy as np

from ripplecast.arrays import Ints, offsets
from ripplecast.corpus.view import Corpus, derived
from ripplecast.questions.search.index import open_index
from ripplecast.questions.search.wording import Wording

FIRST_HAN = "\u3400"
_MOST_VARIANTS = 24
_SHORTEST_CORRECTED = 5
_CLOSE_ENOUGH = 0.82
_MOST_COMPARED = 3_000


@dataclass(frozen=True)
class Term:
    stem: str
    variants: tuple[str, ...]  # the indexed words that count as it
    numbers: Ints  # theirs in the vocabulary
    idf: float
    weight: float = 1
    capitalised: bool = False


class Lexicon:
    def __init__(self, wording: Wording) -> None:
        self._wording, self._words = wording, wording.tokens.vocabulary.rechunk()
        self.term = lru_cache(maxsize=10_000)(self._term)

    def _term(self, stem: str, *, inside: bool) -> Term | None:
        """None where no post has it. With `inside`, a Chinese word also counts inside longer ones: 暴雨 in 大暴雨."""
        place = self._place(stem)
        own = [place] if place < len(self._words) and self._words[place] == stem else []
        found = list(dict.fromkeys(own + self._holding(stem) if inside else own))
        if not found:
            return None
        numbers = np.array(found)
        idf = float(self._wording.idf(self._wording.in_text[numbers].sum()))
        return Term(stem, tuple(self._words[number] for number in found), numbers, idf)

    def corrected(self, stem: str) -> str | None:
        """The indexed word that an unknown one is most likely a misspelling of."""
        if len(stem) < _SHORTEST_CORRECTED or not (stem.isascii() and stem.isalpha()):
            return None
        start, end = self._place(stem[:2]), self._place(stem[:2] + "{")
        posts = self._wording.in_text[start:end]
        common = np.argsort(-posts, kind="stable")[:_MOST_COMPARED]
        counts = dict(zip(self._words.gather(start + common), posts[common], strict=True))
        close = get_close_matches(stem, counts, n=5, cutoff=_CLOSE_ENOUGH)
        return max(close, key=lambda word: _likelihood(stem, word, counts[word]), default=None)

    def _place(self, word: str) -> int:
        return bisect_left(self._words, word)

    def _holding(self, word: str) -> list[int]:
        first, joined, starts = self._chinese
        at = [match.start() for match in re.finditer(re.escape(word), joined)]
        numbers = first + np.searchsorted(starts, at, "right") - 1
        return numbers[np.argsort(-self._wording.in_text[numbers], kind="stable")[:_MOST_VARIANTS]].tolist()

    @cached_property
    def _chinese(self) -> tuple[int, str, Ints]:
        """The vocabulary from its first Chinese word on, as one string to search."""
        first = self._place(FIRST_HAN)
        words = self._words[first:]
        return first, " ".join(words), offsets(words.str.len_chars().to_numpy() + 1)


def _likelihood(typed: str, word: str, posts: int) -> float:
    return SequenceMatcher(None, typed, word).ratio() + 0.02 * np.log1p(posts)


@derived
def lexicon(corpus: Corpus) -> Lexicon:
    return Lexicon(open_index(corpus).wording)
