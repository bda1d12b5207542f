"""How much of a score is noise."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import polars as pl

from ripplecast.arrays import Floats, offsets, spans

DRAWS = 200
INTERVAL = (0.025, 0.975)


def resample(outcomes: pl.DataFrame, metrics: Callable[[pl.DataFrame], dict[str, float]]) -> pl.DataFrame:
    """The metrics on each draw of whole groups. Models with the same groups get the same draws, and so pair up."""
    ordered = outcomes.sort("group", maintain_order=True)
    sizes = ordered["group"].rle().struct.field("len").to_numpy().astype(np.int64)
    starts, rng = offsets(sizes)[:-1], np.random.default_rng(0)
    draws = rng.integers(len(sizes), size=(DRAWS, len(sizes)))
    return pl.DataFrame([metrics(ordered[spans(starts[drawn], sizes[drawn])]) for drawn in draws], strict=False)


def paired_p(scores: Floats, baseline: Floats) -> float:
    """Two-sided: how often the draws put the gap on the other side of zero. It is never under 2 / (DRAWS + 1)."""
    gap = scores - baseline
    gap = gap[np.isfinite(gap)]
    return min(1.0, 2 * (min(int((gap <= 0).sum()), int((gap >= 0).sum())) + 1) / (len(gap) + 1))
