"""The Bass diffusion curve, in the heterogeneous form of Gao et al. (2019): who wrote what shifts its prior."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ripplecast.arrays import Floats
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.features import Scaler
from ripplecast.questions.popularity.literature.common.curves import CurveConfig
from ripplecast.questions.popularity.literature.common.diffusion import DiffusionModel


class BassConfig(CurveConfig):
    heterogeneous: bool = True


class Bass(DiffusionModel):
    config: BassConfig
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        **DiffusionModel.ablations,
        "one prior for all": {"heterogeneous": False},
    }
    names = "audience", "outside_pull", "imitation"

    @staticmethod
    def curve(parameters: Floats, hours: Floats) -> Floats:
        audience, pull, imitation = parameters.T[:, :, None]
        left = np.exp(-(pull + imitation) * hours)
        return audience * (1 - left) / (1 + imitation / pull * left)

    def guess(self, size: Floats, hours: Floats) -> Floats:
        return np.column_stack([size, 0.5 / hours, 0.5 / hours])

    def study(self, examples: Examples) -> None:
        groups = ("author", "content") if self.config.heterogeneous else ()
        self.scaler = Scaler.fit(examples.features.only(*groups))
        super().study(examples)

    def traits(self, examples: Examples) -> Floats:
        return self.scaler(examples.features)
