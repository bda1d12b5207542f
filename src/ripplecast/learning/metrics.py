"""Metrics that more than one question uses. Tied scores are judged together, so their order never counts."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.arrays import Array, Bools, Floats


def classification(label: Bools, chance: Floats, threshold: float = 0.5) -> dict[str, float]:
    """`auc` and `ap` are NaN where only one class is present. `ece` is over ten bins of equal count."""
    value, hits, misses = _levels(label, chance)
    positives, negatives, count = hits.sum(), misses.sum(), hits + misses
    called = value >= threshold
    right, wrong = hits[called].sum(), misses[called].sum()
    safe = np.clip(value, 1e-6, 1 - 1e-6)
    both = positives > 0 and negatives > 0
    return {
        "auc": float(misses @ (np.cumsum(hits) - hits / 2) / (positives * negatives)) if both else np.nan,
        "ap": float(hits @ (np.cumsum(hits) / np.cumsum(count)) / positives) if both else np.nan,
        "accuracy": float((right + negatives - wrong) / len(label)),
        "precision": float(right / max(right + wrong, 1)),
        "recall": float(right / max(positives, 1)),
        "f1": float(2 * right / max(right + wrong + positives, 1)),
        "log_loss": float(-(hits @ np.log(safe) + misses @ np.log1p(-safe)) / len(label)),
        "ece": float(np.abs(np.bincount(_tenths(count), value * count - hits)).sum() / len(label)),
    }


def best_threshold(label: Bools, chance: Floats) -> float:
    """The threshold with the best F1. Choose it on validation data."""
    value, hits, misses = _levels(label, chance)
    return float(value[np.argmax(np.cumsum(hits) / (np.cumsum(hits + misses) + hits.sum()))])


def roc_curve(label: Bools, chance: Floats, points: int = 200) -> pl.DataFrame:
    _, hits, misses = _levels(label, chance)
    x, y = (np.append(0, np.cumsum(counts)) / max(counts.sum(), 1) for counts in (misses, hits))
    kept = np.unique(np.linspace(0, len(x) - 1, points).round().astype(int))
    return pl.DataFrame({"false_positive_rate": x[kept], "true_positive_rate": y[kept]})


def calibration_curve(label: Bools, chance: Floats) -> pl.DataFrame:
    value, hits, misses = _levels(label, chance)
    count = hits + misses
    sums = pl.DataFrame({"bin": _tenths(count), "predicted": value * count, "observed": hits, "examples": count})
    means = pl.col("predicted", "observed") / pl.col("examples")
    return sums.group_by("bin").sum().select(means, pl.col("examples").cast(pl.Int64)).sort("predicted")


def spearman(first: Array, second: Array) -> float:
    """Rank correlation; 0 where either side is constant."""
    ranks = [pl.Series(values).rank("average").to_numpy() for values in (first, second)]
    return (
        float(np.corrcoef(ranks[0], ranks[1])[0, 1]) if len(first) and all(np.ptp(rank) > 0 for rank in ranks) else 0.0
    )


def _levels(label: Bools, chance: Floats) -> tuple[Floats, Array, Array]:
    """The distinct scores, highest first, with the positives and negatives at each."""
    value, level, count = np.unique(-np.asarray(chance, np.float64), return_inverse=True, return_counts=True)
    hits = np.bincount(level, weights=label)
    return -value, hits, count - hits


def _tenths(count: Floats) -> Array:
    return ((np.cumsum(count) - count) * 10 // count.sum()).astype(int)
