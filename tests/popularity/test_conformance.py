from typing import ClassVar

from ripplecast.testing import ModelExam

BUILT_IN = ("auto", "naive", "log-count")


class TestOneHour(ModelExam):
    question = "popularity"
    options: ClassVar = {"observe": "1h", "horizon": "24h"}
    models = BUILT_IN


class TestAnyAge(ModelExam):
    question = "popularity"
    models = BUILT_IN


class TestDrafts(ModelExam):
    question = "popularity"
    options: ClassVar = {"observe": "0", "target": "likes"}
    models = BUILT_IN
