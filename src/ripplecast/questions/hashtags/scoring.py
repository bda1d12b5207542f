"""How good rankings of hashtags are. A hashtag that no model could know still counts as wanted."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.arrays import Bools, Floats, Ints
from ripplecast.questions.hashtags.model import among

DEPTH = 10


def hit_table(ranked: pl.DataFrame, tags: pl.Series) -> Bools:
    """Posts by ranks: whether the author used that suggestion."""
    head = ranked.filter(pl.col("rank") <= DEPTH)
    hits = np.zeros((len(tags), DEPTH), bool)
    hits[head["row"].to_numpy(), head["rank"].to_numpy() - 1] = among(head, tags)
    return hits


def average_precision(hits: Bools, wanted: Ints) -> Floats:
    return (hits * hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)).sum(axis=1) / wanted


def mean_average_precision(ranked: pl.DataFrame, tags: pl.Series) -> float:
    return float(average_precision(hit_table(ranked, tags), tags.list.len().to_numpy()).mean())


def metrics(hits: Bools, wanted: Ints) -> dict[str, float]:
    """F1 at k is the harmonic mean of the mean precision and the mean recall."""
    found = hits.cumsum(axis=1)
    precision, recall = found.mean(axis=0) / np.arange(1, DEPTH + 1), (found / wanted[:, None]).mean(axis=0)
    curves = {"f1": 2 * precision * recall / np.maximum(precision + recall, 1e-12)}
    curves |= {"precision": precision, "recall": recall}
    return {f"{name}_{k}": float(value) for name, curve in curves.items() for k, value in enumerate(curve, 1)}
