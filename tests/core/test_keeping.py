import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import ripplecast
from ripplecast.corpus import cascades, keeping


def answers(location, post):
    store = ripplecast.open(location)
    counts = pl.DataFrame([store.status()["cascades"]])
    return counts, store.spread(post), store.influence(post), store.influencers(), store.tree(post).nodes


def assert_same(found, expected):
    for pair in zip(found, expected, strict=True):
        assert_frame_equal(*pair)


def test_kept_arrays_change_no_answer_and_never_outlive_their_data(simulation, tmp_path, monkeypatch):
    store = ripplecast.open(tmp_path / "store")
    store.import_(simulation.posts.head(1_500), simulation.users)
    post, folder = store.top_posts(1)["post_id"][0], store.storage.cache / keeping.FOLDER
    expected = answers(store.storage.location, post)
    assert not folder.exists()

    monkeypatch.setattr(keeping, "LEAST_POSTS", 0)
    assert_same(answers(store.storage.location, post), expected)
    with monkeypatch.context() as patch:
        patch.setattr(cascades, "_links", lambda *_: pytest.fail("worked out again"))
        assert_same(answers(store.storage.location, post), expected)
    for file in folder.glob("*/*"):
        content = file.read_bytes()
        file.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    assert_same(answers(store.storage.location, post), expected)

    for more in (simulation.follows, simulation.posts.head(2_000)):
        store.import_(more)
        found = answers(store.storage.location, post)
        assert not found[3].equals(expected[3]) and len(list(folder.iterdir())) == 1
        fresh = shutil.copytree(store.storage.location, tmp_path / f"{more.height}", ignore=lambda *_: ["cache"])
        assert_same(found, expected := answers(fresh, post))
