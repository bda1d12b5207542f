"""The models on offer, as names and import paths, so that listing them loads no heavy library."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ripplecast.errors import require_choice, require_extra

if TYPE_CHECKING:
    from ripplecast.learning.model import Model
    from ripplecast.learning.question import Question

QUESTIONS = ("popularity", "spread", "influence", "search", "hashtags")
ENTRY_POINTS = "ripplecast.models"  # another package adds `QUESTION.NAME = "module:Class"` to this group


@dataclass(frozen=True)
class Entry:
    question: str
    name: str
    path: str  # "module:Class"
    summary: str
    needs: str = ""  # data beyond the least that its question needs
    extra: str | None = None

    def __str__(self) -> str:
        return self.name

    def load(self) -> type[Model]:
        if self.extra:
            require_extra(self.extra, f"The model `{self.name}`")
        return resolve_name(self.path)


@cache
def catalogue(question: str) -> dict[str, Entry]:
    require_choice("question", question, QUESTIONS)
    added = [
        Entry(question, point.name.partition(".")[2], point.value, f"From {point.module}.")
        for point in entry_points(group=ENTRY_POINTS)
        if point.name.startswith(f"{question}.")
    ]
    entries = {entry.name: entry for entry in import_module(f"ripplecast.questions.{question}").MODELS}
    return entries | {entry.name: entry for entry in added if entry.name not in entries}


def find_entry(question: str, name: str) -> Entry:
    require_choice(f"{question} model", name, catalogue(question))
    return catalogue(question)[name]


def find_question(name: str) -> Question:
    require_choice("question", name, QUESTIONS)
    return resolve_name(f"ripplecast.questions.{name}.question:QUESTION")
