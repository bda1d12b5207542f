import shutil
import threading
import time
from pathlib import Path

import obstore.store
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import ripplecast
from ripplecast.images.looks import looks
from ripplecast.store import merging
from ripplecast.testing import simulated
from tests.scale.servers import HOST, dask_cluster, free_ports, s3_server

pytest.importorskip("distributed")
TABLES = ("posts", "users", "follows", "readings")


@pytest.fixture(scope="module")
def files(simulation, tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for number, start in enumerate(range(0, simulation.posts.height, 1_000)):
        simulation.posts.slice(start, 1_200).write_parquet(folder / f"posts{number}.parquet")
    for name in ("users", "follows"):
        getattr(simulation, name).write_parquet(folder / f"{name}.parquet")
    return folder


@pytest.fixture(scope="module")
def local(files, tmp_path_factory):
    store = ripplecast.open(tmp_path_factory.mktemp("local"))
    store.import_(files)
    return store


@pytest.fixture(scope="module")
def s3(program, tmp_path_factory):
    weed = program("weed")
    with s3_server(weed, tmp_path_factory.mktemp("s3")) as environment, pytest.MonkeyPatch.context() as patch:
        for name, value in {**environment, "XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache"))}.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="module")
def bucket(s3, files):
    crawl = obstore.store.from_url("s3://stores/crawl")
    for file in files.iterdir():
        crawl.put(file.name, file)
    crawl.put("notes.txt", b"unrelated")


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("dask"), 2) as cluster:
        yield cluster


def assert_same_tables(store, expected):
    for name in TABLES:
        assert_frame_equal(store.table(name), expected.table(name))


def test_import_on_a_cluster_equals_the_local_one(dask, files, local, cli, tmp_path):
    account = cli("import", files, "--cluster", dask.address, "--json").json
    assert sum(row["merged"] for row in account) == 1_000
    assert_same_tables(ripplecast.open(tmp_path / "store"), local)


@pytest.mark.parametrize("question", ["popularity", "spread", "influence", "search", "hashtags"])
def test_training_and_batches_on_a_cluster_equal_the_local_ones(dask, store, question, tmp_path):
    from ripplecast.learning.catalogue import find_question
    from ripplecast.learning.splits import Plan

    store = ripplecast.open(shutil.copytree(store.storage.location, tmp_path / "copy"))
    options = {"observe": "1h", "horizon": "24h"} if question == "popularity" else {}
    asker = find_question(question)
    rows = next(iter(asker.folds(*asker.setup(store.corpus, options)[:2], Plan()))).asked.head(12)
    store.train(question, **options)
    expected = store.batch(question, rows, **options)
    with ripplecast.cluster(dask.address):
        store.train(question, **options)
        assert_frame_equal(store.batch(question, rows, **options), expected, rel_tol=1e-3)


def test_backtests_and_pictures_on_a_cluster_equal_the_local_ones(dask, local, tmp_path):
    scores, pictures = pl.exclude("^.*cpu_s$"), simulated()[1].posts("images").to_series().drop_nulls()
    expected = local.evaluate("spread").select(scores)
    with ripplecast.cluster(dask.address):
        assert_frame_equal(local.evaluate("spread").select(scores), expected, rel_tol=1e-3)
        colours = looks(pictures, tmp_path / "there").colours
    assert (colours == looks(pictures, tmp_path / "here").colours).all()


def test_a_worker_killed_in_mid_import_loses_nothing(dask, files, local, tmp_path, monkeypatch):
    monkeypatch.setattr(merging, "BUCKET_ROWS", 300)
    store = ripplecast.open(tmp_path / "store")

    def kill_once_work_has_begun():
        while len(list(Path(store.storage.location).glob("staging/*/*.parquet"))) < 20 and not done.is_set():
            time.sleep(0.002)
        if not done.is_set():
            dask.workers[0].kill()

    done, killer = threading.Event(), threading.Thread(target=kill_once_work_has_begun)
    killer.start()
    try:
        with ripplecast.cluster(dask.address):
            store.import_(files)
    finally:
        done.set()
    assert dask.workers[0].poll() is not None
    assert_same_tables(store, local)


def test_a_missing_scheduler_is_named(cli, monkeypatch):
    monkeypatch.setattr(ripplecast.parallel, "CONNECT_SECONDS", 0.2)
    outcome = cli("status", "--cluster", f"tcp://{HOST}:{free_ports(1)[0]}")
    assert outcome.status == 2
    assert "No Dask scheduler answers" in outcome.err


def test_a_store_on_s3_keeps_tables_and_models_and_caches_locally(s3, files, local):
    store = ripplecast.open("s3://stores/one")
    store.import_(files / "posts0.parquet")
    store.import_(files)
    assert_same_tables(store, local)
    store.train("spread", "naive")
    again = ripplecast.open("s3://stores/one")
    assert [card.name for card in again.saved_models()] == ["naive"]
    post = local.top_posts(1)["post_id"][0]
    assert_frame_equal(again.spread(post, model="naive"), local.spread(post, model="naive"))
    query = simulated()[0].queries["text"][0]
    assert_frame_equal(again.search(query, model="bm25"), local.search(query, model="bm25"))
    assert any(again.storage.cache.iterdir()) and not again.storage.paths("cache")

    author = local.table("posts")["author_id"][0]
    assert again.forget(author)["posts"] == local.table("posts").filter(author_id=author).height
    assert store.table("posts").filter(author_id=author).is_empty()


def test_the_engineers_walk_through_reads_from_s3_and_writes_to_it(bucket, local, walk, tmp_path):
    local.top_posts(5).select("post_id").write_parquet(tmp_path / "posts.parquet")
    with dask_cluster(tmp_path, 1) as cluster:
        outcomes = walk("cluster", {"tcp://127.0.0.1:8786": cluster.address, "s3://lake/": "s3://stores/"})
    store = ripplecast.open("s3://stores/store")
    assert "not Parquet, CSV or JSON Lines: 1" in outcomes[0].out
    assert_same_tables(store, local)
    assert not store.storage.paths("staging")
    expected = store.batch("popularity", tmp_path / "posts.parquet", observe="1h")
    assert_frame_equal(pl.read_parquet(tmp_path / "forecasts.parquet"), expected)


def test_one_file_on_s3_imports_and_a_wrong_url_is_named(bucket, cli):
    assert cli("import", "s3://stores/crawl/posts0.parquet", "--json").json[0]["added"] == 1_200
    for url, message in (("s3://stores/absent", "There is nothing at"), ("ftp://host/file", "Download it")):
        outcome = cli("import", url)
        assert (outcome.status, message in outcome.err) == (2, True)
