"""The protocol that every model follows."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

from numpy.random import Generator

from ripplecast.corpus import Corpus
from ripplecast.settings import Settings


class Model(ABC):
    """A model learns in `fit`, and answers in the `predict` that its question's base class declares.

    Annotate `config` with your own `Settings` class. Every attribute that `fit` sets is saved, unless it starts with
    an underscore or is a `cached_property`: see `ripplecast.saved` for what can be. `fit` raises `TooLittleData`,
    naming what is missing, where the corpus cannot support the model.
    """

    config: Settings
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {}  # a row of `--ablate` -> its changes to the config

    examples: int = 0  # how many it learned from
    fallback: str | None = None  # the simpler model that answers in its place, where data is scarce
    validation: Mapping[str, float] = {}  # scores on data held out during `fit`

    def __init__(self, config: Any, task: Any) -> None:
        self.config, self.task = config, task

    @abstractmethod
    def fit(self, past: Corpus, rng: Generator) -> None: ...

    @classmethod
    def config_class(cls) -> type[Settings]:
        owner = next(base for base in cls.__mro__ if "config" in vars(base).get("__annotations__", {}))
        named = owner.__annotations__["config"]
        return getattr(sys.modules[owner.__module__], named) if isinstance(named, str) else named

    def __reduce__(self) -> tuple[Any, ...]:
        """A model travels to a cluster's worker as it would be saved, without what it has cached."""
        return type(self), (self.config, self.task), self.state()

    def state(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if name not in ("config", "task")
            and not name.startswith("_")
            and not isinstance(getattr(type(self), name, None), cached_property)
        }
