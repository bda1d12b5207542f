from typing import ClassVar

from ripplecast.testing import ModelExam

SAMPLING = {"dimensions": 8, "ego_size": 16, "most_examples": 1_500}
NETWORK = SAMPLING | {"epochs": 1}


class TestInfluence(ModelExam):
    question = "influence"
    # These see neither history nor a clock, where the simulator plants its signal: `test_planted.py` examines them.
    floors = ("naive", "deepinf-gat", "deepinf-gcn", "pscn", "logistic", "svm")
    quick: ClassVar = {
        "auto": {"most_examples": 15_000, "rounds": 30},
        "deepinf-gat": NETWORK | {"heads": 2},
        "deepinf-gcn": NETWORK | {"hidden": 32},
        "pscn": NETWORK,
        "logistic": SAMPLING,
        "svm": SAMPLING,
    }
