from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from ripplecast.corpus.ties import follow_graph, repost_graph, ties

START = datetime(2024, 1, 1, tzinfo=UTC)


def post(name, author, minute, **more):
    return {"post_id": name, "author_id": author, "created_at": START + timedelta(minutes=minute), **more}


def edges(corpus, graph):
    return dict(
        zip(zip(corpus.people[graph.sources], corpus.people[graph.indices], strict=True), graph.weights, strict=True)
    )


TALK = [
    post("1", "ann", 0),
    post("2", "bo", 1, root_id="1", parent_id="1"),
    post("3", "cy", 2, root_id="1", parent_id="2"),
    post("4", "di", 3, root_id="1", parent_id="1", chain=["小博"]),
    post("5", "ed", 4, kind="reply", parent_id="3"),
    post("6", "ann", 5, mentions=["小博", "nobody", "Twin"]),
    post("7", "bo", 6, root_id="6", parent_id="6"),
]
USERS = [{"user_id": "bo", "name": "小博"}, {"user_id": "cy", "name": "twin"}, {"user_id": "di", "name": "TWIN"}]


def test_reposts_replies_chains_and_mentions_make_ties_from_their_time(make_corpus):
    corpus = make_corpus(posts=TALK, users=USERS)
    minutes = {pair: (since - START.timestamp()) / 60 for pair, since in edges(corpus, ties(corpus).followees).items()}
    assert ties(corpus).inferred
    assert minutes == {("bo", "ann"): 1, ("cy", "bo"): 2, ("di", "bo"): 3, ("ed", "cy"): 4, ("ann", "bo"): 5}
    assert edges(corpus, repost_graph(corpus)) == {("bo", "ann"): 2, ("cy", "bo"): 1, ("di", "bo"): 1}


def test_a_follow_graph_is_used_alone_unless_it_misses_the_reposters(make_corpus):
    covered = make_corpus(posts=TALK, follows=[{"follower_id": "bo", "followee_id": "ed"}])
    assert not ties(covered).inferred
    assert edges(covered, ties(covered).as_of(0)) == edges(covered, follow_graph(covered)) == {("bo", "ed"): 1}
    beside = make_corpus(posts=TALK, follows=[{"follower_id": "ann", "followee_id": "ed"}])
    assert ties(beside).inferred
    assert {("ann", "ed"), ("cy", "bo")} <= edges(beside, ties(beside).followees).keys()


@pytest.mark.parametrize("seed", range(3))
def test_without_parents_two_meetings_make_a_tie(make_corpus, seed):
    rng, posts, met, expected = np.random.default_rng(seed), [], Counter(), {}
    for cascade in range(8):
        users = [f"u{user}" for user in rng.permutation(40)[: rng.integers(1, 25)]]
        for place, user in enumerate(users):
            posts.append(post(f"{cascade}-{place}", user, len(posts), root_id=f"{cascade}-0" if place else None))
            for other in {users[0], *users[max(place - 10, 0) : place]} - {user}:
                met[user, other] += 1
                if met[user, other] == 2:
                    expected[user, other] = posts[-1]["created_at"].timestamp()
    corpus = make_corpus(posts=posts)
    assert edges(corpus, ties(corpus).followees) == expected
