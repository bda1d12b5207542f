"""A dense vector for each text, for the neural models."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator

from ripplecast.arrays import Floats
from ripplecast.errors import has_extra
from ripplecast.graph.svd import unit_rows
from ripplecast.ids import Ids
from ripplecast.saved import saved
from ripplecast.text.encoders import ENCODER, sentence_encoder
from ripplecast.text.latent import Latent
from ripplecast.text.tfidf import Tfidf

_DIMENSIONS = 64  # where learned from the corpus


@saved
@dataclass(frozen=True)
class Wording:
    """Vectors are centred and of unit length. One is zero where there is no text, or where no text was trained on."""

    centre: Floats
    pretrained: str | None = None
    learned: tuple[Tfidf, Latent] | None = None

    @classmethod
    def fit(cls, texts: pl.Series, encoder: str, cache: Path, rng: Generator) -> Wording:
        """`encoder` is `none`, `corpus`, a pretrained model's name or folder, or `auto` for the best at hand."""
        texts, origin = texts.filter(texts != ""), np.zeros(1, np.float32)
        if encoder == "none" or texts.is_empty():
            return cls(origin)
        if encoder == "auto":
            encoder = ENCODER if has_extra("semantic") else "corpus"
        if encoder == "corpus":
            terms = Tfidf.fit(texts)
            if not len(terms):
                return cls(origin)
            uncentred = cls(origin, learned=(terms, Latent.fit(terms.transform(texts), _DIMENSIONS, rng)))
        else:
            uncentred = cls(origin, str(Path(encoder).resolve()) if Path(encoder).is_dir() else encoder)
        return cls(uncentred.vectors(texts, cache).mean(0), uncentred.pretrained, uncentred.learned)

    def vectors(self, texts: pl.Series, cache: Path) -> Floats:
        distinct = Ids.of(texts.filter(texts != ""))
        if self.pretrained and len(distinct):
            found = sentence_encoder(self.pretrained).encode(distinct.values, cache)
        elif self.learned and len(distinct):
            found = self.learned[1].transform(self.learned[0].transform(distinct.values))
        else:
            return np.zeros((len(texts), len(self.centre)), np.float32)
        found = unit_rows(found - self.centre) * found.any(1, keepdims=True)
        return np.pad(found, ((0, 1), (0, 0)))[distinct.index(texts)].astype(np.float32)
