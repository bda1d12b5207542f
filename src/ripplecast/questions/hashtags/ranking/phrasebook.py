"""Which phrases people turn into hashtags."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from ripplecast.arrays import Array, Floats, Ints, offsets, owners, spans
from ripplecast.ids import UNKNOWN
from ripplecast.questions.hashtags.ranking.sight import Sight, index_of
from ripplecast.questions.hashtags.ranking.wording import EDGE, MENTION, QUOTE, Phrases, Wording, fingerprints, look_up
from ripplecast.saved import saved
from ripplecast.text.nearest import Index

_CHUNK = 20_000  # texts whose phrases are in memory at once
_LEAST_POSTS = 2  # a phrase in fewer is not remembered


@saved
@dataclass(frozen=True)
class Phrasebook:
    """Each index says which posts hold a remembered phrase: at all, or in a given place."""

    names: pl.Series  # the letters of each hashtag
    keys: Ints
    holding: Index
    tagging: Index  # as one of that post's hashtags
    inside: Index  # as a word of one
    leading: Index  # as the word before one
    trailing: Index

    @classmethod
    def of(cls, texts: pl.Series, names: pl.Series, labels: csr_array) -> Phrasebook:
        name_keys = fingerprints(names)
        chunks = [
            _sightings(texts.slice(start, _CHUNK), start, name_keys, labels[start : start + _CHUNK])
            for start in range(0, len(texts), _CHUNK)
        ]
        kinds = [tuple(map(np.concatenate, zip(*kind, strict=True))) for kind in zip(*chunks, strict=True)]
        seen, posts = np.unique(kinds[0][1], return_counts=True)
        keys = seen[(posts >= _LEAST_POSTS) | np.isin(seen, name_keys)]
        return cls(names, keys, *(index_of(post, look_up(keys, key), (len(texts), len(keys))) for post, key in kinds))

    @cached_property
    def spellings(self) -> tuple[Ints, Ints]:
        """The hashtags' sorted fingerprints, and the hashtag that each spells."""
        return np.unique(fingerprints(self.names), return_index=True)

    def read(self, texts: pl.Series, sight: Sight) -> Reading:
        known, spelt = self.spellings
        wording = Wording.of(texts)
        phrases = Phrases.of(wording, known)
        word = look_up(self.keys, fingerprints(wording.tokens.vocabulary))[wording.tokens.ids]
        by_word = sight[owners(wording.tokens.indptr)]
        posts = by_word.count(self.holding, word)
        word, posts = np.where(posts >= _LEAST_POSTS, word, UNKNOWN), posts * (posts >= _LEAST_POSTS)
        places = self.inside, self.leading, self.trailing
        rates = [(by_word.count(index, word) + 0.1) / (posts + 3) for index in places]
        tag = np.append(spelt, UNKNOWN)[look_up(known, phrases.key)]
        return Reading(self, sight, wording, phrases, tag, (posts + 0.5) / (by_word.before + 1), *rates)


@dataclass(frozen=True)
class Reading:
    """Drafts' phrases, with what is known of each word."""

    book: Phrasebook
    sight: Sight
    wording: Wording
    phrases: Phrases
    tag: Ints  # that each phrase spells
    commonness: Floats
    inside: Floats  # how often the word was part of its post's hashtag
    leading: Floats
    trailing: Floats

    def promise(self) -> Floats:
        """A rough score of each phrase as a new hashtag, which picks those that the ranker is shown."""
        first, length, gap = self.phrases.first, self.phrases.length, self.wording.gap
        worth = np.log(self.inside) + 0.8 * (self.wording.capital > 0)
        total = np.append(0, np.cumsum(np.round(worth * 64))) / 64  # whole numbers sum alike in any batch
        marked = (gap[first] == MENTION) | ((gap[first] == QUOTE) & (gap[first + length] == QUOTE))
        mean = (total[first + length] - total[first]) / length
        return mean + marked + np.log(self.phrases.repeats) - 0.3 * length

    def describe(self, chosen: Ints, known: Array) -> dict[str, Array]:
        """Features of these phrases, of which the `known` ones spell a hashtag in sight."""
        phrases, wording = self.phrases, self.wording
        text, first, length = phrases.text[chosen], phrases.first[chosen], phrases.length[chosen]
        end, words, starts = first + length, spans(first, length), offsets(length)[:-1]
        sight, number = self.sight[text], look_up(self.book.keys, phrases.key[chosen])
        posts = sight.count(self.book.holding, number)
        posts *= known | (posts >= _LEAST_POSTS)
        tagged = sight.count(self.book.tagging, number)
        opens, closes = wording.gap[first] == EDGE, wording.gap[end] == EDGE
        following = np.minimum(end, len(self.inside) - 1)
        return {
            "words": length,
            "repeats": phrases.repeats[chosen],
            "place": first - wording.tokens.indptr[text],
            "place_from_end": wording.tokens.indptr[text + 1] - end,
            "gap_before": wording.gap[first],
            "gap_after": wording.gap[end],
            "capital": np.minimum.reduceat(wording.capital[words], starts),
            "posts": posts,
            "tagged": (tagged + 0.2) / (posts + 1),
            "rarest": np.minimum.reduceat(self.commonness[words], starts),
            "commonest": np.maximum.reduceat(self.commonness[words], starts),
            "inside_first": self.inside[first],
            "inside_last": self.inside[end - 1],
            "led": np.where(opens, np.nan, self.leading[first - 1]),
            "trailed": np.where(closes, np.nan, self.trailing[following]),
            "neighbour_inside": np.maximum(self.inside[first - 1] * ~opens, self.inside[following] * ~closes),
        }


def _sightings(texts: pl.Series, start: int, name_keys: Ints, labels: csr_array) -> list[tuple[Ints, Ints]]:
    """Pairs of a post and a fingerprint, for each index of a `Phrasebook`."""
    wording = Wording.of(texts)
    phrases = Phrases.of(wording, np.unique(name_keys))
    own = pl.DataFrame({"text": owners(labels.indptr), "key": name_keys[labels.indices]})
    every = pl.DataFrame({"text": phrases.text, "key": phrases.key}).with_row_index()
    tagging = every.join(own, on=["text", "key"], how="semi")["index"].to_numpy()
    first, length = phrases.first[tagging], phrases.length[tagging]
    end = first + length
    places = spans(first, length), first[wording.gap[first] != EDGE] - 1, end[wording.gap[end] != EDGE]
    text, key = owners(wording.tokens.indptr), fingerprints(wording.tokens.vocabulary)[wording.tokens.ids]
    pairs = [(phrases.text, phrases.key), (phrases.text[tagging], phrases.key[tagging])]
    return [(start + post, key) for post, key in pairs + [(text[words], key[words]) for words in places]]
