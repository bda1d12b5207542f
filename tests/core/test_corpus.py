from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ripplecast.corpus.cascades import cascades, joins
from ripplecast.errors import NotFound
from ripplecast.ids import UNKNOWN, Ids

START = datetime(2024, 1, 1, tzinfo=UTC)


def at(hours):
    return START + timedelta(hours=hours)


def post(post_id, hours, author="a", **more):
    return {"post_id": post_id, "author_id": author, "created_at": None if hours is None else at(hours), **more}


def members(corpus):
    found = cascades(corpus)
    ids = corpus.post_ids[found.post].to_list()
    return {name: ids[found.indptr[c] : found.indptr[c + 1]] for c, name in enumerate(found.ids.values)}


@given(
    st.lists(st.text(max_size=3), unique=True), st.lists(st.none() | st.text(max_size=3)), st.sampled_from([1, 2_500])
)
def test_ids_agree_with_a_dict(values, keys, repeats):
    number = {value: place for place, value in enumerate(values)}
    ids = Ids(pl.Series(values, dtype=pl.String))
    found = ids.index(pl.Series(keys * repeats, dtype=pl.String))
    assert found.tolist() == [number.get(key, UNKNOWN) for key in keys] * repeats
    assert ids[found].to_list() == [key if key in number else None for key in keys] * repeats


def test_cascades_hold_reposts_only_and_survive_odd_links(make_corpus):
    corpus = make_corpus(
        posts=[
            post("o", 1),
            post("early", 0, root_id="o"),
            post("child", 3, parent_id="early"),
            post("reply", 2, kind="reply", parent_id="o", root_id="o"),
            post("orphan", 2, root_id="gone"),
            post("quote", 4, kind="quote", parent_id="o"),
            post("of-quote", 5, root_id="quote"),
            post("rootless", 6, kind="repost"),
            post("x", 7, root_id="o", parent_id="y"),
            post("y", 7, root_id="o", parent_id="x"),
            post("alone", 8),
        ]
    )
    assert members(corpus) == {
        "gone": [None, "orphan"],
        "o": ["o", "early", "child", "x", "y"],
        "quote": ["quote", "of-quote"],
        "alone": ["alone"],
    }
    assert cascades(corpus).depth.tolist() == [0, 1, 0, 1, 2, 1, 1, 0, 1, 0]


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 4)), min_size=1, max_size=30))
def test_trees_match_a_walk_up_the_parents(make_corpus, draws):
    rows, root, depth = [], {}, {}
    for number, (parent, author) in enumerate(draws):
        name, above = f"p{number:02}", f"p{parent:02}" if parent < number else None
        root[name], depth[name] = (root[above], depth[above] + 1) if above else (name, 0)
        rows.append(post(name, number, f"u{author}", parent_id=above))
    corpus = make_corpus(posts=rows[::-1])
    assert members(corpus) == {top: [name for name in root if root[name] == top] for top in set(root.values())}
    found, first = cascades(corpus), joins(corpus)
    assert dict(zip(corpus.post_ids[found.post], found.depth, strict=True)) == depth
    assert len(first.user) == len({(root[row["post_id"]], row["author_id"]) for row in rows})


def test_as_of_hides_later_posts_readings_and_profiles(make_corpus):
    corpus = make_corpus(
        posts=[
            post("undated", None, likes=1),
            post("settled", 0, likes=2),
            post("read-twice", 1, likes=90, counted_at=at(100)),
            post("read-late", 2, likes=5, counted_at=at(100)),
            post("estimated", 3, likes=6, counted_at=at(100), counted_at_estimated=True),
            post("young", 47, likes=3),
            post("future", 49, "newcomer", likes=4),
        ],
        readings=[{"post_id": "read-twice", "counted_at": at(h), "likes": n} for h, n in ((10, 9), (100, 90))],
        users=[
            {"user_id": "a", "followers": 5, "observed_at": at(100)},
            {"user_id": "b", "followers": 6},
            {"user_id": "c", "created_at": at(60)},
        ],
    )
    past = corpus.as_of(at(48))
    assert dict(past.posts("post_id", "likes").rows()) == {
        "undated": 1,
        "settled": 2,
        "read-twice": 9,
        "read-late": None,
        "estimated": 6,
        "young": None,
    }
    assert past.posts("counted_at").to_series().max() <= at(48)
    assert past.readings["likes"].to_list() == [9]
    assert past.users.select("user_id", "followers").rows() == [("a", None), ("b", 6)]
    assert past.people.values.to_list() == ["a", "b"]
    assert len(corpus.as_of(at(49))) == 7


def test_where_keeps_whole_cascades(make_corpus):
    corpus = make_corpus(posts=[post("a", 0), post("b", 1), post("a1", 2, root_id="a"), post("b1", 3, root_id="b")])
    assert members(corpus.where(cascades(corpus).posts_in(np.array([False, True])))) == {"b": ["b", "b1"]}


def test_users_are_found_by_id_or_by_a_unique_name(make_corpus):
    users = [{"user_id": "1", "name": "甲"}, {"user_id": "2", "name": "twin"}, {"user_id": "3", "name": "twin"}]
    corpus = make_corpus(posts=[post("p", 0, "9")], users=users)
    assert [corpus.find_user(name) for name in ("9", "@甲")] == ["9", "1"]
    assert corpus.profiles(pl.Series(["9", "1"]))["name"].to_list() == [None, "甲"]
    for name, message in (("twin", "2, 3"), ("nobody", "no user")):
        with pytest.raises(NotFound, match=message):
            corpus.find_user(name)


def test_posts_are_found_by_id_bid_or_link(make_corpus):
    corpus = make_corpus(posts=[post("1", 0), post("4455713642812676", 1)])
    names = (" 4455713642812676", "InnmIbNHK", "https://weibo.com/123/InnmIbNHK?refer=1", "https://x.com/a/status/1")
    assert [corpus.find_post(name) for name in names] == [1, 1, 1, 0]
    with pytest.raises(NotFound, match="no post"):
        corpus.find_post("InnmIbNHL")
