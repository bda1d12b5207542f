"""Influence: will this exposed user join, and who sways them?"""

from ripplecast.learning.catalogue import Entry


def _entry(name: str, path: str, summary: str, extra: str | None = None) -> Entry:
    return Entry("influence", name, f"{__name__}.models.{path}", summary, extra=extra)


MODELS = [
    _entry("auto", "auto:Auto", "Trees and a regression on each user's history, ties and likeness to the members."),
    _entry("naive", "naive:Naive", "The join rate by number of active neighbours."),
]
