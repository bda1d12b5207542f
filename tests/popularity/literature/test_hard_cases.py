"""Every model on data at its worst, and every ablation."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from ripplecast.errors import TooLittleData, has_extra
from ripplecast.learning.catalogue import find_entry
from ripplecast.questions.popularity.answers import seen
from ripplecast.questions.popularity.literature import LITERATURE
from ripplecast.testing import simulated
from tests.popularity.literature.cascades import HOUR, ask, corpus_of, fit

NAMES = [entry.name for entry in LITERATURE if not entry.extra or has_extra(entry.extra)]
SMALL = {"epochs": 1, "trees": 2, "folds": 2, "rounds": 20}


def small(name, corpus, **changes):
    fields = find_entry("popularity", name).load().config_class().model_fields
    return fit(name, corpus, **{key: value for key, value in SMALL.items() if key in fields} | changes)


def ordinary(count=40):
    rng = np.random.default_rng(0)
    return [np.sort(600 * rng.pareto(0.7, rng.integers(3, 60))).clip(max=20 * HOUR) for _ in range(count)]


@pytest.fixture(scope="module")
def calm_then_wild():
    doubling = HOUR * np.log(np.arange(1, 20_001)) / np.log(20_000)
    wild = [doubling, np.zeros(3_000), np.full(3_000, HOUR), np.linspace(0, HOUR, 3_000), []]
    return corpus_of(ordinary(), text=pl.lit("news 新闻")), corpus_of(wild, chained=[3])


@pytest.mark.parametrize("name", NAMES)
def test_explosive_tied_chained_and_empty_cascades_get_finite_answers(name, calm_then_wild):
    calm, wild = calm_then_wild
    model = small(name, calm)
    asked = pl.DataFrame({"post_id": list("01234"), "observe": float(HOUR), "horizon": 24.0 * HOUR})
    unclipped = model.estimate(replace(seen(model, wild, asked), history=model.history))
    assert np.isfinite(unclipped.log_growth).all()
    found = ask(model, wild, range(5))
    assert found["observed"].to_list() == [20_000, 3_000, 3_000, 3_000, 0]
    assert np.isfinite(found.select(pl.selectors.float()).to_numpy()).all()
    assert (found["forecast"] < 1e9).all()


@pytest.mark.parametrize("name", NAMES)
def test_the_least_data_with_no_text_and_nothing_that_varies(name):
    corpus = corpus_of([[60, 2 * HOUR]] * 20)
    if name == "bilstm":
        with pytest.raises(TooLittleData, match="text"):
            small(name, corpus)
    else:
        assert 1 <= ask(small(name, corpus), corpus, [0])["forecast"].item() < 4


@pytest.mark.parametrize("name", [entry.name for entry in LITERATURE if "ids" in entry.needs and entry.name in NAMES])
def test_user_models_say_that_they_need_reposters(name):
    with pytest.raises(TooLittleData, match="who reposted"):
        small(name, corpus_of(ordinary(), author_id=pl.lit(None, pl.String)))


@pytest.mark.parametrize("name", NAMES)
def test_without_a_calendar_only_dtcn_declines(name):
    corpus = corpus_of(ordinary(), no_calendar=True, text=pl.lit("news"))
    if name == "dtcn":
        with pytest.raises(TooLittleData, match="date"):
            small(name, corpus)
    else:
        assert np.isfinite(small(name, corpus).validation["msle"])


@pytest.mark.parametrize("name", [name for name in NAMES if find_entry("popularity", name).load().ablations])
def test_each_ablation_changes_the_model(name):
    corpus, cls = simulated()[1], find_entry("popularity", name).load()
    errors = [small(name, corpus, **change).validation["msle"] for change in ({}, *cls.ablations.values())]
    assert len(set(errors)) == len(errors)
