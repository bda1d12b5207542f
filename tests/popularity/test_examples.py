"""What is counted, what is a label, and what a model is never shown."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from ripplecast.corpus import Corpus
from ripplecast.corpus.cascades import cascades
from ripplecast.errors import InputError
from ripplecast.learning import training
from ripplecast.learning.catalogue import find_entry
from ripplecast.learning.splits import Plan
from ripplecast.questions.popularity.events import places
from ripplecast.questions.popularity.history import History
from ripplecast.questions.popularity.question import QUESTION
from ripplecast.questions.popularity.ranges import HIGH, LOW, Errors, chance_of
from ripplecast.questions.popularity.scoring import scores
from ripplecast.questions.popularity.task import Task, weights
from ripplecast.questions.popularity.underway import known_cuts, labelled
from ripplecast.testing import simulated

HOUR_TO_DAY = Task(observe="1h", horizon="24h")
START = datetime(2025, 1, 1, microsecond=123_000, tzinfo=UTC)


def cascade(name, day, minutes, **original):
    posted = START + timedelta(days=day)
    reposts = [
        {"post_id": f"{name}-{n}", "root_id": name, "created_at": posted + timedelta(minutes=age)}
        for n, age in enumerate(minutes)
    ]
    return [{"post_id": name, "created_at": posted, **original}, *reposts]


def labelled_ids(corpus):
    return set(cascades(corpus).ids[known_cuts(corpus, HOUR_TO_DAY, np.random.default_rng(0)).cascade])


def test_counts_agree_with_a_plain_query():
    corpus = simulated()[1]
    examples = labelled(corpus, HOUR_TO_DAY, np.random.default_rng(0))
    reposts = corpus.posts().filter(kind="repost").join(examples.posts, left_on="root_id", right_on="post_id")
    age = pl.col("created_at") - pl.col("created_at_right")
    for hours, found in ((1, examples.observed), (24, examples.total)):
        counts = dict(reposts.filter(age <= timedelta(hours=hours))["root_id"].value_counts().iter_rows())
        assert found.tolist() == [counts.get(name, 0) for name in examples.posts["post_id"]]
    assert np.array_equal(examples.whole().counts, examples.total)
    assert np.array_equal(examples.events.bins(examples.window, 12).sum(axis=1), examples.observed)


def test_the_window_and_the_horizon_are_inclusive(make_corpus):
    posts = [post for n in range(30) for post in cascade(f"c{n}", n, [0, 60, 60.001, 1440, 1440.001])]
    examples = labelled(make_corpus(posts=posts), HOUR_TO_DAY, np.random.default_rng(0))
    assert (set(examples.observed), set(examples.total)) == ({2}, {4})


def test_young_posts_and_fragments_have_no_label_but_thinned_lists_do(make_corpus):
    posts = [
        *cascade("thinned", 0, range(6), reposts=10),
        *cascade("fragment", 1, range(6), reposts=500),
        *cascade("flop", 2, [], reposts=0),
        *cascade("crawled young", 3, range(6), reposts=6, counted_at=START + timedelta(days=3, hours=2)),
        *cascade("young", 9, range(6)),
    ]
    assert labelled_ids(make_corpus(posts=posts)) == {"thinned", "flop"}


def test_a_crawl_of_counters_does_not_pass_for_cascades_of_no_reposts(make_corpus):
    posts = [post for n in range(40) for post in cascade(f"c{n}", n, [], reposts=n % 2 * 9)]
    assert labelled_ids(make_corpus(posts=posts)) == set()


def test_a_gap_in_the_crawl_gives_no_label():
    corpus = simulated(30_000)[1]
    start = corpus.times[0] + 10 * 86_400
    holed = corpus.where((corpus.times < start) | (corpus.times > start + 2 * 86_400))
    times = labelled(holed, HOUR_TO_DAY, np.random.default_rng(0)).time
    assert not ((times > start - 80_000) & (times < start)).any()
    assert (times < start).any() and (times > start).any()


def test_a_record_holds_only_outcomes_that_were_known():
    examples = labelled(simulated()[1], HOUR_TO_DAY, np.random.default_rng(0))
    authors, time = examples.posts["author_id"].to_numpy(), examples.time
    known = (authors[:, None] == authors) & (time + 86_400 <= time[:, None])
    assert np.array_equal(History.of(examples).records(examples)["posts"], known.sum(axis=1))


def test_nothing_after_the_window_changes_a_forecast():
    corpus = simulated()[1]
    (fold,) = QUESTION.folds(corpus, HOUR_TO_DAY, Plan())
    model = training.fit(find_entry("popularity", "auto"), fold.past, HOUR_TO_DAY).model
    posts, started = corpus.posts(), pl.col("created_at").min().over(pl.coalesce("root_id", "post_id"))
    young = posts.filter(pl.col("created_at") <= started + timedelta(hours=1)).with_columns(
        pl.lit(None, pl.Int64).alias(name) for name in ("reposts", "likes", "replies", "views")
    )
    cut = Corpus.of(corpus.cache, posts=young, users=corpus.users)
    whole, early = (
        QUESTION.answer(model, present, fold.asked, 1).drop("note", "note_keys") for present in (corpus, cut)
    )
    assert_frame_equal(whole, early)


def test_the_published_protocol_filters_shuffles_and_owns_up():
    (fold,) = QUESTION.folds(simulated()[1], HOUR_TO_DAY, Plan("published"))
    assert fold.truth["observed"].min() >= 9
    assert fold.asked.height == round(0.15 * fold.split.height)
    assert not set(fold.asked["post_id"]) & set(fold.past.post_ids.values)
    assert "flatters" in fold.description


@given(st.lists(st.lists(st.integers(0, 9)).map(sorted), min_size=1), st.integers(-1, 10))
def test_places_is_a_search_in_each_stretch(stretches, limit):
    ends = np.cumsum([len(stretch) for stretch in stretches])
    starts = np.append(0, ends[:-1])
    found = places(np.concatenate(stretches), starts, ends, np.full(len(ends), limit)) - starts
    assert found.tolist() == [sum(value <= limit for value in stretch) for stretch in stretches]


def test_ranges_and_chances_hold_where_noise_grows_with_the_guess():
    rng = np.random.default_rng(0)
    guess = rng.uniform(4, 12, 40_000)
    truth = guess + rng.normal(0, guess / 8)
    outcomes, truth, small = Errors.fit(guess[::2], truth[::2]).outcomes(guess[1::2]), truth[1::2], guess[1::2] < 6
    inside = (outcomes[:, LOW] <= truth) & (truth <= outcomes[:, HIGH])
    assert [inside[small].mean(), inside[~small].mean()] == pytest.approx([0.8, 0.8], abs=0.03)
    chance = chance_of(outcomes, np.full(len(truth), 255.5))
    for rows in (chance < 0.3, (chance > 0.3) & (chance < 0.7), chance > 0.7):
        assert chance[rows].mean() == pytest.approx((truth[rows] >= 8).mean(), abs=0.03)


def test_metrics_of_a_case_worked_by_hand():
    columns = {
        "observed": [0, 2, 4],
        "total": [4, 10, 20],
        "forecast": [8, 6, 20],
        "low": [5, 2, 4],
        "high": [9, 10, 30],
    }
    found = scores(pl.DataFrame(columns | {"is_hot": [False, False, True], "p_hot": [0.6, 0.1, 0.9]}))
    expected = {"msle": 2 / 3, "r2": 0, "mae": 8 / 3, "mape": 1.4 / 3, "mse": 32 / 3, "spearman": 0.5, "kendall": 1 / 3}
    expected |= {"coverage": 2 / 3, "precision": 0.5, "recall": 1, "auc": 1}
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_spellings_of_one_task_share_a_model():
    assert weights("Heat") == weights("likes + replies + 1*reposts") == {"reposts": 1, "replies": 1, "likes": 1}
    assert Task(observe="60m", hot="90%").model_dump() == HOUR_TO_DAY.model_dump()
    assert Task(horizon="3d").model_dump() == Task().model_dump()


@pytest.mark.parametrize(
    "options",
    [{"observe": "2d"}, {"horizon": "0"}, {"target": "shares"}, {"target": "-1*likes"}, {"hot": "100%"}, {"hot": "x"}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        Task.parse(options)
