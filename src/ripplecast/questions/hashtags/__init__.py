"""Which hashtags fit this post?"""

from ripplecast.learning.catalogue import Entry


def _entry(name: str, path: str, summary: str, needs: str = "", extra: str | None = None) -> Entry:
    return Entry("hashtags", name, f"ripplecast.questions.hashtags.models.{path}", summary, needs, extra)


MODELS = [
    _entry("auto", "auto:Auto", "Candidates from text, author, time, other hashtags and pictures, ranked by trees."),
    _entry("naive", "naive:Naive", "The commonest hashtags."),
    _entry("semantic", "semantic:Semantic", "`auto` with pretrained text and picture encoders.", extra="semantic"),
    _entry("tv-ttm", "ttm:TvTtm", "Topical translation from words and visual words.", extra="pictures"),
    _entry("t-ttm", "ttm:Ttm", "Topical translation from words."),
    _entry("twtm", "ttm:Twtm", "Topical translation in which one word triggers each hashtag."),
    _entry("naive-bayes", "naive_bayes:NaiveBayes", "Multinomial naive Bayes on words and visual words."),
    _entry("svm", "svm:Svm", "A linear SVM for each hashtag, on words and visual words."),
    _entry(
        "neighbour-voting",
        "neighbour_voting:NeighbourVoting",
        "The most similar pictures vote.",
        "pictures",
        "pictures",
    ),
]
