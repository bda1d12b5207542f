from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.svm import LinearSVC

from ripplecast.errors import InputError
from ripplecast.questions.search.features.duan import BEST_FIVE, FEATURES, duan_features
from ripplecast.questions.search.pairs import Lesson, differences, solve
from ripplecast.questions.search.query import read_queries
from ripplecast.questions.search.retrieval import by_bm25, gather

START = datetime(2024, 5, 1, tzinfo=UTC)


def test_the_solver_equals_liblinear():
    gaps = np.random.default_rng(0).normal(0.3, 1, (400, 6))
    oracle = LinearSVC(C=0.05, fit_intercept=False, tol=1e-10).fit(np.vstack([gaps, -gaps]), np.repeat([1, 0], 400))
    assert solve(gaps, 0.1) == pytest.approx(oracle.coef_[0], abs=1e-5)


def test_pairs_put_the_higher_grade_first_and_drop_what_never_varies():
    grades = np.array([0, 2, np.nan, 1, 0, 2])
    features = np.column_stack([np.nan_to_num(grades), np.ones(6), np.full(6, np.nan)])
    gaps, unit = differences([Lesson.of(features, grades)], np.random.default_rng(0))
    assert set((gaps[:, 0] * unit[0]).round(6)) == {1, 2}
    assert not gaps[:, 1:].any()


def test_the_papers_features_worked_by_hand(make_corpus):
    posts = [
        {"post_id": "a", "author_id": "ann", "text": "quake hits city", "urls": ["x"], "hashtags": ["Quake"]},
        {"post_id": "b", "author_id": "bob", "text": "@ann quake", "mentions": ["ann"], "hashtags": ["quake", "z"]},
        {"post_id": "c", "author_id": "cat", "text": "quake drill", "reposts": 7},
        {"post_id": "r1", "author_id": "bob", "root_id": "a"},
        {"post_id": "r2", "author_id": "bob", "root_id": "a"},
        {"post_id": "r3", "author_id": "cat", "root_id": "a"},
        {"post_id": "d", "author_id": "cat", "text": "see", "urls": ["x"], "mentions": ["bob", "ann"]},
        {"post_id": "e", "author_id": "cat", "text": "RT @bob: @ann quake"},
        {"post_id": "late", "author_id": "dan", "root_id": "a", "urls": ["x"], "mentions": ["ann"]},
    ]
    profiles = [("ann", 10, 3), ("bob", 100, 1), ("cat", 5, 0), ("dan", 9_999, 99)]
    corpus = make_corpus(
        posts=[post | {"created_at": START + timedelta(hour)} for hour, post in enumerate(posts)],
        users=[{"user_id": name, "followers": followers, "listed": listed} for name, followers, listed in profiles],
    )
    (query,) = read_queries(corpus, pl.DataFrame({"text": ["quake"], "at": [START + timedelta(7)]}))
    features = duan_features(gather(corpus, query, by_bm25))
    assert set(features) == set(FEATURES) and len(FEATURES) == 21
    counts = {
        "length": [3, 2, 2],
        "url_count": [2, 0, 0],
        "retweet_count": [3, 1, 7],
        "first_follower": [10, 100, 5],
        "sum_follower": [115, 100, 5],
        "important_follower": [100, 100, 5],
        "first_list": [3, 1, 0],
        "first_mention": [2, 1, 0],
        "sum_mention": [3, 1, 0],
        "first_popularity": [0.2 + 0.8 * 3 * 0.2, 0.2, 0.2],
    }
    for name, expected in counts.items():
        assert np.expm1(features[name][:3]) == pytest.approx(expected, abs=1e-4), name
    assert features["hashtag_score"][:3] == pytest.approx([2 / 3, 1, 0])
    assert (features["url"][:3].tolist(), features["reply"][:3].tolist()) == ([1, 0, 0], [0, 1, 0])
    assert features["similarity"][1] > features["similarity"][2] > 0


def test_feature_sets_selection_and_pca(store):
    def weights(**options):
        store.train("search", "ranksvm", **options)
        return store.fitted("search", "ranksvm").model.weights

    everything = weights()
    assert everything["length"] > 0  # the simulated posts grow longer with their grade
    assert set(weights(features="best-five", without="url")) == set(BEST_FIVE) - {"url"}
    assert set(weights(features="greedy", orders=3)) < set(everything)
    reduced = weights(pca=True)
    assert reduced.keys() == everything.keys() and reduced["length"] > 0 and reduced != pytest.approx(everything)
    with pytest.raises(InputError, match="Did you mean `length`"):
        weights(without="lenght")


def test_ablation_leaves_out_each_feature(store, simulation):
    few = simulation.queries.head(2)
    table = store.evaluate("search", "ranksvm", ablate=True, queries=few, judgments=simulation.judgments)
    scores = dict(table.select("model", "map").iter_rows())
    assert {f"ranksvm: best five without {name}" for name in BEST_FIVE} <= set(scores)
    by_hand = store.evaluate("search", "ranksvm", without="bm25", queries=few, judgments=simulation.judgments)
    assert scores["ranksvm: without bm25"] == by_hand["map"][-1] != scores["ranksvm"]
