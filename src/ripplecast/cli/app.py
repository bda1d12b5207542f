"""The app that commands register with, and the options that all of them share."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Group, Parameter

import ripplecast

if TYPE_CHECKING:
    from ripplecast.api import Store

app = App(
    name="ripplecast",
    help="Microblog analytics in Chinese and English. Start with `ripplecast demo`.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
DATA, QUESTIONS, MODELS, VIEWS = (Group.create_ordered(name) for name in ("Data", "Questions", "Models", "Views"))

ModelName = Annotated[str, Parameter(help="The model that answers; `ripplecast models` lists them.")]
BatchInput = Annotated[Path | None, Parameter(help="A table of rows to answer as a batch.")]
BatchOutput = Annotated[Path | None, Parameter(help="Write the answers here: .csv, .tsv, .xlsx, .jsonl or .parquet.")]


@dataclass
class Invocation:
    """The shared options of the command that is running."""

    location: str | None = None
    json: bool = False

    @cached_property
    def store(self) -> Store:
        return ripplecast.open(self.location)

    def begin(self, location: str | None, *, json: bool) -> None:
        vars(self).clear()
        self.location, self.json = location, json


run = Invocation()
