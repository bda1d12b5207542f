"""Ranking metrics as trec_eval defines them: a grade above 0 is relevant, and a post with no judgment is not."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.arrays import Array

METRICS = ("ndcg10", "map", "p30", "mrr")
_DISCOUNTS = 1 / np.log2(np.arange(2, 12))


def dcg10(grades: Array) -> float:
    """Of grades in ranked order."""
    return float(grades[:10] @ _DISCOUNTS[: len(grades)])


def in_trec_order(run: pl.DataFrame) -> pl.DataFrame:
    """trec_eval ignores ranks: it compares scores as 32-bit floats, and breaks ties by falling id."""
    return run.sort("id", pl.col("score").cast(pl.Float32), "post_id", descending=[False, True, True])


def measure(run: pl.DataFrame, judgments: pl.DataFrame) -> pl.DataFrame:
    """A row for each query with a relevant post. One that `run` leaves out scores 0."""
    place, grade = pl.col("place"), pl.col("grade")
    numbered = pl.int_range(1, pl.len() + 1).over("id").alias("place")
    gain = (grade / (place + 1).log(2)).filter(place <= 10).sum()
    relevant = judgments.filter(grade > 0)
    ideal = relevant.sort("grade", descending=True).with_columns(numbered).group_by("id").agg(all=pl.len(), best=gain)
    found = in_trec_order(run).with_columns(numbered).join(relevant, on=["id", "post_id"]).group_by("id")
    sums = found.agg(gain=gain, precisions=(place.rank() / place).sum(), early=(place <= 30).sum(), mrr=1 / place.min())
    return (
        ideal.join(sums, on="id", how="left")
        .fill_null(0)
        .sort("id")
        .with_columns(ndcg10=pl.col("gain") / pl.col("best"), map=pl.col("precisions") / pl.col("all"))
        .select("id", "ndcg10", "map", (pl.col("early") / 30).alias("p30"), "mrr")
    )
