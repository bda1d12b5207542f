"""Search: which posts matter for this query?"""

from ripplecast.learning.catalogue import Entry

_HERE = "ripplecast.questions.search.models"

MODELS = [
    Entry("search", "auto", f"{_HERE}.auto:Auto", "Match, feedback, quality and authority; learns from any judgments."),
    Entry("search", "naive", f"{_HERE}.baselines:Naive", "The candidates' own order, or else BM25."),
    Entry("search", "bm25", f"{_HERE}.baselines:Bm25", "Okapi BM25 on the text."),
    Entry("search", "chronological", f"{_HERE}.baselines:Chronological", "The newest matches first.", "post times"),
    Entry("search", "authority", f"{_HERE}.baselines:Authority", "The most followed authors first.", "follower counts"),
    Entry("search", "feedback", f"{_HERE}.auto:Feedback", "What `auto` is before it has judgments."),
    Entry("search", "ranksvm", f"{_HERE}.ranksvm:RankSvm", "Duan et al. 2010: a linear SVM on pairs.", "judgments"),
    Entry(
        "search",
        "semantic",
        f"{_HERE}.semantic:Semantic",
        "`auto` with a pretrained multilingual encoder and a cross-encoder.",
        extra="semantic",
    ),
]
