"""Spread: who joins a cascade next?"""

from ripplecast.learning.catalogue import Entry

_MODELS = "ripplecast.questions.spread.models"

MODELS = [
    Entry(
        "spread",
        "auto",
        f"{_MODELS}.auto:Auto",
        "Votes from past cascades, follows and text, ranked by a small network.",
    ),
    Entry("spread", "naive", f"{_MODELS}.naive:Naive", "The users with the most posts."),
]
