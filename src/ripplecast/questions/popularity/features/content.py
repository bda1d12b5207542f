"""What it says and shows. Everything is taken from what a draft has too, so that both are measured alike."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.arrays import Array
from ripplecast.images.looks import MEASURES, looks
from ripplecast.questions.popularity.examples import Examples

_COUNTED = {
    "hashtags.count": r"[#＃][^#＃\s]+[#＃]?",
    "mentions.count": r"@\w",
    "links.count": r"https?://",
    "emoji.count": r"[\x{1F300}-\x{1FAFF}\x{2600}-\x{27BF}]|\[[^\[\]\s]{1,6}\]",  # Weibo writes them as [泪]
    "tone.exclamations": r"[!！]",
    "tone.questions": r"[?？]",
    "style.digits": r"[0-9]+",
    "style.quotes": r'["“「《]',
    "style.headline": r"^\s*【|[:：]",
}


def content(examples: Examples) -> dict[str, Array]:
    text = examples.text
    return {
        "length.characters": np.log1p(text.str.len_chars().to_numpy()),
        **{name: np.log1p(text.str.count_matches(pattern).to_numpy()) for name, pattern in _COUNTED.items()},
        "video.present": examples.posts["has_video"].fill_null(False).to_numpy(),
    }


def pictures(examples: Examples) -> dict[str, Array]:
    held, linked = (examples.posts[name].list.len().fill_null(0).to_numpy() for name in ("images", "image_urls"))
    measures = np.full((len(examples), len(MEASURES)), np.nan, np.float32)
    if held.any():
        measures = looks(examples.posts["images"].cast(pl.List(pl.String)), examples.corpus.cache).measures
    return {
        "pictures.count": np.log1p(np.maximum(held, linked)),
        **{f"look.{name}": measure for name, measure in zip(MEASURES, measures.T, strict=True)},
    }
