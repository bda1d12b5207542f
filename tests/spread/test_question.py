from collections import Counter

import ir_measures
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ripplecast.errors import InputError, TooLittleData
from ripplecast.learning.splits import Plan
from ripplecast.questions.spread.interests import varied_users
from ripplecast.questions.spread.question import QUESTION
from ripplecast.testing import simulated


@given(st.lists(st.sampled_from([*"abcdef", "stranger"])), st.integers(1, 8))
def test_naive_lists_the_busiest_of_the_rest(plant, make_corpus, users, top):
    cascades = ["fcab", "fca", "fce", "fd"]
    corpus = make_corpus(posts=plant.posts(cascades))
    busiest = [user for user, _ in Counter(sorted("".join(cascades))).most_common()]
    rows = pl.DataFrame({"id": ["before", "q", "after"], "users": [["a", "f"], users, ["c"]]})
    answers = QUESTION.answer(plant.fit(corpus, "naive"), corpus, QUESTION.prepare(corpus, None, rows), top)
    assert answers.filter(id="q")["user_id"].to_list() == [user for user in busiest if user not in users][:top]


def test_metrics_agree_with_ir_measures(plant):
    fold = next(QUESTION.folds(simulated()[1], None, Plan()))
    answers = QUESTION.answer(plant.fit(fold.past, "naive"), fold.present, fold.asked, 200)
    ours = QUESTION.metrics(QUESTION.outcomes(fold, answers))
    run = [ir_measures.ScoredDoc(*row) for row in answers.select("id", "user_id", -1.0 * pl.col("rank")).rows()]
    measures = {"mrr": ir_measures.RR, "hits10": ir_measures.Success @ 10, "map50": ir_measures.AP @ 50}
    for prefix, truth in {"": fold.truth, "varied_": fold.truth.filter("varied")}.items():
        qrels = [ir_measures.Qrel(*row, 1) for row in truth.select("id", "user_id").rows()]
        theirs = ir_measures.calc_aggregate(measures.values(), qrels, run)
        for name, measure in measures.items():
            assert ours[prefix + name] == pytest.approx(100 * theirs[measure])


def test_strict_cuts_by_time_and_published_owns_up_to_its_leak(plant, make_corpus):
    late = {"post_id": "late", "root_id": "c0000-000", "author_id": "z", "created_at": plant.at(50)}
    corpus = make_corpus(posts=[*plant.posts(["abc"] * 20), late])
    strict, published = (next(QUESTION.folds(corpus, None, Plan(name))) for name in ("strict", "published"))
    for fold in (strict, published):
        assert fold.asked["users"].to_list() == [["a"], ["a", "b"]] * 2
        assert fold.truth["user_id"].to_list() == ["b", "c"] * 2
        assert not fold.present.posts("post_id").to_series().is_in(["c0018-000", "c0019-002"]).any()
    assert strict.present.newest < plant.at(18)
    assert published.present.newest == plant.at(50)
    assert "leaks the future: 2%" in published.description


def test_the_varied_user_is_the_one_in_every_topic(plant, make_corpus):
    topics = ["rain flood storm", "football goal match", "noodles soup spicy"] * 20
    cascades = [[f"{text}{n}" for n in range(5)] + ["omnivore"] * (day < 12) for day, text in enumerate(topics)]
    for texts, basis in ((topics, "texts"), (None, "members")):
        users, said = varied_users(make_corpus(posts=plant.posts(cascades, texts)))
        assert users.to_list() == ["omnivore"]
        assert basis in said


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_the_share_of_newcomers_is_the_planted_one(plant, make_corpus, share):
    rng = np.random.default_rng(0)
    cascades = [[f"new{day}.{n}" if rng.random() < share else f"old{n}" for n in range(20)] for day in range(150)]
    corpus = make_corpus(posts=plant.posts(cascades))
    model = plant.fit(corpus, "naive")

    def estimate(users, day):
        return plant.ask(model, corpus, users, day)["newcomer_share"][0]

    assert estimate(["old0"], 150) == pytest.approx(share, abs=0.06)
    assert np.mean([estimate(cascades[day], day) for day in range(140, 150)]) == pytest.approx(share, abs=0.06)
    assert estimate([f"stranger{n}" for n in range(30)], 150) > max(share, 0.75)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"users": [["a"]]}, "`id`"),
        ({"id": ["1", "1"], "users": [["a"], ["b"]]}, "of its own"),
        ({"id": ["1"], "people": [["a"]]}, "needs `users`"),
        ({"id": ["1"], "users": [["a", "b"]], "times": [["2024-01-01"]]}, "a time for each user"),
    ],
)
def test_a_bad_batch_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        QUESTION.prepare(simulated()[1], None, pl.DataFrame(rows))


@pytest.mark.parametrize("model", ["naive", "auto"])
def test_counters_alone_are_too_little(plant, make_corpus, model):
    corpus = make_corpus(posts=[{"post_id": "1", "author_id": "a", "reposts": 500}])
    assert "repost lists" in QUESTION.lacks(corpus)
    with pytest.raises(TooLittleData, match="repost lists"):
        plant.fit(corpus, model)
