import os
import signal
import subprocess
import sys
import time

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import ripplecast
from ripplecast.store.storage import Storage
from tests.scale.killing import JOBS, soak

posix_only = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals, limits or permissions")


@pytest.fixture
def held(simulation, tmp_path):
    store = ripplecast.open(tmp_path / "store")
    store.import_(simulation.posts.head(2_000))
    return store


@pytest.fixture
def delivery(simulation, tmp_path):
    simulation.posts.write_parquet(tmp_path / "posts.parquet")
    return tmp_path / "posts.parquet"


def start(store, *arguments, prefix=(), **options):
    command = [*prefix, sys.executable, "-m", "ripplecast", *map(str, arguments), "--store", store.storage.location]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", **options)


def finish(process):
    message = process.communicate()[1]
    assert "Traceback" not in message
    return process.returncode, message


def test_killing_import_indexing_and_training_loses_nothing(tmp_path):
    assert soak(tmp_path, 6) == dict.fromkeys(JOBS, 2)


def test_imports_at_once_all_land_and_a_reader_sees_only_whole_ones(simulation, tmp_path):
    store, posts = ripplecast.open(tmp_path / "store"), simulation.posts.with_columns(origin=pl.lit("crawled"))
    halves = {"early": posts.head(4_000).drop("lang"), "late": posts.tail(4_000), "middle": posts.head(4_000)}
    for name, half in halves.items():
        half.write_parquet(tmp_path / f"{name}.parquet")
    imports, sizes = [start(store, "import", tmp_path / f"{name}.parquet") for name in halves], set()
    while any(process.poll() is None for process in imports):
        if store.storage.exists():
            sizes.add(len(store.corpus))
        time.sleep(0.01)
    assert [finish(process)[0] for process in imports] == [0, 0, 0]
    assert sizes and sizes <= {0, 4_000, 6_000}
    assert_frame_equal(store.table("posts"), posts.sort("created_at", "post_id"))


@posix_only
@pytest.mark.parametrize("room", [0, 2_000, 150_000])
def test_a_full_disk_gives_a_message_and_damages_nothing(held, delivery, room):
    import resource

    def fill_up():  # a write past the limit fails as one on a full disk does
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    status, message = finish(start(held, "import", delivery, preexec_fn=fill_up))
    assert (status, "free space" in message) == (2, True), message
    assert len(held.corpus) == 2_000
    held.import_(delivery)
    assert len(held.corpus) == 6_000


@posix_only
def test_a_read_only_store_answers_and_refuses_writes(held, delivery, tmp_path):
    paths = [held.storage.folder, *held.storage.folder.rglob("*")]
    for path in paths:
        path.chmod(path.stat().st_mode & ~0o222)
    no_override = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []  # root ignores permissions
    options = {"prefix": no_override, "env": {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")}}
    try:
        status, message = finish(start(held, "import", delivery, **options))
        assert (status, "permissions" in message) == (2, True), message
        status, message = finish(start(held, "search", "rain", "--model", "bm25", **options))
        assert (status, "was not saved" in message) == (0, True), message
    finally:
        for path in paths:
            path.chmod(path.stat().st_mode | 0o200)
    assert sorted(paths[1:]) == sorted(held.storage.folder.rglob("*"))


@posix_only
def test_ctrl_c_ends_with_a_message_and_the_next_run_finishes(held, delivery):
    process = start(held, "import", *[delivery] * 20, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while not any(held.storage.folder.glob("staging/*/*")):
        assert process.poll() is None
        time.sleep(0.002)
    process.send_signal(signal.SIGINT)
    status, message = finish(process)
    assert (status, "Interrupted" in message) == (130, True), message
    held.import_(delivery)
    assert len(held.corpus) == 6_000


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:-1] + bytes([data[-1] ^ 1]), lambda data: data[::-1]],
    ids=["empty", "cut", "one bit", "noise"],
)
def test_a_damaged_model_is_named_and_training_replaces_it(held, cli, damage):
    held.train("spread", "naive")
    storage, post = Storage(held.storage.location), held.top_posts(1)["post_id"][0]
    (path,) = storage.paths("models")
    storage.write(path, damage(storage.read(path)))
    outcome = cli("spread", post, "--model", "naive")
    assert outcome.status == 2
    assert "damaged" in outcome.err and "ripplecast train spread --model naive" in outcome.err
    assert [cli(*command).status for command in (["status"], ["train", "spread", "--model", "naive"])] == [0, 0]
    assert cli("spread", post, "--model", "naive").status == 0
