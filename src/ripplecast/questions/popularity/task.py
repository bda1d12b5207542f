"""What is asked: how much of a post's life is seen, which counter is forecast, and for what age."""

from __future__ import annotations

import re
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import AfterValidator, BeforeValidator, Field, field_serializer, model_validator

from ripplecast.arrays import Floats
from ripplecast.errors import InputError, require_choice
from ripplecast.settings import Settings
from ripplecast.tables.schema import COUNTERS
from ripplecast.times import DAY, HOUR, Duration

HEAT = "reposts+replies+likes"
PERCENTILES = np.linspace(0, 100, 1001)
_USUAL_HOT = "80%"
_NUMBER = r"\d{1,12}(?:\.\d+)?"


def weights(target: str) -> dict[str, float]:
    """The counters that a target such as `likes`, `heat` or `2*reposts+likes` adds up, with their weights."""
    found: dict[str, float] = {}
    for term in target.lower().replace(" ", "").replace("heat", HEAT).split("+"):
        weight, _, name = term.rpartition("*")
        require_choice("counter", name, (*COUNTERS, "heat"))
        if weight and ("heat" in target.lower() or not re.fullmatch(_NUMBER, weight) or not float(weight)):
            raise InputError(f"`{target}` is not a heat index. Write one like 2*reposts+replies+0.5*likes.")
        found[name] = found.get(name, 0) + float(weight or 1)
    return {name: found[name] for name in COUNTERS if name in found}


def _canonical(target: str) -> str:
    spelled = {name: np.format_float_positional(weight, trim="-") for name, weight in weights(target).items()}
    return "+".join(name if weight == "1" else f"{weight}*{name}" for name, weight in spelled.items())


def _threshold(hot: object) -> str:
    text = str(hot).strip()
    if not re.fullmatch(f"{_NUMBER}%?", text) or (text.endswith("%") and float(text[:-1]) >= 100):
        raise InputError(f"`{hot}` is not a threshold. Give a total, such as 500, or a percentile, such as 90%.")
    return text


def hot_total(hot: str | None, percentiles: Floats) -> float:
    """The total from which a post is hot. `percentiles` are those of past totals, at `PERCENTILES`."""
    hot = hot or _USUAL_HOT
    if not hot.endswith("%"):
        return float(hot)
    return max(float(np.ceil(np.interp(float(hot[:-1]), PERCENTILES, percentiles) - 1e-9)), 1.0)


class Task(Settings):
    """With no `observe`, one model serves every age and horizon, and each post is seen for as long as it has lived."""

    observe: Duration | None = None
    horizon: Duration | None = None
    target: Annotated[str, AfterValidator(_canonical)] = "reposts"
    hot: Annotated[str, BeforeValidator(_threshold)] | None = Field(None, exclude=True)  # it chooses no model

    @model_validator(mode="after")
    def _ends_after_the_window(self) -> Task:
        if self.horizon == 0 or (self.observe and self.observe >= self.end):
            raise InputError("--horizon (24h by default) must be later than --observe.")
        return self

    @field_serializer("horizon")
    def _chooses_a_model(self, _: float | None) -> float | None:
        return self.end if self.observe else None

    @property
    def is_draft(self) -> bool:
        return self.observe == 0

    @property
    def end(self) -> float:
        return DAY if self.horizon is None else self.horizon

    @property
    def counter(self) -> pl.Expr:
        """The target, from a table of counters; null where any part is unknown."""
        parts = (pl.col(name) * weight for name, weight in weights(self.target).items())
        return pl.sum_horizontal(parts, ignore_nulls=False).clip(0).alias("count")

    def at_one_age(self) -> Task:
        """This task, with the field's usual window where none is named."""
        usual = {"observe": min(HOUR, self.end / 2), "horizon": self.end}
        return self.model_copy(update=usual) if self.observe is None else self
