import numpy as np
import polars as pl
import pytest
from PIL import Image
from polars.testing import assert_frame_equal

from ripplecast.errors import InputError
from ripplecast.simulate import simulate
from ripplecast.simulate.words import coined
from ripplecast.tables.schema import FOLLOWS, JUDGMENTS, POSTS, QUERIES, USERS

HOUR = pl.col("created_at").dt.convert_time_zone("Asia/Shanghai").dt.hour()


@pytest.fixture(scope="module")
def sim():
    return simulate(30_000, seed=1)


@pytest.fixture(scope="module")
def originals(sim):
    return sim.posts.join(sim.original_truth, on="post_id").with_columns(size=pl.col("reposts").log1p())


@pytest.fixture(scope="module")
def reposts(sim):
    parents = sim.posts.select(parent_id="post_id", source="author_id", parent_at="created_at", parent_root="root_id")
    return sim.posts.filter(kind="repost").join(parents, on="parent_id")


@pytest.mark.parametrize("size", [1, 2, 29, 30, 31, 500, 6001])
def test_any_size_gives_exactly_that_many_posts_in_the_plain_schemas(size):
    sim = simulate(size, seed=size)
    assert sim.posts.height == sim.posts["post_id"].n_unique() == size
    schemas = [table.schema for table in (sim.posts, sim.users, sim.follows, sim.queries, sim.judgments)]
    assert schemas == [POSTS, USERS, FOLLOWS, QUERIES, JUDGMENTS]
    assert sim.posts["created_at"].is_sorted()
    assert set(sim.posts["parent_id"].drop_nulls()) | set(sim.judgments["post_id"]) <= set(sim.posts["post_id"])
    assert set(sim.posts["author_id"]) <= set(sim.users["user_id"])


@pytest.mark.parametrize(("size", "seed"), [(0, 0), (10**12, 0), (10, -1)])
def test_impossible_requests_are_refused(size, seed):
    with pytest.raises(InputError):
        simulate(size, seed)


def test_the_seed_decides_everything():
    first, again, other = simulate(2000, 3), simulate(2000, 3), simulate(2000, 4)
    for name, table in vars(first).items():
        assert_frame_equal(table, getattr(again, name))
    assert not first.posts.equals(other.posts)


def test_a_small_corpus_has_enough_of_everything():
    sim = simulate(6000)
    originals = sim.posts.filter(kind="original")
    first_hour = sim.posts.filter(kind="repost").join(
        originals.select(root_id="post_id", at="created_at"), on="root_id"
    )
    first_hour = first_hour.filter(pl.col("created_at") <= pl.col("at") + pl.duration(hours=1))
    assert (originals["reposts"] > 0).sum() > 250
    assert (originals["reposts"] == 0).mean() > 0.5
    assert (first_hour["root_id"].unique_counts() >= 10).sum() > 70
    assert sim.queries.height >= 30
    assert 0.3 < (sim.posts["lang"] == "zh").mean() < 0.7


def test_counters_agree_with_the_rows(sim):
    for kind, counter in (("repost", "reposts"), ("reply", "replies")):
        held = sim.posts.filter(kind=kind)["root_id"].value_counts()
        claimed = sim.posts.filter(pl.col(counter) > 0, kind="original")
        assert dict(held.rows()) == dict(claimed.select("post_id", counter).rows())
    assert sim.users["followers"].sum() == sim.users["following"].sum() == sim.follows.n_unique()


def test_reposts_run_along_follows_after_their_parents(sim, reposts):
    assert (reposts["created_at"] > reposts["parent_at"]).all()
    assert (reposts["parent_root"].fill_null(reposts["parent_id"]) == reposts["root_id"]).all()
    assert reposts.n_unique(["root_id", "author_id"]) == reposts.height
    followed = reposts.join(sim.follows, left_on=["author_id", "source"], right_on=["follower_id", "followee_id"])
    assert 0.85 < followed.height / reposts.height < 1
    assert reposts["parent_root"].is_not_null().mean() > 0.2


