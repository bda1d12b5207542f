import polars as pl
import pytest
from polars.testing import assert_frame_equal

import ripplecast

SECRETS = ("zzperson", "zzconfession", "zzname", "zzrejected")


def traces(folder):
    """The secrets that any file still holds, Parquet pages unpacked."""
    found = set()
    for path in (path for path in folder.rglob("*") if path.is_file()):
        content = path.read_bytes()
        if path.suffix == ".parquet":
            content += repr(pl.read_parquet(path).rows()).encode()
        found |= {secret for secret in SECRETS if secret.encode() in content}
    return found


def test_forget_leaves_no_trace_and_spares_the_others(simulation, tmp_path):
    store = ripplecast.open(tmp_path / "store")
    store.import_(simulation.posts.head(500), simulation.users)
    expected = store.table("posts")
    theirs = {"post_id": "mine", "author_id": "zzperson", "text": "zzconfession #tag", "likes": 1}
    store.import_([theirs], [{"user_id": "zzperson", "name": "zzname"}])
    store.import_([{**theirs, "likes": 2}, {**theirs, "post_id": expected["post_id"][0], "text": "zzrejected"}])
    store.import_([{"follower_id": "zzperson", "followee_id": "a"}, {"follower_id": "a", "followee_id": "b"}])
    store.train("hashtags", "naive")
    assert store.search("zzconfession", model="bm25").height == 1
    assert traces(tmp_path) == set(SECRETS)

    removed = store.forget("zzname")
    assert removed == {"readings": 2, "judgments": 0, "follows": 1, "users": 1, "posts": 1, "models": 2}
    assert not traces(tmp_path)
    assert not store.saved_models()
    assert store.search("zzconfession", model="bm25").is_empty()
    assert_frame_equal(store.table("posts"), expected)
    with pytest.raises(ripplecast.NotFound):
        store.forget("zzperson")


def test_compact_reclaims_old_versions_and_half_written_files(simulation, tmp_path):
    store = ripplecast.open(tmp_path)
    for likes in range(4):
        store.import_(simulation.posts.head(2_000).with_columns(likes=likes, counted_at=None))
    (tmp_path / "posts" / "part-0.parquet#1").write_bytes(b"half")
    expected = store.table("posts")
    sizes = store.compact()
    assert sizes["bytes_after"] < sizes["bytes_before"] / 2
    assert len(list((tmp_path / "posts").glob("*.parquet*"))) == 1
    assert_frame_equal(store.table("posts"), expected)
