import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from ripplecast.learning.splits import Plan
from ripplecast.questions.spread import tally
from ripplecast.questions.spread.question import QUESTION
from ripplecast.questions.spread.ranker import Lessons, Ranker, chances
from ripplecast.testing import simulated

DAYS = 300


def pairs(seed=0):
    """`b7` always joins straight after `a7`."""
    rng = np.random.default_rng(seed)
    return [[f"{side}{n}" for n in rng.choice(30, 4, replace=False) for side in "ab"] for _ in range(DAYS)]


@pytest.fixture(scope="module")
def paired(plant, make_corpus):
    corpus = make_corpus(posts=plant.posts(pairs()))
    return plant.fit(corpus), corpus


def test_a_planted_successor_comes_first_and_is_near_certain(plant, paired):
    answer = plant.ask(*paired, ["a1", "b1", "a7"], DAYS)
    assert answer["user_id"][0] == "b7"
    assert answer["score"][0] > 0.8


def test_users_and_cascades_imported_after_training_are_used(plant, make_corpus, paired):
    later = [[f"a{day}", f"b{day}", "newcomer", "their friend"] for day in range(6)]
    grown = make_corpus(posts=plant.posts(pairs() + later))
    assert plant.ask(paired[0], grown, ["a9", "b9", "newcomer"], DAYS + 9)["user_id"][0] == "their friend"


def test_it_works_with_no_times(plant, make_corpus, paired):
    assert plant.ask(*paired, ["a1", "b1", "a7"])["user_id"][0] == "b7"
    undated = make_corpus(posts=plant.posts(pairs(), dated=False))
    assert plant.ask(plant.fit(undated), undated, ["a1", "b1", "a7"])["user_id"][0] == "b7"
    fold = next(QUESTION.folds(undated, None, Plan()))
    assert fold.asked.height == 30 * 7
    assert "at random" in fold.description


def test_follows_find_people_who_have_never_posted(plant, make_corpus):
    fans = [[f"star{n}", f"fan{n}", f"friend{n}"] for n in range(DAYS + 1)]
    follows = [{"follower_id": users[k + 1], "followee_id": users[k]} for users in fans for k in range(2)]
    corpus = make_corpus(posts=plant.posts(fans[:-1]), follows=follows)
    model = plant.fit(corpus)
    assert model.fallback is None
    assert plant.ask(model, corpus, [f"star{DAYS}"], DAYS)["user_id"][0] == f"fan{DAYS}"


@pytest.mark.parametrize(("text", "crowd"), [("今晚 暴雨 洪水", "rain"), ("the football final", "ball")])
def test_text_picks_the_audience(plant, make_corpus, text, crowd):
    rng = np.random.default_rng(0)
    topics = rng.choice(["rain", "ball"], DAYS)
    cascades = [["news", *(f"{topic}{n}" for n in rng.choice(10, 2, replace=False))] for topic in topics]
    texts = [{"rain": "暴雨 引发 洪水", "ball": "a great football final"}[topic] for topic in topics]
    corpus = make_corpus(posts=plant.posts(cascades, texts))
    answer = plant.ask(plant.fit(corpus), corpus, ["news"], DAYS, text)
    assert answer["user_id"].str.starts_with(crowd).all()


def test_activity_counts_before_the_asked_time_and_never_after(plant, make_corpus, paired):
    def ask(day):
        burst = [{"post_id": f"x{n}", "author_id": "a3", "created_at": plant.at(day, n)} for n in range(20)]
        return plant.ask(paired[0], make_corpus(posts=plant.posts(pairs()) + burst), ["a1", "b1"], DAYS + 1, top=58)

    quiet = plant.ask(*paired, ["a1", "b1"], DAYS + 1, top=58)
    assert_frame_equal(ask(DAYS + 1.01), quiet)
    assert not ask(DAYS + 0.9).equals(quiet)


def test_a_stored_cascade_does_not_give_away_its_own_next_user(plant, make_corpus):
    corpus = make_corpus(posts=plant.posts([*pairs()[:5], ["loner", "secret"]]))
    model = plant.fit(corpus)
    assert plant.ask(model, corpus, ["loner"], 6)["user_id"][0] == "secret"
    assert "secret" not in plant.ask(model, corpus, ["loner"], 5)["user_id"]


def test_scarce_data_falls_back_to_the_votes_and_says_so(plant, make_corpus):
    corpus = make_corpus(posts=plant.posts([["a", "b", "c"], ["d", "e"]]))
    model = plant.fit(corpus)
    answer = plant.ask(model, corpus, ["a"], 3, top=10)
    assert model.fallback == "votes"
    assert answer["user_id"][0] == "b"
    assert sorted(answer["user_id"]) == ["b", "c", "d", "e"]


def test_probabilities_add_up_to_the_hits_that_they_promise(plant):
    fold = next(QUESTION.folds(simulated()[1], None, Plan()))
    answers = QUESTION.answer(plant.fit(fold.past), fold.present, fold.asked, 10)
    hits = QUESTION.outcomes(fold, answers)["rank"].count()
    assert answers["score"].sum() == pytest.approx(hits, rel=0.25)
    assert answers.group_by("id").agg(total=pl.sum("score") + pl.first("newcomer_share"))["total"].max() <= 1


def test_a_list_may_be_longer_than_the_shortlist(plant):
    corpus = simulated()[1]
    answer = plant.ask(plant.fit(corpus, steps=500), corpus, [corpus.people.values[0]], top=10_000)
    assert answer.height == answer["user_id"].n_unique() == len(corpus.people) - 1


@given(st.lists(st.floats(1e-4, 1e3), max_size=60))
def test_the_quick_ranking_is_a_sort_to_within_its_step(scores):
    found = tally.new_tally(100, 100, 1)
    for item, score in enumerate(scores):
        found.score[tally.enrol(found.line, found.item, item)] = score
    order = found.item[found.best[: tally.rank(found)]]
    assert sorted(order) == list(range(len(scores)))
    assert np.allclose(np.array(scores)[order], sorted(scores, reverse=True), rtol=0.04)


def test_the_rankers_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    net = Ranker(*(rng.normal(size=shape) for shape in [(3, 5), (2, 5), (5,), (5, 4), (4,), (4,)]))
    batch = Lessons(rng.normal(size=(6, 7, 3)), rng.normal(size=(6, 2)), rng.random((6, 7)), np.arange(6.0) % 2)

    def loss():
        found = chances(net.scores(batch.features, batch.context) + batch.weight)
        return -np.log(np.where(batch.missed, 1 - found.sum(1), found[:, 0])).mean()

    for weight, gradient in zip(vars(net).values(), net._gradients(batch), strict=True):
        before, nudge = loss(), 1e-6 * rng.normal(size=weight.shape)
        weight += nudge
        assert loss() - before == pytest.approx((gradient * nudge).sum(), rel=1e-2)