def test_sizes_and_audiences_are_heavy_tailed(sim, originals):
    sizes = originals.filter(pl.col("reposts") > 0)["reposts"]
    assert sizes.max() > 15 * sizes.median()
    assert sim.users["followers"].max() > 30 * sim.users["followers"].median()


def test_follows_stay_in_communities(sim):
    community = dict(sim.user_truth.select("user_id", "community").rows())
    assert np.mean([community[a] == community[b] for a, b in sim.follows.rows()]) > 0.65


def test_reposters_care_more_for_the_topic_than_other_followers_do(sim, reposts):
    interests = sim.user_truth.unpivot(sim.original_truth["topic"].unique().to_list(), index="user_id")
    reposts = reposts.join(sim.original_truth, left_on="root_id", right_on="post_id")
    others = reposts.sample(500, seed=0).join(sim.follows, left_on="source", right_on="followee_id")

    def interest(rows, user):
        return rows.join(interests, left_on=[user, "topic"], right_on=["user_id", "variable"])["value"].mean()

    assert interest(reposts, "author_id") > 1.5 * interest(others, "follower_id")


def test_author_topic_picture_and_hour_each_move_size(sim, originals):
    originals = originals.join(sim.user_truth.select(author_id="user_id", pull="pull"), on="author_id")
    contrasts = [
        (pl.col("pull") > 5, pl.col("pull") < 1),
        (pl.col("topic") == "weather", pl.col("topic") == "money"),
        (pl.col("picture").is_not_null(), pl.col("picture").is_null()),
        (HOUR.is_between(19, 22), HOUR.is_between(1, 6)),
    ]
    for more, less in contrasts:
        assert originals.filter(more)["size"].mean() > 1.3 * originals.filter(less)["size"].mean()


def test_nights_are_quiet(sim):
    assert sim.posts.filter(HOUR == 20).height > 4 * sim.posts.filter(HOUR == 4).height


def test_hashtags_keep_to_their_topic_and_bursts_fade(sim, originals):
    uses = originals.drop_nulls("hashtags").explode("hashtags")
    uses = uses.join(sim.hashtag_truth, left_on="hashtags", right_on="hashtag")
    assert uses.select(pl.col("text").str.contains("#" + pl.col("hashtags"), literal=True).all()).item()
    assert (uses["topic"] == uses["topic_right"]).all()
    days = (uses["created_at"] - uses["bursts_at"]).dt.total_hours().drop_nulls() / 24
    assert days.is_between(0, 5).mean() > 0.9


def test_matching_words_is_not_enough_for_relevance(sim):
    judged = sim.judgments.join(sim.queries, on="id").join(sim.posts, on="post_id", suffix="_post")
    judged = judged.join(sim.users.select(author_id="user_id", followers="followers"), on="author_id")
    assert (judged["created_at"] <= judged["at"]).all()
    matches = [all(word in text for word in query.split()) for query, text in judged.select("text", "text_post").rows()]
    assert judged.filter(pl.Series(matches))["grade"].gt(0).mean() < 0.4
    assert not any(pl.Series(matches).filter(judged["grade"] == 1))
    assert judged.filter(grade=2)["followers"].median() > 5 * judged.filter(grade=0)["followers"].median()


@pytest.mark.parametrize("language", [0, 1])
def test_coined_words_seldom_repeat(language):
    numbers = np.arange(150_000)
    assert coined(numbers, np.full_like(numbers, language)).n_unique() > 0.99 * len(numbers)


def test_written_tables_name_pictures_beside_them(tmp_path):
    sim = simulate(500, pictures=tmp_path / "pool")
    sim.write(tmp_path / "out")
    posts = pl.read_parquet(tmp_path / "out" / "posts.parquet")
    assert_frame_equal(posts.drop("images"), sim.posts.drop("images"))
    relative, absolute = (table["images"].drop_nulls().list.first() for table in (posts, sim.posts))
    assert len(relative) > 10
    assert relative.str.starts_with("pictures/").all()
    for beside, pooled in zip(relative, absolute, strict=True):
        with Image.open(tmp_path / "out" / beside) as first, Image.open(pooled) as second:
            assert first.tobytes() == second.tobytes()
