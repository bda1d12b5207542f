from typing import ClassVar

import pytest

from ripplecast.testing import ModelExam


class TestHashtags(ModelExam):
    question = "hashtags"
    models = ("naive", "auto", "tv-ttm", "t-ttm", "twtm", "naive-bayes", "svm", "neighbour-voting")
    quick: ClassVar = {name: {"sweeps": 20} for name in ("tv-ttm", "t-ttm", "twtm")}


class TestSemantic(ModelExam):
    question = "hashtags"
    models = ("semantic",)

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def small_models(cls, tmp_path_factory, tiny_resnet):
        pytest.importorskip("onnx")
        from tests.tiny_bert import write_tiny_bert

        encoder = write_tiny_bert(tmp_path_factory.mktemp("bert"))
        cls.quick = {"semantic": {"encoder": str(encoder), "picture_encoder": str(tiny_resnet)}}
