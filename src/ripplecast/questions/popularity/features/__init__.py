"""The five groups of features. Each is named `group.reason.detail`, so that its effect can be put into words."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from ripplecast.arrays import Array, Bools, Floats, Ints
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.features.author import author
from ripplecast.questions.popularity.features.content import content, pictures
from ripplecast.questions.popularity.features.propagation import propagation
from ripplecast.questions.popularity.features.timing import timing
from ripplecast.saved import saved

_BUILDERS = {"author": author, "content": content, "propagation": propagation, "time": timing, "pictures": pictures}
GROUPS = tuple(_BUILDERS)
_CLIP = 4  # deviations


@dataclass(frozen=True)
class Features:
    names: tuple[str, ...]
    values: Floats  # a row for each example, in float32; NaN is unknown

    @classmethod
    def of(cls, columns: Mapping[str, Array], rows: int) -> Features:
        values = np.empty((rows, len(columns)), np.float32)
        for place, column in enumerate(columns.values()):
            values[:, place] = column
        return cls(tuple(columns), values)

    def __getitem__(self, name: str) -> Floats:
        return self.values[:, self.names.index(name)]

    def take(self, rows: Ints) -> Features:
        return Features(self.names, self.values[rows])

    def named(self, names: Collection[str]) -> Features:
        return Features(tuple(names), self.values[:, [self.names.index(name) for name in names]])

    def only(self, *groups: str) -> Features:
        return self.named([name for name in self.names if name.partition(".")[0] in groups])

    def beside(self, columns: Mapping[str, Array]) -> Features:
        added = Features.of(columns, len(self.values))
        return Features(self.names + added.names, np.hstack([self.values, added.values]))


@saved
@dataclass(frozen=True)
class Scaler:
    """Standardises the features that vary in training, and drops the others. Unknown values become the mean."""

    names: tuple[str, ...]
    mean: Floats
    deviation: Floats
    always_known: Bools

    @classmethod
    def fit(cls, features: Features) -> Scaler:
        varies = np.fmax.reduce(features.values) - np.fmin.reduce(features.values) > 1e-5
        values = features.values[:, varies].astype(np.float64)
        names = tuple(name for name, kept in zip(features.names, varies, strict=True) if kept)
        return cls(names, np.nanmean(values, axis=0), np.nanstd(values, axis=0), np.isfinite(values.sum(axis=0)))

    def __call__(self, features: Features) -> Floats:
        scores = (features.named(self.names).values - self.mean) / self.deviation
        return np.nan_to_num(np.clip(scores, -_CLIP, _CLIP)).astype(np.float32)

    def completed(self, features: Features) -> Features:
        """For trees, which take an unknown value for 0 where they never met one: it becomes the mean instead."""
        values = features.named(self.names).values
        return Features(
            self.names, np.where(np.isnan(values) & self.always_known, self.mean, values).astype(np.float32)
        )


def features_of(examples: Examples) -> Features:
    columns = {
        f"{group}.{name}": column for group, build in _BUILDERS.items() for name, column in build(examples).items()
    }
    return Features.of(columns, len(examples))
