from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import ripplecast
from ripplecast.corpus.prefixes import post_prefix
from ripplecast.questions.influence.reasons import NOTES, REASONS


@pytest.fixture(scope="module")
def post(store):
    store.train("influence", most_examples=15_000, rounds=30)
    return store.corpus.posts("root_id").tail(150).to_series().drop_nulls().mode().sort()[0]


@pytest.fixture
def store_of(tmp_path):
    def make(**tables):
        (tmp_path / "tables").mkdir()
        for name, rows in tables.items():
            pl.DataFrame(rows).write_parquet(tmp_path / "tables" / f"{name}.parquet")
        opened = ripplecast.open(tmp_path / "own")
        opened.import_(tmp_path / "tables")
        return opened

    return make


def test_the_ranking_holds_exactly_the_exposed_users_and_agrees_with_a_batch(store, post):
    prefix, ranked = post_prefix(store.corpus, post), store.influence(post, top=10_000)
    members = prefix["users"][0]
    followers = store.corpus.follows.filter(pl.col("followee_id").is_in(members.implode()))["follower_id"]
    assert set(ranked["user_id"]) == set(followers) - set(members)
    assert ranked["probability"].is_sorted(descending=True) and set(ranked["reason_key"].drop_nulls()) <= set(REASONS)
    rows = ranked.select("user_id", id="rank", at=store.corpus.newest).join(prefix.drop("id"), how="cross")
    batch = store.batch("influence", rows)
    np.testing.assert_allclose(batch["probability"], ranked["probability"], rtol=1e-4)
    assert batch["active_neighbours"].equals(ranked["active_neighbours"])


def test_sway_is_the_fall_in_chance_with_a_stranger_in_the_neighbours_place(store, post, cli):
    user = store.influence(post, top=1)["user_id"].item()
    found = cli("influence", post, "--user", user, "--json", store=store).json
    first, prefix = found["neighbours"][0], post_prefix(store.corpus, post)
    without = prefix.with_columns(
        pl.col("users").list.eval(pl.element().replace(first["user_id"], "?")),
        user_id=pl.lit(user),
        at=store.corpus.newest,
    )
    assert first["sway"] > 0
    assert store.batch("influence", without)["probability"].item() == pytest.approx(
        found["probability"] - first["sway"], rel=1e-3
    )

    nodes = [node["user_id"] for node in found["nodes"]]
    assert nodes[0] == user and {n["user_id"] for n in found["nodes"] if n["active"]} == set(nodes) & set(
        prefix["users"][0]
    )
    among = store.corpus.follows.filter(pl.all_horizontal(pl.all().is_in(nodes)))
    assert {tuple(edge.values()) for edge in found["edges"]} == set(among.rows())
    assert "not proof of cause" in cli("influence", post, "--user", user, store=store).out


def test_a_batch_answers_odd_rows_with_notes(store, post):
    prefix, user = post_prefix(store.corpus, post).row(0, named=True), store.influence(post)["user_id"][0]
    users, times = prefix["users"], prefix["times"]
    rows = {
        "plain": (user, times[-1], users, times),
        "no time": (user, None, users, times),
        "a week on": (user, times[-1] + timedelta(days=7), users, times),
        "early": (user, times[0], users, times),
        "cut short": (user, times[0], users[:1], times[:1]),
        "undated": (user, times[-1], users, None),
        "member": (users[0], times[-1], users, times),
        "stranger": ("?", times[-1], users, times),
        "empty": (user, times[-1], [], []),
    }
    asked = pl.DataFrame(
        [(name, *row) for name, row in rows.items()], ["id", "user_id", "at", "users", "times"], orient="row"
    )
    found = store.batch("influence", asked)
    chance, notes = (dict(found.select("id", name).rows()) for name in ("probability", "note_key"))
    assert chance["plain"] == pytest.approx(chance["no time"]) and chance["early"] == pytest.approx(chance["cut short"])
    assert 0 < chance["a week on"] < chance["plain"] / 10 and 0 < chance["undated"] < chance["member"] == 1
    assert 0 < max(chance["stranger"], chance["empty"]) < chance["plain"]
    assert [notes[name] for name in ("plain", "member", "stranger", "empty")] == [
        None,
        "joined",
        "stranger",
        "unexposed",
    ]
    assert store.batch("influence", asked.clear()).is_empty()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["influence"], "Give either"),
        (["influence", "missing"], "no post"),
        (["influence", "POST", "--user", "nobody"], "no user"),
        (["influence", "POST", "--top", 0], "between 1 and"),
        (["influencers", "--hashtag", "unheard"], "No post has the hashtag"),
        (["influencers", "--seeds", 0], "between 1 and"),
    ],
)
def test_bad_input_gets_one_message(store, post, cli, arguments, message):
    outcome = cli(*(post if word == "POST" else word for word in arguments), store=store)
    assert outcome.status == 2 and message in outcome.err


def test_a_tiny_store_falls_back_and_says_that_ties_are_inferred(store_of, posts_of, cli):
    tiny = store_of(posts=posts_of([["a", "b", "c"], ["a", "b", "c"], ["a", "b"]]))
    (row,) = tiny.influence("2-0").to_dicts()
    assert (row["user_id"], row["model"], row["note"]) == ("c", "auto (naive)", NOTES["inferred_ties"])
    assert 0 < row["probability"] < 1
    assert tiny.influence("2-0", "a").probability == 1
    assert "knows nobody" in cli("influence", "0-0", store=tiny).out
    assert "DeepInf needs" in cli("train", "influence", "--model", "svm", store=tiny).err
    assert "exposures to test on" in cli("evaluate", "influence", store=tiny).err


def test_one_repost_is_enough_to_answer(store_of, posts_of):
    least = store_of(posts=posts_of([["a", "b"], ["c"]]))
    assert 0 < least.influence("1-0", "b").probability < 1
    assert least.influencers()["user_id"].to_list() == ["a"]


def test_counters_alone_rank_accounts_but_predict_no_joins(store_of, cli):
    counted = store_of(posts={"post_id": ["1", "2", "3"], "author_id": ["a", "b", "b"], "reposts": [5, 3, 4]})
    ranked = counted.influencers()
    assert ranked.select("user_id", "counted_reposts", "note_key").rows() == [
        ("b", 7, "counters_only"),
        ("a", 5, "counters_only"),
    ]
    for command in (["influence", "1"], ["influencers", "--seeds", 2]):
        assert "Import the repost lists" in cli(*command, store=counted).err


def test_a_hub_is_answered_from_a_shortlist(store_of, posts_of):
    fans = {"follower_id": [f"f{number}" for number in range(50_000)], "followee_id": ["hub"] * 50_000}
    ranked = store_of(posts=posts_of([["hub", "f49999"], ["hub", "f49999"], ["hub"]]), follows=fans).influence(
        "2-0", top=3
    )
    assert ranked.select("exposed", "note_key").row(0) == (50_000, "shortlist") and ranked["user_id"][0] == "f49999"


def test_evaluate_gives_every_metric_under_both_protocols_and_ablations(store):
    small = {"dimensions": 4, "most_examples": 1_000}
    result = store.backtest("influence", ["logistic"], ablate=True, protocol="published", **small)
    assert result.metrics == ["auc", "ap", "precision", "recall", "f1", "log_loss", "ece"]
    assert {"logistic: no vertex features", "logistic: ego size 10"} <= set(result.table["model"])
    assert result.table["auc"].n_unique() == result.table.height and "later than those" in result.description
    assert set(result.curves) == {"roc", "calibration"}
