"""What a release saved, every later one opens whole. Never rewrite a fixture: add a version and a migration."""

import json
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import ripplecast
from ripplecast.store.storage import FORMAT_VERSION, MARKER
from tests.store.fixture import FIXTURES, TASKS, scores


@pytest.fixture(scope="module", params=range(1, FORMAT_VERSION + 1))
def folder(request, tmp_path_factory):
    unpacked = tmp_path_factory.mktemp("format")
    shutil.unpack_archive(FIXTURES / f"format-{request.param}.tar.xz", unpacked, filter="data")
    return unpacked


def test_every_table_is_whole(folder):
    store = ripplecast.open(folder / "store")
    for file in (folder / "tables").iterdir():
        expected = pl.read_parquet(file)
        assert expected.height
        assert_frame_equal(store.table(file.stem).select(expected.columns), expected)


@pytest.mark.parametrize("task", TASKS)
def test_saved_models_answer_as_they_did(folder, task):
    store, (question, options) = ripplecast.open(folder / "store"), TASKS[task]
    cards = store.saved_models()
    assert len(cards) == sum(len([*(folder / name).iterdir()]) for name in TASKS)
    for file in (folder / task).iterdir():
        found = store.batch(question, folder / f"{task}.parquet", file.stem, top=3, **options)
        assert_frame_equal(scores(found), scores(pl.read_parquet(file)), rel_tol=0.01, abs_tol=0.01)
    assert store.saved_models() == cards


def test_it_takes_more_posts_and_a_newer_format_is_refused(folder, tmp_path):
    store = ripplecast.open(shutil.copytree(folder / "store", tmp_path / "copy"))
    store.import_([{"post_id": "new", "text": "rain"}])
    assert store.status()["posts"] == pl.read_parquet(folder / "tables/posts.parquet").height + 1
    store.storage.write(MARKER, json.dumps({"format": FORMAT_VERSION + 1}).encode())
    with pytest.raises(ripplecast.InputError, match="Upgrade ripplecast"):
        ripplecast.open(tmp_path / "copy").status()
