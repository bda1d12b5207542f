import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import lightgbm
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn import metrics as oracle

from ripplecast.errors import InputError, TooLittleData
from ripplecast.learning.bootstrap import paired_p, resample
from ripplecast.learning.metrics import best_threshold, classification, spearman
from ripplecast.learning.splits import Plan, divide
from ripplecast.learning.trees import Trees
from ripplecast.saved import pack, saved, unpack
from ripplecast.times import duration, spell


@given(st.integers(0, 1000))
def test_metrics_equal_scikit_learns_with_ties(seed):
    rng = np.random.default_rng(seed)
    chance = rng.integers(1, 20, 200) / 20
    label = rng.random(200) < chance
    expected = {
        "auc": oracle.roc_auc_score(label, chance),
        "ap": oracle.average_precision_score(label, chance),
        "log_loss": oracle.log_loss(label, chance),
        **{name: getattr(oracle, f"{name}_score")(label, chance >= 0.5) for name in ("accuracy", "recall", "f1")},
    }
    found = classification(label, chance)
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    precision, recall, _ = oracle.precision_recall_curve(label, chance)
    best = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-9))
    assert classification(label, chance, best_threshold(label, chance))["f1"] == pytest.approx(best)
    assert spearman(chance, label) == pytest.approx(stats.spearmanr(chance, label).statistic)


@pytest.mark.parametrize(("objective", "rows"), [("l2", 700), ("binary", 700), ("l2", 5)])
def test_trees_answer_as_lightgbm_does(objective, rows):
    rng = np.random.default_rng(0)
    x, asked = rng.normal(size=(2, rows, 4)).astype(np.float32)
    y = (x[:, 0] + x[:, 1] * x[:, 2] > 0).astype(float)
    x[::7, 0] = asked[::5, 0] = asked[::3, 1] = np.nan
    trees = Trees.fit(x, y, 20, objective=objective)
    booster = lightgbm.train({"objective": objective, "verbosity": -1}, lightgbm.Dataset(x, y), 20)
    np.testing.assert_allclose(trees.predict(asked), booster.predict(asked, raw_score=True), atol=1e-9)
    assert np.ptp(trees.predict(asked) - trees.contributions(asked).sum(axis=1)) < 1e-9


@saved
@dataclass
class Kept:
    grid: object
    names: object


def test_state_survives_json_and_arrays():
    grid = np.arange(6.0).reshape(2, 3).T
    plain = {1: (None, "字", np.float32(0.1), np.inf), "at": datetime(2024, 1, 1, tzinfo=UTC), "array": []}
    arrays = {}
    packed = json.dumps(pack([plain, Kept(grid, pl.Series(["a", None])), sparse.csr_array(grid)], arrays))
    again, kept, matrix = unpack(json.loads(packed), arrays)
    assert again == plain
    assert kept.grid.tolist() == matrix.toarray().tolist() == grid.tolist()
    assert kept.names.to_list() == ["a", None]


def test_only_marked_classes_are_saved_or_built():
    with pytest.raises(TypeError):
        pack(object(), {})
    with pytest.raises(KeyError):
        unpack({"class": "subprocess.Popen", "fields": {"dict": []}}, {})


IDS = pl.Series([f"c{number}" for number in range(100)])


def test_a_strict_split_tests_only_what_follows_its_cut():
    times = np.append(np.random.default_rng(0).integers(0, 30, 95), np.full(5, np.nan))
    split = divide(IDS, times, Plan(), 0.2)
    assert np.nanmax(times[split.train]) == split.cut.timestamp() < times[split.test].min()
    assert split.train[-5:].all()


def test_undated_units_are_split_by_a_seeded_hash_of_their_ids():
    def tested(ids, seed):
        return set(ids.filter(divide(ids, np.full(100, np.nan), Plan(seed=seed), 0.2).test))

    assert len(tested(IDS, 0)) == 20
    assert tested(IDS, 0) == tested(IDS.reverse(), 0) != tested(IDS, 1)


def test_a_split_file_is_obeyed_and_one_moment_is_refused():
    file = pl.DataFrame({"id": ["c0", "c1", "c2"], "part": ["Train", "validation", "TEST"]})
    split = divide(IDS, np.zeros(100), Plan(split=file), 0.2)
    assert split.table().rows() == [("c0", "train"), ("c1", "train"), ("c2", "test")]
    with pytest.raises(TooLittleData, match="--protocol published"):
        divide(IDS, np.zeros(100), Plan(), 0.2)


def test_the_bootstrap_resamples_whole_groups():
    values = np.random.default_rng(0).normal(size=100)
    outcomes = pl.DataFrame({"group": np.repeat(np.arange(100), 25), "value": np.repeat(values, 25)})
    draws = resample(outcomes, lambda rows: {"mean": rows["value"].mean()})["mean"].to_numpy()
    assert draws.std() == pytest.approx(stats.sem(values), rel=0.15)
    assert paired_p(draws + 1e-3, draws) < 0.011
    assert paired_p(draws, draws) == 1


def test_durations():
    assert [duration(text) for text in ("0", "10m", "1H30m", "1.5 days", timedelta(hours=1))] == [
        0, 600, 5400, 129_600, 3600,
    ]  # fmt: skip
    assert [spell(seconds) for seconds in (0, 5400, 86_400)] == ["0", "1h30m", "1d"]
    for text in ("24", "-1h", "soon", ""):
        with pytest.raises(InputError):
            duration(text)
