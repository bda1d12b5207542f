"""The feature-weighted model (Zhang, Xu and Yang): an SVM in which a feature counts as much as it tells of "hot"."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ripplecast.arrays import Array, Bools, Floats
from ripplecast.questions.popularity.literature.svm import Svm, SvmConfig

_DECILES = np.arange(1, 10) / 10


class FwmConfig(SvmConfig):
    weighted: bool = True


class Fwm(Svm):
    config: FwmConfig
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {"equal weights": {"weighted": False}}

    def weigh(self, values: Floats, hot: Bools) -> Floats:
        gains = np.array([information_gain(column, hot) for column in values.T])
        if gains.max() < 1e-9:
            return super().weigh(values, hot)
        return (gains >= gains.mean()) * (gains if self.config.weighted else gains.mean()) / gains.sum()


def information_gain(column: Floats, hot: Bools) -> float:
    """The bits that a feature's decile tells of the class."""
    decile = np.searchsorted(np.quantile(column, _DECILES), column)
    return _entropy(decile) + _entropy(hot) - _entropy(2 * decile + hot)


def _entropy(labels: Array) -> float:
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return float(-shares @ np.log2(shares))
