"""A world where only the shape of the graph matters: users follow their friends into cascades, and ignore stars."""

import numpy as np
import pytest

from ripplecast.errors import has_extra
from ripplecast.learning import training
from ripplecast.learning.catalogue import catalogue
from ripplecast.learning.splits import Plan
from ripplecast.questions.influence.question import QUESTION

SMALL = {
    "dimensions": 4,
    "ego_size": 12,
    "most_examples": 4_000,
    "epochs": 3,
    "heads": 2,
    "batch_size": 64,
    "rounds": 30,
}


@pytest.fixture(scope="module")
def fold(make_corpus, posts_of):
    rng = np.random.default_rng(0)
    circles = [[f"u{circle}-{seat}" for seat in range(6)] for circle in range(60)]
    pairs = [(user, friend) for circle in circles for user in circle for friend in circle]
    pairs += [(user, f"star{rng.integers(6)}") for circle in circles for user in circle]
    cascades = []
    for _ in range(2_000):
        friends = rng.permutation(circles[rng.integers(60)])[: rng.integers(4, 7)].tolist()
        cascades.append([*friends, f"star{rng.integers(6)}"])
    follows = [{"follower_id": user, "followee_id": other} for user, other in pairs]
    return next(QUESTION.folds(make_corpus(posts=posts_of(cascades), follows=follows), None, Plan()))


def scores(name, fold):
    entry = catalogue("influence")[name]
    if entry.extra and not has_extra(entry.extra):
        pytest.skip(f"needs the {entry.extra} extra")
    options = {key: value for key, value in SMALL.items() if key in entry.load().config_class().model_fields}
    model = training.fit(entry, fold.past, QUESTION.Task(), options).model
    return QUESTION.metrics(QUESTION.outcomes(fold, QUESTION.answer(model, fold.present, fold.asked, 1)))


@pytest.mark.parametrize("name", [name for name in catalogue("influence") if name != "naive"])
def test_every_model_finds_what_counting_neighbours_misses_and_is_calibrated(name, fold):
    found, floor = scores(name, fold), scores("naive", fold)
    assert found["auc"] > floor["auc"] + 0.02
    assert found["log_loss"] < floor["log_loss"]
    assert found["f1"] > 0.6
    # The paper's models get only a logistic curve through one score, which is off by 0.02 to 0.04 here, seed by seed.
    assert found["ece"] < (0.03 if name == "auto" else 0.05)
