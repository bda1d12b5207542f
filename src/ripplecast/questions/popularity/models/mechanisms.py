"""What the Hawkes and Bass curves make of each post's first reposts, as features for `auto`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ripplecast.arrays import Array
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.bass import Bass
from ripplecast.questions.popularity.literature.common.curves import CurveModel
from ripplecast.questions.popularity.literature.hawkes import Hawkes
from ripplecast.saved import saved

_CURVES: dict[str, type[CurveModel]] = {"hawkes": Hawkes, "bass": Bass}


@saved
@dataclass(frozen=True)
class Mechanisms:
    states: dict[str, dict[str, Any]]
    columns: tuple[str, ...] = ()

    @classmethod
    def fit(cls, examples: Examples, *, with_traits: bool) -> Mechanisms:
        """The examples share one window and have their reposts. The traits are the author's and the content's."""
        models = {"hawkes": _blank("hawkes"), "bass": _blank("bass", heterogeneous=with_traits)}
        for model in models.values():
            model.study(examples)
        states = {name: model.state() for name, model in models.items()}
        return cls(states, tuple(cls(states)._fitted(examples.take(np.arange(1)))))

    def features(self, examples: Examples) -> dict[str, Array]:
        """Unknown for a post that has only counter readings."""
        rows = np.flatnonzero(~examples.by_readings)
        table = np.full((len(self.columns), len(examples)), np.nan)
        if len(rows):
            table[:, rows] = [*self._fitted(examples.take(rows)).values()]
        return dict(zip(self.columns, table, strict=True))

    def _fitted(self, examples: Examples) -> dict[str, Array]:
        columns: dict[str, Array] = {}
        for name, model in self._models.items():
            growth, parameters = model.extend(examples)
            found = {"growth": growth, **parameters}
            columns |= {f"propagation.pace.{name}_{key}": np.log1p(values.clip(0)) for key, values in found.items()}
        return columns

    @cached_property
    def _models(self) -> dict[str, CurveModel]:
        models = {name: _blank(name) for name in self.states}
        for name, model in models.items():
            vars(model).update(self.states[name])
        return models


def _blank(name: str, **settings: Any) -> CurveModel:
    return _CURVES[name](_CURVES[name].config_class()(**settings), None)
