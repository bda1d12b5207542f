import numpy as np
import pytest

from ripplecast.corpus.cascades import joins
from ripplecast.questions.influence.credit import Credit, bringers
from ripplecast.questions.influence.influencers import backtest, ranking, seed_set


def crowd(name, size):
    return [f"{name}{number}" for number in range(size)]


@pytest.fixture(scope="module")
def rivals(make_corpus, posts_of):
    """`big` and `twin` share one audience, `small` has its own, and `idol` has the most followers but no reposts."""
    audiences = {"big": crowd("a", 12), "twin": crowd("a", 10), "small": crowd("b", 6), "idol": crowd("c", 40)}
    posts = posts_of([[name, *(fans if name != "idol" else [])] for name, fans in audiences.items()] * 15)
    for post in posts:
        post["hashtags"] = ["Niche"] if post["author_id"] == "small" else None
    follows = [{"follower_id": fan, "followee_id": name} for name, fans in audiences.items() for fan in fans]
    return make_corpus(posts=posts, follows=follows)


def test_credit_goes_to_the_parent_else_the_latest_followee_else_the_author(make_corpus, posts_of):
    posts = posts_of([["a", "b", "c", "d", "e"]])
    posts[4]["parent_id"] = "0-1"
    pairs = [("d", "b"), ("d", "c"), ("e", "d"), ("c", "e")]
    corpus = make_corpus(posts=posts, follows=[{"follower_id": a, "followee_id": b} for a, b in pairs])
    assert bringers(corpus).tolist() == [-1, 0, 0, 2, 1]
    counts = ranking(corpus, 10).sort("user_id").select("user_id", "brought_in", "direct_reposts")
    assert counts.rows() == [("a", 4, 2), ("b", 1, 1), ("c", 1, 1)]


def test_seeds_avoid_overlap_and_beat_follower_counts_in_a_backtest(rivals):
    assert ranking(rivals, 5).select("user_id", "followers").rows() == [("big", 12), ("twin", 10), ("small", 6)]
    assert seed_set(rivals, 2)["user_id"].to_list() == ["big", "small"]
    assert ranking(rivals, 5, "#niche#")["user_id"].to_list() == ["small"]
    reached = dict(backtest(rivals, 2).select("picked_by", "reached").rows())
    assert (reached["seeds"], reached["ranking"], reached["followers"], reached["degree"]) == (18, 12, 12, 12)


def test_lazy_greedy_equals_plain_greedy(store):
    credit = Credit.of(store.corpus)

    def reach(accounts):
        below = np.unique(credit.join[np.isin(credit.account, accounts)])
        return (1 - np.exp(-np.bincount(joins(store.corpus).user[below], credit.rate[below]))).sum()

    picked = []
    for _ in range(5):
        picked.append(max(np.argsort(-credit.expected)[:40], key=lambda account: reach([*picked, account])))
    seeds, gains = credit.seeds(5)
    assert seeds.tolist() == picked and gains.sum() == pytest.approx(reach(picked))


def test_the_command_owns_up_to_being_a_prediction(store, cli):
    assert "not proof of cause" in cli("influencers", "--seeds", 3, store=store).out
    rows = cli("influencers", "--backtest", "--json", store=store).json
    assert rows[0]["picked_by"] == "seeds" and rows[0]["expected"] == pytest.approx(rows[0]["reached"], rel=0.3)
