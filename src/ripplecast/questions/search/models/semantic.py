"""`auto`, with what pretrained models make of the best posts of each pool."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

import numpy as np
import polars as pl
from numpy.random import Generator
from pydantic import Field, field_validator

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.questions.search.features.feedback import LEADERS, leader_weights, likeness
from ripplecast.questions.search.model import matrix
from ripplecast.questions.search.models.auto import PRIOR, Auto
from ripplecast.questions.search.pairs import centred
from ripplecast.questions.search.pool import Features, Pool, best, scaled
from ripplecast.questions.search.wording import RETWEET
from ripplecast.settings import Settings
from ripplecast.text.encoders import CROSS_ENCODER, ENCODER, cross_encoder, sentence_encoder
from ripplecast.text.entities import without_urls

_NOT_LATIN = r"[\p{L}--\p{Latin}]"
_ENGLISH_WORD = r"(?i)\b(?:the|of|to|and|is|for|with|that|you|from|at)\b"
_ENGLISH_SHARE = 0.15


class SemanticConfig(Settings):
    encoder: str = ENCODER
    cross_encoder: str = CROSS_ENCODER
    english_only: bool = True  # whether the cross-encoder reads only English
    depth: int = Field(200, ge=10, le=1_000)  # posts of a pool that the pretrained models read

    @field_validator("encoder", "cross_encoder")
    @classmethod
    def _from_any_directory(cls, name: str) -> str:
        folder = Path(name).expanduser()
        return str(folder.resolve()) if folder.is_dir() else name


class Semantic(Auto):
    config: SemanticConfig
    prior: ClassVar[Mapping[str, float]] = {**PRIOR, "meaning": 0.5, "meaning_cross": 0.5, "like_30_meaning": 0.5}
    most_queries = 200

    def fit(self, past: Corpus, rng: Generator) -> None:
        sentence_encoder(self.config.encoder)  # a wrong name should fail now, and not at the first query
        cross_encoder(self.config.cross_encoder)
        super().fit(past, rng)

    def describe(self, pool: Pool) -> Features:
        known = super().describe(pool)
        lexical = centred(matrix(known, list(PRIOR))) @ np.array(list(PRIOR.values()))
        read = best(lexical, self.config.depth)
        texts = pool.posts("text")[read].select(without_urls(pl.col("text")).str.replace(RETWEET, "")).to_series()
        vectors = sentence_encoder(self.config.encoder).encode(
            pl.Series([pool.query.text]).append(texts), pool.corpus.cache
        )
        closeness, crossed = vectors[1:] @ vectors[0], self._crossed(pool, texts)
        score = scaled(lexical[read]) + 0.5 * scaled(closeness) + 0.5 * scaled(np.nan_to_num(crossed))
        leaders = best(score, LEADERS)
        cosines = np.maximum(vectors[1:] @ vectors[1 + leaders].T, 0)
        alike = likeness(cosines**2, leaders, leader_weights(score, leaders, cosines**2))
        found = {
            "meaning": scaled(closeness),
            "meaning_cosine": closeness,
            "meaning_cross": scaled(crossed),
            "meaning_odds": crossed,
        }
        found |= {f"{name}_meaning": values for name, values in alike.items()}
        return known | {name: _spread(values, read, len(pool)) for name, values in found.items()}

    def _crossed(self, pool: Pool, texts: pl.Series) -> Floats:
        query = pool.query.text
        if self.config.english_only and not _is_english(query, texts):
            return np.full(len(texts), np.nan)
        return cross_encoder(self.config.cross_encoder).score(query, texts, pool.corpus.cache)


def _is_english(query: str, matches: pl.Series) -> bool:
    """A few words do not tell their language, but the posts that they match do."""
    english = matches.str.contains(_ENGLISH_WORD).sum()
    return not pl.Series([query]).str.contains(_NOT_LATIN).item() and english >= _ENGLISH_SHARE * len(matches)


def _spread(values: Floats, read: Ints, posts: int) -> Floats:
    """A post that was not read counts as a weak one among those that were."""
    everywhere = np.full(posts, np.quantile(values, 0.1))
    everywhere[read] = values
    return everywhere
