from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

from ripplecast.corpus import prefixes
from ripplecast.corpus.cascades import cascades, joins
from ripplecast.corpus.prefixes import PREFIX_COLUMNS, Prefixes, check_prefixes, post_prefix, prefix_rows
from ripplecast.errors import InputError
from ripplecast.ids import Ids
from ripplecast.testing import simulated

PEOPLE = Ids(pl.Series(["a", "b", "c"]))


def rows_of(*rows):
    def times(values):
        return values and [None if value is None else datetime.fromtimestamp(value, UTC) for value in values]

    return pl.DataFrame([(users, times(at), None) for users, at in rows], PREFIX_COLUMNS, orient="row")


@pytest.mark.parametrize("at_once", [2, 1000])
def test_missing_and_falling_times_are_mended_within_their_row(at_once, monkeypatch):
    monkeypatch.setattr(prefixes, "_AT_ONCE", at_once)
    rows = rows_of(
        (["b", "stranger", None], [50, None, 70]),
        (None, None),
        (["c", "a"], None),
        ([], []),
        (["a", "b", "c"], [None, 9, 5]),
    )
    found = Prefixes.of(rows, PEOPLE, now=100)
    assert found.indptr.tolist() == [0, 3, 3, 5, 5, 8]
    assert found.user.tolist() == [1, -1, -1, 2, 0, 0, 1, 2]
    assert found.time.tolist() == [50, 50, 70, 100, 100, 9, 9, 9]
    assert found.dated.tolist() == [True, False, False, False, True]


def test_an_empty_batch_has_no_rows():
    assert len(Prefixes.of(rows_of(), PEOPLE, now=0)) == 0


def test_lists_of_unequal_length_are_refused():
    with pytest.raises(InputError, match="Row 2 has 2 `users` and 1 `times`"):
        check_prefixes(rows_of((["a"], None), (["a", "b"], [1])))


def test_stored_cascades_come_back_as_rows():
    made, corpus = simulated()
    joined = joins(corpus)
    big = int(np.argmax(np.diff(joined.indptr)))
    root = cascades(corpus).ids.values[big]
    posts = made.posts.filter(
        (pl.col("post_id") == root) | ((pl.col("root_id") == root) & (pl.col("kind") == "repost"))
    )
    users = posts["author_id"].unique(maintain_order=True).to_list()

    rows = prefix_rows(corpus, np.array([big, 0, big]), np.array([3, 1, 5]))
    assert rows["users"].list.len().to_list() == [3, 1, 5]
    assert rows["users"][2].to_list() == users[:5]
    whole = post_prefix(corpus, posts["post_id"][-1])
    assert whole["id"].item() == root
    assert whole["users"].item().to_list() == users
    assert whole.drop("id").equals(prefix_rows(corpus, np.array([big])))
