import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import ripplecast
from ripplecast.questions.search import index
from ripplecast.questions.search.index import FOLDER, open_index

KILLED = """
import os, sys, ripplecast
from ripplecast.questions.search import index, wording
steps = {"adding": (index, "_add"), "writing": (wording.Wording, "write"), "committed": (index, "_updated")}
owner, name = steps[sys.argv[2]]
real = getattr(owner, name)
setattr(owner, name, lambda *arguments: (real(*arguments), os._exit(9)))
index.open_index(ripplecast.open(sys.argv[1]).corpus)
"""


def posts(numbers, word="river"):
    return pl.DataFrame([{"post_id": f"{n:03}", "text": f"{word} report {'x' * (n % 7)} 第{n}号"} for n in numbers])


def ranked(store, query="river flood report"):
    return store.search(query, 500, fold=False).select("post_id", "score")


@pytest.fixture
def indexed(tmp_path):
    store = ripplecast.open(tmp_path / "store")
    store.import_(posts(range(0, 100, 2)))
    open_index(store.corpus)
    return store


@pytest.fixture
def cut(monkeypatch):
    """The ids of the posts that are cut into words from now on."""
    seen, real = [], index.cut_posts
    monkeypatch.setattr(index, "cut_posts", lambda rows: seen.extend(rows["post_id"]) or real(rows))
    return seen


def test_only_new_and_changed_posts_are_indexed_and_the_result_equals_a_rebuild(indexed, cut, tmp_path):
    indexed.import_(posts([1, 4, 51], "flooded valley"))
    indexed.storage.table("posts").delta.delete("post_id = '010'")
    updated = ranked(indexed)
    assert sorted(cut) == ["001", "004", "051"]
    assert "010" not in updated["post_id"] and "004" not in ranked(indexed, "river")["post_id"]

    fresh = ripplecast.open(tmp_path / "fresh")
    fresh.import_(indexed.corpus.posts("post_id", "text"))
    assert_frame_equal(updated, ranked(fresh))
    ours, theirs = (open_index(store.corpus).wording for store in (indexed, fresh))
    assert ours.tokens.vocabulary.equals(theirs.tokens.vocabulary) and np.array_equal(ours.in_text, theirs.in_text)


def test_another_opening_reuses_the_index(indexed, cut):
    assert ranked(ripplecast.open(indexed.storage.location)).height == 50
    assert cut == []


def test_a_reader_keeps_its_state_while_others_move_on(indexed):
    before = indexed.corpus
    indexed.import_(posts([1, 3]))
    with ThreadPoolExecutor(3) as threads:
        answers = list(threads.map(lambda _: ranked(ripplecast.open(indexed.storage.location)), range(3)))
    assert [answer.height for answer in answers] == [52] * 3
    assert len(open_index(before).search(index.marked("lang:zh"), 500)) == 50
    assert len(list((before.cache / FOLDER).glob("words-*"))) == 1


@pytest.mark.parametrize("moment", ["adding", "writing", "committed"])
def test_a_kill_loses_nothing_and_needs_no_rebuild(indexed, cut, moment):
    indexed.import_(posts([1, 3]))
    assert subprocess.run([sys.executable, "-c", KILLED, indexed.storage.location, moment]).returncode == 9
    assert ranked(indexed).height == 52
    assert len(cut) == (0 if moment == "committed" else 2)


@pytest.mark.parametrize("damaged", ["inverted/meta.json", "inverted/*.idx", "words-*/ids.npy", "words-*/*.parquet"])
def test_a_damaged_index_is_rebuilt(indexed, damaged):
    expected = ranked(indexed)
    for path in (indexed.corpus.cache / FOLDER).glob(damaged):
        path.unlink()
        path.write_bytes(b"cut off")
    assert_frame_equal(ranked(ripplecast.open(indexed.storage.location)), expected)
