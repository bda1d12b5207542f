"""How a picture looks, by measures that cost a millisecond: colour, brightness, sharpness and a thumbnail."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

from ripplecast.arrays import Bools, Floats
from ripplecast.images.cache import Describer, post_means

MEASURES = ("brightness", "contrast", "saturation", "colourfulness", "sharpness", "log_aspect", "log_pixels")
_LEVELS = 4  # of each of red, green and blue, in the histogram
_THUMBNAIL = 8
_SIDE = 64
_PARTS = np.cumsum([len(MEASURES), _LEVELS**3, 3 * _THUMBNAIL**2])


@dataclass(frozen=True)
class Looks:
    """A row for each post: the mean over its pictures, or NaN where it has none."""

    measures: Floats  # as `MEASURES` names them
    colours: Floats  # the share of pixels in each of 64 colours
    thumbnail: Floats  # 8 by 8 by RGB, from 0 to 1

    @property
    def present(self) -> Bools:
        return np.isfinite(self.measures[:, 0])


def looks(images: pl.Series, cache: Path, *, strict: bool = False) -> Looks:
    """From a column of lists of paths. Be `strict` with a question's pictures; a store's bad ones are skipped."""
    describer = Describer("looks", _SIDE, np.float16, _look)
    return Looks(*np.split(post_means(images, describer, _PARTS[-1], cache, strict=strict), _PARTS[:-1], axis=1))


def _look(picture: Image.Image) -> Floats:
    width, height = picture.info["size"]
    square = picture.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    red, green, blue = pixels = np.ascontiguousarray(np.asarray(square).transpose(2, 0, 1)) / np.float32(256)
    grey = 0.299 * red + 0.587 * green + 0.114 * blue
    edges = 4 * grey[1:-1, 1:-1] - grey[:-2, 1:-1] - grey[2:, 1:-1] - grey[1:-1, :-2] - grey[1:-1, 2:]
    opponents = np.stack([red - green, (red + green) / 2 - blue])  # as in Hasler and Süsstrunk's colourfulness
    colourfulness = np.linalg.norm(opponents.std(axis=(1, 2))) + 0.3 * np.linalg.norm(opponents.mean(axis=(1, 2)))
    saturation = np.mean(np.ptp(pixels, axis=0) / (pixels.max(axis=0) + 1 / 256))
    shape = np.log(width / height), np.log(width * height)
    cells = np.ravel_multi_index(tuple((pixels * _LEVELS).astype(int)), (_LEVELS,) * 3)
    return np.concatenate(
        [
            [grey.mean(), grey.std(), saturation, colourfulness, edges.std(), *shape],
            np.bincount(cells.ravel(), minlength=_LEVELS**3) / cells.size,
            np.asarray(square.reduce(_SIDE // _THUMBNAIL)).ravel() / 255,
        ]
    )
