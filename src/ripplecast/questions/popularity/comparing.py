"""Two wordings of one draft."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from ripplecast.questions.popularity.model import PopularityModel


@dataclass(frozen=True)
class Comparison:
    """`key` is `first`, `second`, or `no_difference`."""

    key: str
    verdict: str
    drafts: pl.DataFrame  # the two forecasts


def compare(model: PopularityModel, drafts: pl.DataFrame) -> Comparison:
    first, second = np.log2(1 + drafts["forecast"].to_numpy())
    if np.isinf(model.least_difference):
        return Comparison("no_difference", "No detectable difference: wording did not predict held-out posts.", drafts)
    if abs(first - second) < model.least_difference:
        return Comparison("no_difference", "No detectable difference: the gap is within the model's noise.", drafts)
    key = "first" if first > second else "second"
    return Comparison(
        key, f"Posts worded like the {key} did better: about {2 ** abs(first - second):.1f} times.", drafts
    )
