"""Character n-grams: single characters and pairs in Chinese, threes and fours in other scripts."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.arrays import Ints, offsets
from ripplecast.kernels import kernel

BUCKETS = 1 << 22  # an n-gram is known by its hash, which is part of saved models
_SHIFT = np.uint64(64 - 22)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_FIRST_WIDE = 0x2600  # symbols, then CJK and emoji: one such character already means something


def grams(texts: pl.Series) -> tuple[Ints, Ints]:
    """Each text's n-grams as bucket numbers, end to end, and where each text's start."""
    padded = " " + pl.first().cast(pl.String).fill_null("").str.to_lowercase() + " "
    spaced = padded.str.replace_all(r"[^\p{L}\p{N}\p{Mc}\p{So}]+", " ")
    codes, starts = code_points(texts.to_frame().select(spaced).to_series())
    buckets, indptr = np.empty(2 * len(codes), np.int32), np.zeros(len(starts), np.int64)
    _hash_grams(codes, starts, buckets, indptr)
    return buckets[: indptr[-1]], indptr


def code_points(texts: pl.Series) -> tuple[Ints, Ints]:
    """The characters of texts without nulls, end to end, and where each text starts."""
    codes = np.frombuffer("".join(texts.to_list()).encode("utf-32-le"), np.uint32)
    return codes, offsets(texts.str.len_chars().to_numpy())


@kernel
def _hash_grams(codes: Ints, starts: Ints, buckets: Ints, indptr: Ints) -> None:
    count = 0
    for text in range(len(starts) - 1):
        for first in range(starts[text], starts[text + 1]):
            wide = codes[first] >= _FIRST_WIDE
            shortest = 1 if wide else 3
            key = np.uint64(0)
            for at in range(first, min(first + shortest + 1, starts[text + 1])):
                if (codes[at] >= _FIRST_WIDE) != wide:
                    break
                key = ((key ^ (key >> np.uint64(29))) + np.uint64(codes[at])) * _MIXER
                if at - first + 1 >= shortest:
                    buckets[count] = key >> _SHIFT
                    count += 1
        indptr[text + 1] = count
