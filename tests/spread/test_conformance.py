from typing import ClassVar

from ripplecast.testing import ModelExam

SMALL = {"encoder": "corpus", "epochs": 8, "batch_size": 8}


class TestSpread(ModelExam):
    question = "spread"
    quick: ClassVar = {
        "tan": {**SMALL, "layers": 2, "topics": 3, "dimensions": 16, "learning_rate": 0.5},
        "rnn-doc": {**SMALL, "dimensions": 32, "learning_rate": 0.01},
        "gru-doc": {**SMALL, "dimensions": 32, "learning_rate": 0.01},
    }
