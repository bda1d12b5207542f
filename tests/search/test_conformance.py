import pytest

from ripplecast.testing import ModelExam


class TestSearch(ModelExam):
    question = "search"
    floors = ("naive", "bm25", "chronological", "authority", "feedback")
    models = (*floors, "auto", "ranksvm")


class TestSemantic(ModelExam):
    question = "search"
    models = ("semantic",)

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def small_models(cls, tiny_bert):
        cls.quick = {"semantic": {"encoder": tiny_bert, "cross_encoder": tiny_bert, "depth": 20}}
