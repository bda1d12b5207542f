from typing import ClassVar

from ripplecast.questions.popularity.literature import LITERATURE
from ripplecast.testing import ModelExam

QUICK = {
    **{entry.name: {"epochs": 5} for entry in LITERATURE if entry.extra},
    "bilstm": {"epochs": 8},
    "random-forest": {"trees": 30},
    "lds": {"trees": 4, "folds": 3},
}


class TestOneHour(ModelExam):
    question = "popularity"
    options: ClassVar = {"observe": "1h", "horizon": "24h"}
    models = tuple(entry.name for entry in LITERATURE)
    quick = QUICK


class TestDrafts(ModelExam):
    question = "popularity"
    options: ClassVar = {"observe": "0", "target": "likes"}
    models = ("logistic", "svm", "fwm", "random-forest", "boosted-trees", "lds", "bilstm", "dtcn", "dftc")
    quick = QUICK


class TestAnyAge(ModelExam):
    question = "popularity"
    models = ("dftc",)
    quick: ClassVar = {"dftc": {"epochs": 2}}
