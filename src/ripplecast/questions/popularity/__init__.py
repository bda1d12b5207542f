"""Popularity: how far will a post go?"""

from ripplecast.learning.catalogue import Entry
from ripplecast.questions.popularity.literature import LITERATURE

_MODELS = f"{__name__}.models"

MODELS: list[Entry] = [
    Entry("popularity", "auto", f"{_MODELS}.auto:Auto", "Boosted trees and a Gaussian process on five feature groups."),
    Entry("popularity", "naive", f"{_MODELS}.naive:Naive", "The same growth for every post: the floor."),
    Entry("popularity", "log-count", f"{_MODELS}.log_count:LogCount", "A line through the log of the early count."),
    *LITERATURE,
]
