"""`auto`, also comparing what texts mean and what pictures show."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import polars as pl
from pydantic import Field

from ripplecast.arrays import Floats
from ripplecast.images.encoder import PICTURE_ENCODER, picture_vectors
from ripplecast.questions.hashtags.models.auto import Auto, AutoConfig
from ripplecast.questions.hashtags.posts import Tags
from ripplecast.text.encoders import ENCODER, sentence_encoder


class SemanticConfig(AutoConfig):
    encoder: str = Field(ENCODER, description="A sentence encoder: its name on the model hub, or a folder.")
    picture_encoder: str = Field(PICTURE_ENCODER, description="A timm ResNet: its name on the model hub, or a folder.")


class Semantic(Auto):
    config: SemanticConfig

    def sense(self, posts: pl.DataFrame, cache: Path) -> dict[str, Floats]:
        meanings = sentence_encoder(self.config.encoder).encode(posts["text"], cache)
        meanings[(posts["text"] == "").to_numpy()] = np.nan
        vectors = super().sense(posts, cache) | {"meaning": meanings}
        if self.config.pictures and posts["images"].list.len().sum():
            vectors["picture_content"] = picture_vectors(posts["images"], cache, self.config.picture_encoder)
        return vectors

    def name_meanings(self, tags: Tags, cache: Path) -> Floats:
        spaced = tags.spellings.str.replace_all(r"(\p{Ll})(\p{Lu})|_", "$1 $2")
        return sentence_encoder(self.config.encoder).encode(spaced, cache)
