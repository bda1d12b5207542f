"""From a model's log growth to an answer: the total, its range, the chance of being hot, the reasons and the doubts."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.arrays import Floats
from ripplecast.corpus import Corpus
from ripplecast.errors import InputError
from ripplecast.questions.popularity import doubts
from ripplecast.questions.popularity.drafts import asked_drafts
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.model import PopularityModel
from ripplecast.questions.popularity.ranges import HIGH, LOW, chance_of
from ripplecast.questions.popularity.reasons import explain
from ripplecast.questions.popularity.task import hot_total
from ripplecast.questions.popularity.underway import asked_cuts, examples_of
from ripplecast.times import spell

_CLOCK = ("hour", "weekday", "date")  # no reason for a draft that has no time


def seen(model: PopularityModel, present: Corpus, asked: pl.DataFrame) -> Examples:
    """The asked rows as the model sees them."""
    if model.task.is_draft:
        return asked_drafts(present, asked.with_columns(pl.col("author_id").fill_null(pl.lit(model.history.owner))))
    observe, horizon, scope = asked["observe"].to_numpy(), asked["horizon"].to_numpy(), model.scope
    if scope.observe:
        if (np.nan_to_num(horizon, nan=scope.end) != scope.end).any():
            raise InputError(f"This model forecasts for {spell(scope.end)}. For another horizon, pass --observe too.")
        observe, horizon = np.full(asked.height, scope.observe), np.full(asked.height, scope.end)
    return examples_of(present, scope, asked_cuts(present, scope, asked["post_id"], observe, horizon))


def forecasts(model: PopularityModel, present: Corpus, asked: pl.DataFrame) -> pl.DataFrame:
    examples = seen(model, present, asked)
    found, observed, counting = model.checked(examples), examples.observed, model.counting
    share = counting.ripeness(asked["horizon"].to_numpy()) if counting else examples.horizon > examples.window
    cap = counting.cap if counting else np.inf
    outcomes = model.errors.outcomes(found.log_growth, found.scale)

    def total(log_growth: Floats) -> Floats:
        return np.minimum(observed + share * np.maximum(2**log_growth - 1, 0), cap)

    def chance(of: Floats | float) -> Floats:
        return np.where(share > 0, chance_of(outcomes, (of - observed) / np.maximum(share, 1e-9)), observed >= of)

    thresholds = {hot: hot_total(hot, model.totals) for hot in asked["hot"].fill_null("").unique()}
    hot = np.minimum([thresholds[hot] if hot else model.hot for hot in asked["hot"].to_list()], cap)
    own = found.chance is not None and (hot == model.hot) & (observed < hot)
    forecast = np.round(total(found.log_growth), 2)
    columns = {
        "forecast": forecast,
        "low": np.minimum(np.maximum(np.round(total(outcomes[:, LOW])), observed), forecast),
        "high": np.maximum(np.round(total(outcomes[:, HIGH])), forecast),
        "hot": hot,
        "p_hot": np.where(own, 0 if found.chance is None else found.chance, chance(hot)),
    }
    effects = dict(found.effects)
    if counting:
        columns = {**columns, "p_any": chance(1.0), **({"p_capped": chance(cap)} if np.isfinite(cap) else {})}
        effects |= {name: effects[name] * np.isfinite(examples.time) for name in _CLOCK if name in effects}
    else:
        ages = {"age_hours": examples.window / 3600, "horizon_hours": examples.horizon / 3600}
        columns = {"observed": np.round(observed).astype(np.int64), **columns, **ages}
    numbers = pl.DataFrame({**columns, **found.parameters})
    notes = doubts.notes(model, examples, asked, columns["high"])
    return pl.DataFrame([asked.to_series(0), *numbers, *explain(effects, len(examples)), *notes])
