from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from ripplecast.arrays import sigmoid
from ripplecast.corpus.cascades import cascades, joins
from ripplecast.corpus.prefixes import prefix_rows
from ripplecast.corpus.ties import ties
from ripplecast.learning.logistic import Regression, base_log_odds
from ripplecast.questions.influence.draws import Draws, Patience
from ripplecast.questions.influence.examples import Examples
from ripplecast.questions.influence.exposures import Exposures
from ripplecast.questions.influence.features import Scales, features
from ripplecast.questions.influence.replay import bystanders, exposed, time_at
from ripplecast.testing import simulated
from ripplecast.times import moment

SCALES = Scales(span=2e6, patience=1e4)


@pytest.fixture(scope="module")
def tangle(make_corpus, posts_of):
    rng = np.random.default_rng(0)
    lists = [[f"u{user}" for user in rng.permutation(30)[: rng.integers(1, 12)]] for _ in range(40)]
    pairs = {(f"u{a}", f"u{b}") for a, b in rng.integers(30, size=(300, 2)) if a != b}
    follows = [{"follower_id": a, "followee_id": b} for a, b in pairs]
    return lists, pairs, make_corpus(posts=posts_of(lists), follows=follows)


def test_exposures_and_their_labels_equal_a_plain_enumeration(tangle):
    lists, pairs, corpus = tangle
    every = np.arange(len(joins(corpus).user))
    draws = exposed(corpus, ties(corpus).followers, every, np.zeros(len(every)), np.random.default_rng(0))
    found = zip(corpus.post_ids[joins(corpus).post[draws.join]], corpus.people[draws.user], draws.label, strict=True)
    assert sorted(found) == sorted(
        (f"{day}-{place}", follower, follower in users)
        for day, users in enumerate(lists)
        for place, user in enumerate(users)
        for follower, followee in pairs
        if followee == user and follower not in users[:place]
    )


def test_neighbour_and_pair_features_equal_plain_counts(tangle):
    lists, pairs, corpus = tangle
    for members in (["u1"], ["u3", "u4", "nobody", "u7", "u9"]):
        users = [f"u{user}" for user in range(10, 30)]
        asked = pl.DataFrame(
            {"user_id": users, "users": [members] * 20, "times": [[corpus.newest] * len(members)] * 20}
        )
        later = asked.with_columns(pl.col("times").list.eval(pl.element().dt.offset_by("1d")))
        found = features(
            corpus, Exposures.of(corpus, later.with_columns(at=pl.col("times").list.last(), text=None)), SCALES
        )
        for user, row in zip(users, found.table, strict=True):
            values = dict(zip(found.names, row, strict=True))
            theirs = [[past for past in lists if member in past] for member in members]
            through = [
                sum(user in past[past.index(member) :] for past in joined) / (len(joined) + 5)
                for member, joined in zip(members, theirs, strict=True)
            ]
            assert values["joins"] == sum(user in past for past in lists)
            assert values["active"] == sum((user, member) in pairs for member in members)
            assert values["active_followers"] == sum((member, user) in pairs for member in members)
            assert values["follow_through_max"] == pytest.approx(max(through))
            assert values["follow_through_author"] == pytest.approx(through[0])


def test_a_training_row_is_what_a_store_cut_at_its_horizon_would_give():
    corpus = simulated()[1]
    corpus = corpus.with_tables(follows=corpus.follows.clear())
    examples, cut = Examples.of(corpus, 2_000, np.random.default_rng(0)), time_at(corpus, 0.6)
    rows = examples.rows(corpus, examples.fresh)
    rows = rows[(rows.at > cut)][:200]
    replayed = features(corpus, replace(rows, horizon=np.full(len(rows), cut)), SCALES)

    past = corpus.as_of(moment(cut))
    asked = prefix_rows(corpus, rows.text, rows.sizes).with_columns(user_id=corpus.people[rows.user])
    live = Exposures.of(past, asked.with_columns(at=pl.col("times").list.last()))
    assert len(rows) == 200 and len(cascades(past)) < len(cascades(corpus))
    np.testing.assert_allclose(features(past, live, SCALES).table, replayed.table, rtol=1e-4, atol=1e-6)


def test_offsets_undo_thinning_and_the_choice_of_bystanders(tangle):
    rng = np.random.default_rng(0)
    joined = np.where(rng.random(200_000) < 0.02, 1, np.inf)
    thin = Draws(*np.zeros((2, 200_000), int), joined, np.zeros(200_000)).thinned(8_000, 3, rng)
    assert len(thin) == pytest.approx(8_000, rel=0.05) and thin.label.mean() == pytest.approx(0.25, abs=0.02)
    assert sigmoid(base_log_odds(thin.label, thin.offset)) == pytest.approx(0.02, rel=0.08)
    assert thin.label[thin.natural(rng)].mean() == pytest.approx(0.02, rel=0.08)

    lists, _, corpus = tangle
    anyone = bystanders(corpus, np.arange(len(joins(corpus).user)), 10_000, rng)
    odds = sum(len(users) * (len(users) - 1) / 2 for users in lists) / sum(
        len(users) * (30 - len(users)) for users in lists
    )
    assert np.exp(base_log_odds(anyone.label, anyone.offset)) == pytest.approx(odds, rel=0.08)


def test_patience_sees_past_the_end_of_the_store():
    rng = np.random.default_rng(0)
    waits, watched = rng.exponential(1_000, 100_000), rng.uniform(0, 8_000, 100_000)
    patience = Patience.fit(np.where((rng.random(100_000) < 0.3) & (waits < watched), waits, np.inf), watched)
    times = np.array([200, 1_000, 3_000])
    np.testing.assert_allclose(patience.share_within(times), 1 - np.exp(-times / 1_000), atol=0.015)


def test_regression_agrees_with_scikit_learn():
    from sklearn.linear_model import LogisticRegression

    rng = np.random.default_rng(0)
    table = rng.standard_normal((3_000, 4)).astype(np.float32)
    label, weight = rng.random(3_000) < sigmoid(table @ [2, -1, 0, 0.5] - 2), rng.random(3_000)
    theirs = LogisticRegression(C=0.1).fit(table, label, weight).decision_function(table)
    ours = Regression.fit(table, label, np.full(3_000, 1.5), 10, weight).predict(table)
    np.testing.assert_allclose(ours + 1.5, theirs, atol=0.05)
