from typing import ClassVar

from ripplecast.questions.popularity.literature import LITERATURE
from ripplecast.testing import ModelExam

QUICK = {
    **{entry.name: {"epochs": 5} for entry in LITERATURE if entry.extra},
    "bilstm": {"epochs": 3, "learning_rate": 0.002},
    "random-forest": {"trees": 30},
    "lds": {"trees": 4, "folds": 3},
}


class TestOneHour(ModelExam):
    question = "popularity"
    options: ClassVar = {"observe": "1h", "horizon": "24h"}
    models = tuple(entry.name for entry in LITERATURE)
    quick = QUICK
    floors = ("bilstm",)  # text alone never promises a whole repost here, and `msle` takes all less than that for 1

    def test_beats_the_floor_on_unrounded_growth(self, sitting):
        assert sitting.fitted.card.validation["msle"] < self._sit("naive").fitted.card.validation["msle"]


class TestDrafts(ModelExam):
    question = "popularity"
    options: ClassVar = {"observe": "0", "target": "likes"}
    models = ("logistic", "svm", "fwm", "random-forest", "boosted-trees", "lds", "bilstm", "dtcn", "dftc")
    quick = QUICK


class TestAnyAge(ModelExam):
    question = "popularity"
    models = ("dftc",)
    quick: ClassVar = {"dftc": {"epochs": 2}}
