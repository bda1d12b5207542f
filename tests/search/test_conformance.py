from ripplecast.testing import ModelExam


class TestSearch(ModelExam):
    question = "search"
    models = ("auto", "naive", "bm25", "chronological", "authority", "feedback", "ranksvm")
    floors = ("naive", "bm25", "chronological", "authority", "feedback")
