"""Visual words: SIFT descriptors, each replaced by the nearest of some k-means centres. Needs the `pictures` extra."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator
from PIL import Image

from ripplecast.arrays import Floats, Ints, offsets
from ripplecast.errors import require_extra
from ripplecast.images.cache import Describer, described, pictures_of
from ripplecast.saved import saved

SIDE = 400
MOST_POINTS = 200  # the strongest of each picture
MOST_WORDS = 10_000
_WIDTH = 128
_LEAST_WORDS = 100
_SAMPLED = 3_000  # pictures that the centres are taken from


@saved
@dataclass(frozen=True)
class Codebook:
    centres: Ints  # whole numbers, as descriptors are, so that distances are exact

    @classmethod
    def fit(cls, images: pl.Series, cache: Path, rng: Generator, size: int | None = None) -> Codebook:
        """By default there is a word for every two pictures, within limits. With no pictures there are none."""
        paths = pictures_of(images)[0]
        sample = [paths[at] for at in np.sort(rng.permutation(len(paths))[:_SAMPLED])]
        found = [points for points in described(sample, _describer(), cache, strict=False) if points is not None]
        points = np.concatenate([np.zeros(0, np.uint8), *found]).reshape(-1, _WIDTH)
        size = min(size or int(np.clip(len(paths) // 2, _LEAST_WORDS, MOST_WORDS)), len(points))
        if not size:
            return NO_PICTURES
        from sklearn.cluster import MiniBatchKMeans

        seed = int(rng.integers(2**31))
        means = MiniBatchKMeans(size, init="random", n_init=1, batch_size=4_096, max_iter=3, random_state=seed)
        means.set_params(compute_labels=False).fit(points.astype(np.float32))
        return cls(np.rint(means.cluster_centers_).astype(np.uint8))

    def __len__(self) -> int:
        return len(self.centres)

    def words(self, images: pl.Series, cache: Path) -> tuple[Ints, Ints]:
        """The visual words of all of each post's pictures, end to end, and where each post's start."""
        paths, held = pictures_of(images)
        if not (paths and len(self)):
            return np.zeros(0, np.int32), np.zeros(len(images) + 1, np.int64)
        each = [self._nearest(points) for points in described(paths, _describer(), cache, strict=False)]
        posted = [each[picture] for picture in held.indices]
        return np.concatenate(posted), offsets(np.array([len(words) for words in posted]))[held.indptr]

    def _nearest(self, points: Ints | None) -> Ints:
        if points is None:
            return np.zeros(0, np.int32)
        centres, half_squares = self._measured
        return (points.reshape(-1, _WIDTH).astype(np.float32) @ centres - half_squares).argmax(axis=1).astype(np.int32)

    @cached_property
    def _measured(self) -> tuple[Floats, Floats]:
        centres = self.centres.T.astype(np.float32)
        return centres, (centres**2).sum(axis=0) / 2


NO_PICTURES = Codebook(np.zeros((0, _WIDTH), np.uint8))


def _describer() -> Describer:
    require_extra("pictures", "Reading visual words from pictures")
    return Describer("sift", SIDE, np.uint8, _descriptors)


def _descriptors(picture: Image.Image) -> Floats:
    import cv2

    points = cv2.SIFT.create(MOST_POINTS).detectAndCompute(np.asarray(picture.convert("L")), None)[1]
    return np.zeros(0) if points is None else points[:MOST_POINTS]
