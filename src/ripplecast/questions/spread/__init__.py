"""Spread: who joins a cascade next?"""

from ripplecast.learning.catalogue import Entry


def _entry(name: str, path: str, summary: str, extra: str | None = None) -> Entry:
    return Entry("spread", name, f"ripplecast.questions.spread.models.{path}", summary, extra=extra)


MODELS = [
    _entry("auto", "auto:Auto", "Votes from past cascades, follows and text, ranked by a small network."),
    _entry("naive", "naive:Naive", "The users with the most posts."),
    _entry("tan", "tan:Tan", "The Topic-Aware Attention Network (Wang, Yang and Shi, 2021).", "neural"),
    _entry("rnn-doc", "recurrent:RnnDoc", "A plain RNN over the users, joined to the text.", "neural"),
    _entry("gru-doc", "recurrent:GruDoc", "A GRU over the users, joined to the text.", "neural"),
]
