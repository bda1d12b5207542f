"""The idea that defines each of the other models, against a plain version of it or a planted pattern."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import mutual_info_score
from sklearn.svm import SVR

from ripplecast.questions.popularity.literature.common.ensembles import forest
from ripplecast.questions.popularity.literature.common.surroundings import surroundings
from ripplecast.questions.popularity.literature.dtw import distances
from ripplecast.questions.popularity.literature.fwm import information_gain
from ripplecast.questions.popularity.literature.svm import Machine
from ripplecast.questions.popularity.underway import labelled
from ripplecast.testing import simulated
from tests.popularity.literature.cascades import DAY, HOUR, TASK, corpus_of, fit

FILLER = [[1.0]] * 20  # the least that makes a training set


def examples_of(corpus):
    return labelled(corpus, TASK, np.random.default_rng(0))


@pytest.mark.parametrize("band", [0, 2, 20])
def test_warped_distances_match_the_recursion(band):
    some, others = np.random.default_rng(0).random((2, 3, 7))

    @cache
    def cost(a, b, i, j):
        if min(i, j) < 0 or abs(i - j) > band:
            return 0 if i == j == -1 else np.inf
        ways = cost(a, b, i - 1, j), cost(a, b, i, j - 1), cost(a, b, i - 1, j - 1)
        return abs(some[a, i] - others[b, j]) + min(ways)

    assert distances(some, others, band) == pytest.approx(
        np.array([[cost(a, b, 6, 6) for b in range(3)] for a in range(3)])
    )


def test_a_saved_machine_answers_as_the_one_that_was_fitted():
    points = np.random.default_rng(0).normal(size=(1_200, 3))
    fitted = SVR(gamma=1).fit(points[:100], points[:100, 0] ** 2)
    assert Machine.of(fitted).predict(points) == pytest.approx(fitted.predict(points))


def test_information_gain_is_the_mutual_information_of_decile_and_class():
    rng = np.random.default_rng(0)
    column = rng.permutation(1_000)
    hot = column + rng.normal(0, 200, 1_000) > 800
    assert information_gain(column, hot) == pytest.approx(mutual_info_score(column // 100, hot) / np.log(2))


def test_fwm_weighs_the_early_count_and_drops_most_features():
    model = fit("fwm", simulated()[1])
    assert model.columns.scaler.names[model.weights.argmax()].startswith("propagation")
    assert (model.weights == 0).mean() > 0.5


def test_a_forest_is_the_mean_of_its_trees():
    rng = np.random.default_rng(0)
    values = rng.random((500, 2))
    found = forest(values, 5.0 + 2 * (values[:, 0] > 0.5), rng, 20).predict(np.array([[0.1, 0.5], [0.9, 0.5]]))
    assert found == pytest.approx([5, 7], abs=0.3)


def test_lds_stops_adding_layers_by_itself():
    assert 1 <= len(fit("lds", simulated()[1], layers=30, trees=2, folds=2).layers) < 10


def test_the_same_reposts_count_for_more_at_a_quiet_hour():
    corpus = simulated()[1]
    model, examples = fit("acceleration", corpus), examples_of(corpus)
    busy = examples.take(np.flatnonzero(examples.observed > 0))
    worth = model.estimate(busy).parameters["corrected_count"] / busy.observed
    assert np.corrcoef(np.log(worth), np.log(model.history.activity(busy.time, busy.time + HOUR)))[0, 1] < -0.9


@pytest.fixture(scope="module")
def two_crowds():
    """Early reposts that differ only in who made them: one crowd's posts grow, and the other's do not."""
    rng = np.random.default_rng(0)
    grows = rng.random(300) < 0.5
    early = {
        f"{post}-{place}": f"crowd{big}-{user}"
        for post, big in enumerate(grows)
        for place, user in enumerate(rng.choice(12, 3, replace=False))
    }
    cascades = [[60, 120, 180, *[2 * HOUR] * (30 if big else 1)] for big in grows]
    return corpus_of(cascades, chained=range(300), no_calendar=True, author_id=pl.col("author_id").replace(early))


@pytest.mark.parametrize("name", ["rne2vec", "deephawkes", "deepcas"])
def test_user_models_learn_whose_reposts_matter(name, two_crowds):
    if name != "rne2vec":
        pytest.importorskip("torch")
    assert fit(name, two_crowds, **({} if name == "rne2vec" else {"epochs": 15})).validation["msle"] < 0.5


def test_without_its_vectors_rne2vec_cannot(two_crowds):
    assert fit("rne2vec", two_crowds, vectors=False).validation["msle"] > 2


def test_deepcas_walks_go_down_the_tree_and_prefer_hubs():
    pytest.importorskip("torch")
    from ripplecast.questions.popularity.literature.deepcas import walks

    parents = pl.col("post_id").replace_strict({"0-2": "0-0", "0-3": "0-0"}, default=pl.col("parent_id"))
    events = examples_of(corpus_of([[1, 2, 3, 4], *FILLER], parent_id=parents)).events
    found = walks(events, np.random.default_rng(0).random((4, 20_000)))[0]
    assert np.bincount(found[:, 0]) / len(found) == pytest.approx(np.array([3, 3, 1, 1, 1]) / 9, abs=0.01)
    paths, counts = np.unique(found[found[:, 0] == 0], axis=0, return_counts=True)
    assert paths.tolist() == [[0, 1, 3, -1], [0, 1, 4, -1], [0, 2, -1, -1]]
    assert counts / counts.sum() == pytest.approx([3 / 8, 3 / 8, 1 / 4], abs=0.02)


def test_dtcn_sees_only_outcomes_that_were_known():
    pytest.importorskip("torch")
    model = fit("dtcn", simulated()[1], epochs=1)
    contexts, time = model.contexts(model.posted), model.posted[:, None, None]
    assert (model.posted[contexts] + DAY <= time)[contexts >= 0].all()
    assert (model.posted[contexts] % DAY // HOUR == time % DAY // HOUR)[:, 1][contexts[:, 1] >= 0].all()
    assert contexts[-1, 0].tolist() == np.flatnonzero(model.posted + DAY <= model.posted[-1])[-10:].tolist()


def test_surroundings_hold_earlier_reposters_but_never_the_cascades_own_future():
    same_author = pl.col("author_id").replace("1", "0")
    found = surroundings(examples_of(corpus_of([[60, 2 * HOUR, 3 * HOUR], [2 * HOUR], *FILLER], author_id=same_author)))
    outside = ~found.member & (found.traits[:, 2] == 0)
    assert np.add.reduceat(outside * found.stands_for, found.nodes[:-1])[:2].tolist() == [0, 3]
