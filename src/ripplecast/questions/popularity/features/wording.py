"""Features of the words that have to be fitted: topics, and how earlier posts with similar words did."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy.sparse import csr_array

from ripplecast.arrays import Array, Floats
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.history import clock, known_at
from ripplecast.saved import saved
from ripplecast.text.latent import Latent
from ripplecast.text.nearest import Index
from ripplecast.text.tfidf import Tfidf
from ripplecast.times import DAY

_TOPICS = 6
_NEIGHBOURS = 20
_DEPTH = 200  # earlier uses of each term that are read
_MOST_POSTS = 50_000  # the newest are remembered
_MOST_FOR_CHARACTERS = 10_000  # with more posts than this, words alone are enough, and five times quicker
_PRIOR = 0.5  # the weight of an average post among the neighbours
_ECHO = 3 * DAY
_GLAD = ("I am so happy, this is wonderful news!", "I love it, thank you.", "太好了，真让人开心！", "非常喜欢，感谢。")
_GRIM = ("I am so angry, this is terrible news.", "I hate it, how sad.", "太糟糕了，真让人气愤！", "非常难过，讨厌。")


@saved
@dataclass(frozen=True)
class Wording:
    """Past posts, in the order in which their outcomes became known."""

    tfidf: Tfidf
    topics: Latent | None
    index: Index
    known: Floats
    surprise: Floats

    @classmethod
    def fit(cls, examples: Examples, surprise: Floats, rng: Generator) -> Wording:
        known = known_at(examples)
        posts = np.flatnonzero(examples.posts["post_id"].is_first_distinct())[-_MOST_POSTS:]
        posts = posts[np.argsort(known[posts], kind="stable")]
        tfidf = Tfidf.fit(examples.text[posts], characters=len(posts) <= _MOST_FOR_CHARACTERS)
        rows = tfidf.transform(examples.text[posts])
        topics = Latent.fit(rows, _TOPICS, rng) if len(tfidf) > _TOPICS else None
        return cls(tfidf, topics, Index.of(rows), known[posts], surprise[posts])

    def rows(self, examples: Examples) -> csr_array:
        distinct = examples.text.rle()
        rows = self.tfidf.transform(distinct.struct.field("value"))
        return rows if len(distinct) == len(examples) else rows[examples.text.rle_id().to_numpy()]

    def features(self, examples: Examples, rows: csr_array) -> dict[str, Array]:
        time = clock(examples)
        before = np.searchsorted(self.known, time, side="right")
        found, likeness = self.index.nearest(rows, _NEIGHBOURS, before=before, depth=_DEPTH)
        waited = np.minimum(time, self.known[-1])[:, None] - self.known[found]
        topics = self.topics.transform(rows).T if self.topics else ()
        return {
            "content.wording.outcome": (likeness * self.surprise[found]).sum(axis=1) / (likeness.sum(axis=1) + _PRIOR),
            "content.novelty.nearest": likeness[:, 0],
            "content.novelty.similar": np.log1p(likeness.sum(axis=1)),
            "content.novelty.lately": np.log1p((likeness * np.exp(-np.abs(waited) / _ECHO)).sum(axis=1)),
            "content.style.variety": np.log1p(np.diff(rows.indptr))
            - np.log1p(examples.text.str.len_chars().to_numpy()),
            **{f"content.topic.{number}": topic for number, topic in enumerate(topics)},
        }


def meanings(texts: pl.Series, encoder: str, cache: Path) -> tuple[Floats, Floats]:
    """Each text's embedding, and its sentiment: how much nearer it lies to glad sentences than to grim ones."""
    from ripplecast.text.encoders import sentence_encoder

    model = sentence_encoder(encoder)
    glad, grim = (model.encode(pl.Series(anchors), cache).mean(axis=0) for anchors in (_GLAD, _GRIM))
    vectors = model.encode(texts, cache)
    return vectors, vectors.astype(np.float64) @ (glad - grim)
