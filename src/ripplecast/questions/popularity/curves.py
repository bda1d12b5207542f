"""A post's growth so far, and the expected curve from there to the horizon."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.corpus import Corpus
from ripplecast.questions.popularity.answers import forecasts, seen
from ripplecast.questions.popularity.growth import STEPS
from ripplecast.questions.popularity.model import CURVE_POINTS, PopularityModel
from ripplecast.times import HOUR

_OBSERVED_POINTS = 60
_BAND = ("forecast", "low", "high")


def curve_of(model: PopularityModel, present: Corpus, asked: pl.DataFrame) -> pl.DataFrame:
    """For one asked row, by `age_hours`: `observed` up to the window, then the forecast and its range."""
    post = seen(model, present, asked)
    window, horizon, observed = post.window[0], post.horizon[0], post.observed[0]
    past = post.events.age[::STEPS] if post.by_readings[0] else np.linspace(0, window, _OBSERVED_POINTS)
    counts = post.events.counts_at(np.zeros(len(past), np.int64), past).round().astype(np.int64)
    so_far = pl.DataFrame({"age_hours": past / HOUR, "observed": counts})
    if horizon <= window:
        return so_far.with_columns(pl.lit(None, pl.Float64).alias(name) for name in _BAND)

    ages = np.geomspace(window, horizon, CURVE_POINTS)
    if model.shares is not None:
        band = observed + np.outer(model.shares, forecasts(model, present, asked).select(_BAND).to_numpy() - observed)
    else:
        rows = asked[[0] * CURVE_POINTS].with_columns(horizon=ages, observe=pl.lit(window, pl.Float64))
        band = forecasts(model, present, rows).select(_BAND).to_numpy()
        band = np.minimum(np.maximum.accumulate(band), band[-1])
    ahead = pl.DataFrame(band.round(2), _BAND, orient="row").with_columns(age_hours=ages / HOUR)
    joint = so_far.tail(1).hstack(ahead.head(1).select(_BAND))
    return pl.concat([so_far.head(-1), joint, ahead.tail(-1)], how="diagonal")
