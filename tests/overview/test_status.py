import json

import networkx as nx
import polars as pl
import pytest

import ripplecast
from ripplecast.cli import main
from ripplecast.errors import InputError
from ripplecast.simulate import simulate


@pytest.fixture(scope="module")
def sim():
    return simulate(3000)


@pytest.fixture(scope="module")
def store(sim, tmp_path_factory):
    folder = tmp_path_factory.mktemp("overview")
    sim.write(folder / "tables")
    store = ripplecast.open(folder / "store")
    store.import_(folder / "tables")
    return store


@pytest.fixture
def command(capsys):
    def run(store, *words):
        assert not main([*words, "--store", store.storage.location])
        return capsys.readouterr().out

    return run


def test_status_counts_what_was_imported(sim, store, command):
    status = json.loads(command(store, "status", "--json"))
    assert [status[name] for name in ("posts", "users", "follows")] == [3000, sim.users.height, sim.follows.height]
    sizes = sim.posts.filter(kind="repost")["root_id"].unique_counts()
    cascades = status["cascades"]
    assert (cascades["count"], cascades["largest"], cascades["fragments"]) == (len(sizes), sizes.max(), 0)
    assert status["with_pictures"] == sim.original_truth["picture"].count()
    assert status["authors"] == sim.posts["author_id"].n_unique()
    assert [each["ready"] for each in status["questions"]] == [True] * 5
    assert "3,000" in command(store, "status")


def test_status_names_what_would_unlock_a_question_and_marks_stale_models(sim, tmp_path, command):
    store = ripplecast.open(tmp_path / "store")
    originals = sim.posts.filter(kind="original").select("post_id", "author_id", "created_at", "text")
    store.import_(originals[1:])
    store.train("hashtags", "naive")
    status = store.status()
    spread = next(each for each in status["questions"] if each["question"] == "spread")
    assert not spread["ready"]
    assert spread["needs"] in command(store, "status")
    assert [(model["question"], model["stale"]) for model in status["models"]] == [("hashtags", False)]
    store.import_(originals[:1])
    assert "the store has changed" in command(store, "status")


def test_status_of_no_store_says_what_to_do_and_makes_nothing(tmp_path, command):
    store = ripplecast.open(tmp_path / "store")
    assert "ripplecast import" in command(store, "status")
    assert json.loads(command(store, "status", "--json"))["posts"] == 0
    assert not (tmp_path / "store").exists()


def test_volume_counts_each_period(sim, store):
    days = sim.posts.group_by(pl.col("created_at").dt.truncate("1d")).len().sort("created_at")
    assert store.volume("1d").select("start", "posts").rows() == days.rows()
    assert store.volume()["posts"].sum() == 3000
    for every in ("0", "1s"):
        with pytest.raises(InputError, match="at least"):
            store.volume(every)


def test_leading_posts_and_hashtags(sim, store):
    posts = store.top_posts(5)
    assert posts["held"].to_list() == posts["reposts"].to_list() == sim.posts["reposts"].sort()[::-1][:5].to_list()
    uses = dict(sim.posts["hashtags"].drop_nulls().list.unique().explode().value_counts().rows())
    assert dict(store.top_hashtags(1000).select("hashtag", "posts").rows()) == uses
    assert store.top_hashtags(1)["posts"].item() == max(uses.values())


def test_hashtags_merge_across_letter_case(tmp_path):
    store = ripplecast.open(tmp_path)
    store.import_(pl.DataFrame({"post_id": list("abc"), "text": ["#Rain #Rain", "#rain", "#Rain #sun"]}))
    assert store.top_hashtags().select("hashtag", "posts").rows() == [("Rain", 3), ("sun", 1)]


def test_the_tree_command_prints_and_exports(store, command, tmp_path):
    post, reposts = store.top_posts(1).select("post_id", "reposts").row(0)
    tree = json.loads(command(store, "tree", post, "--json", "--output", str(tmp_path / "tree.graphml")))
    assert tree["held"] == reposts == nx.read_graphml(tmp_path / "tree.graphml").number_of_edges()
    assert tree["spreaders"][0]["name"] in command(store, "tree", post)
