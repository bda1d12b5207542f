"""Influence: will this exposed user join, and who sways them?"""

from ripplecast.learning.catalogue import Entry


def _entry(name: str, path: str, summary: str, extra: str | None = None) -> Entry:
    return Entry("influence", name, f"{__name__}.models.{path}", summary, extra=extra)


MODELS = [
    _entry("auto", "auto:Auto", "A regression and trees on each user's history, ties and likeness to the members."),
    _entry("naive", "naive:Naive", "The join rate by number of active neighbours."),
    _entry("deepinf-gat", "gat:Gat", "DeepInf: graph attention over a sampled ego network.", "neural"),
    _entry("deepinf-gcn", "gcn:Gcn", "DeepInf: graph convolutions over a sampled ego network.", "neural"),
    _entry("pscn", "pscn:Pscn", "Patchy-San: a convolution over the ego network's ordered neighbourhoods.", "neural"),
    _entry("logistic", "linear:Logistic", "Logistic regression on DeepInf's vertex, embedding and ego features."),
    _entry("svm", "linear:Svm", "A linear SVM on DeepInf's vertex, embedding and ego features."),
]
