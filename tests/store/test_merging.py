import json
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import ripplecast
from ripplecast.store import merging


def day(number):
    return datetime(2024, 1, number, tzinfo=UTC)


@pytest.fixture
def fresh(tmp_path):
    return ripplecast.open(tmp_path / "store")


def the_post(store, *columns):
    return store.table("posts").select(columns).row(0)


def versions(store):
    return {path.parts[-3:] for path in store.storage.folder.glob("*/_delta_log/*.json")}


def test_known_values_fill_nulls_and_the_fuller_text_wins(fresh):
    fresh.import_([{"post_id": "1", "text": "a long text #tag", "root_id": "0", "origin": "embedded"}])
    account = fresh.import_([{"post_id": "1", "text": "a long", "author_id": "u", "lang": "en"}])
    assert account.select("added", "merged", "rejected").row(0) == (0, 1, 0)
    found = the_post(fresh, "text", "hashtags", "author_id", "kind", "origin")
    assert found == ("a long text #tag", ["tag"], "u", "repost", "crawled")


def test_the_newest_counters_are_current_and_every_reading_is_kept(fresh):
    fresh.import_([{"post_id": "1", "likes": 30, "counted_at": day(3)}])
    fresh.import_([{"post_id": "1", "likes": 10, "views": 99, "counted_at": day(1)}])
    fresh.import_([{"post_id": "1", "text": "no counters", "counted_at": day(9)}])
    assert the_post(fresh, "likes", "views", "counted_at") == (30, 99, day(3))
    assert fresh.corpus.readings.select("counted_at", "likes").rows() == [(day(1), 10), (day(3), 30)]


def test_importing_an_old_file_again_does_not_turn_back_its_counters(fresh, tmp_path):
    for name, likes in (("first", 1), ("second", 2)):
        (tmp_path / f"{name}.csv").write_text(f"post_id,likes\n1,{likes}\n", encoding="utf-8")
        fresh.import_(tmp_path / f"{name}.csv")
    before = versions(fresh)
    fresh.import_(tmp_path / "first.csv")
    assert versions(fresh) == before
    assert the_post(fresh, "likes") == (2,)
    assert fresh.table("readings").height == 2
    assert fresh.corpus.readings.is_empty()


def test_another_author_under_the_same_id_is_rejected_and_kept(fresh):
    fresh.import_([{"post_id": "1", "author_id": "a", "likes": 1}])
    account = fresh.import_([{"post_id": "1", "author_id": "b", "likes": 7}, {"post_id": "2"}])
    assert account.select("added", "merged", "rejected").row(0) == (1, 0, 1)
    assert the_post(fresh, "author_id", "likes") == ("a", 1)
    assert fresh.table("readings")["likes"].to_list() == [1]
    kept = Path(account["notes"][0][-1].split(" in ", 1)[1]).read_text(encoding="utf-8")
    assert json.loads(json.loads(kept)["record"])["author_id"] == "b"


def test_the_newest_profile_wins_and_follows_are_a_set(fresh):
    fresh.import_([{"user_id": "u", "followers": 9, "observed_at": day(2)}])
    fresh.import_([{"user_id": "u", "followers": 1, "name": "甲", "observed_at": day(1)}])
    for _ in range(2):
        fresh.import_([{"follower_id": "u", "followee_id": "v"}] * 2)
    assert fresh.table("users").select("followers", "name").rows() == [(9, "甲")]
    assert fresh.table("follows").height == 1


def test_overlapping_imports_in_small_buckets_give_the_whole(fresh, simulation, monkeypatch):
    monkeypatch.setattr(merging, "BUCKET_ROWS", 700)
    posts = simulation.posts.head(3_000)
    fresh.import_(posts.head(2_000).drop("text"))
    account = fresh.import_(posts.tail(2_500), posts.head(600))
    assert account.select("added", "merged").rows() == [(1_000, 1_500), (0, 600)]
    assert_frame_equal(fresh.table("posts"), posts.sort("created_at", "post_id").with_columns(origin=pl.lit("crawled")))


def test_a_dry_run_gives_the_account_and_writes_nothing(fresh):
    account = fresh.import_([{"post_id": "1"}, {"post_id": "1"}], dry_run=True)
    assert account.select("added", "merged").row(0) == (1, 1)
    assert not fresh.storage.folder.exists()


def test_a_writer_that_loses_a_race_merges_again(fresh, monkeypatch):
    for turn in range(2):  # the first races to create the table, the second to add to it
        plan, rival = merging.plan, [{"post_id": f"p{turn}", "lang": "zh"}]

        def plan_then_lose(*arguments, plan=plan, rival=rival):
            merge = plan(*arguments)
            monkeypatch.setattr(merging, "plan", plan)
            ripplecast.open(fresh.storage.location).import_(rival)
            return merge

        monkeypatch.setattr(merging, "plan", plan_then_lose)
        fresh.import_([{"post_id": f"p{turn}", "text": "mine"}])
    assert fresh.table("posts").select("post_id", "lang", "text").rows() == [("p0", "zh", "mine"), ("p1", "zh", "mine")]


def test_an_open_store_sees_another_writers_import(fresh):
    fresh.import_([{"post_id": "1"}])
    earlier = fresh.corpus
    assert fresh.corpus is earlier
    ripplecast.open(fresh.storage.location).import_(pl.DataFrame({"post_id": ["2"]}))
    assert (len(earlier), len(fresh.corpus)) == (1, 2)


def test_a_newer_format_and_a_foreign_folder_are_refused(fresh, tmp_path):
    fresh.import_([{"post_id": "1"}])
    (fresh.storage.folder / "ripplecast.json").write_text('{"format": 2}', encoding="utf-8")
    with pytest.raises(ripplecast.InputError, match="Upgrade ripplecast"):
        ripplecast.open(fresh.storage.location).table("posts")
    (tmp_path / "project" / "models").mkdir(parents=True)
    with pytest.raises(ripplecast.InputError, match="is not a store"):
        ripplecast.open(tmp_path / "project").import_([{"post_id": "1"}])
