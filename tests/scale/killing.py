"""Kill commands at random moments, and check what they leave. For the soak run: python -m tests.scale.killing 200"""

import logging
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from polars.testing import assert_frame_equal

import ripplecast
from ripplecast.simulate import simulate

TABLES = ("posts", "users", "follows", "readings")
JOBS = ("import", "index", "train")


class Trial:
    """A store with acknowledged posts, an index and a model, and a second delivery that overlaps the first."""

    def __init__(self, folder, posts=6_000):
        self.folder, made = folder, simulate(posts, seed=3)
        made.write(folder / "delivery")
        self.query, self.post = made.queries["text"][0], made.posts.sort("reposts", nulls_last=False)["post_id"][-1]
        self.first = ripplecast.open(folder / "first")
        self.first.import_(made.posts.head(posts // 2).drop("lang"))
        self.first.search(self.query, model="bm25")
        self.first.train("spread", "naive")
        self.second = self.copy(self.first, "second")
        self.second.import_(folder / "delivery")
        self.commands = {
            "import": (self.first, ["import", folder / "delivery"]),
            "index": (self.second, ["search", self.query, "--model", "bm25"]),
            "train": (self.second, ["train", "spread", "--model", "naive"]),
        }
        self.finished, self.seconds = {}, {}
        for job, (start, arguments) in self.commands.items():
            self.finished[job], began = self.copy(start, f"finished-{job}"), time.perf_counter()
            assert self.start(self.finished[job], arguments).wait() == 0
            self.seconds[job] = time.perf_counter() - began

    def copy(self, store, name):
        shutil.rmtree(self.folder / name, ignore_errors=True)
        return ripplecast.open(shutil.copytree(store.storage.location, self.folder / name))

    def start(self, store, arguments):
        command = [sys.executable, "-m", "ripplecast", *map(str, arguments), "--store", store.storage.location]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def kill_and_check(self, job, share):
        """Returns whether the command was still running after this share of its usual time."""
        start, arguments = self.commands[job]
        store, expected = self.copy(start, "killed"), self.finished[job]
        process = self.start(store, arguments)
        time.sleep(share * self.seconds[job])
        process.kill()
        was_running = process.wait() != 0

        for name in TABLES:
            assert any(store.table(name).equals(whole.table(name)) for whole in (start, expected)), name
        assert store.fitted("spread", "naive").card.examples

        if job == "import":
            store.import_(*arguments[1:])
        if job == "train":
            store.train("spread", "naive")
            assert_frame_equal(store.spread(self.post, model="naive"), expected.spread(self.post, model="naive"))
        for name in TABLES:
            assert_frame_equal(store.table(name), expected.table(name))
        found = [where.search(self.query, model="bm25").select("post_id", "score") for where in (store, expected)]
        assert_frame_equal(*found)
        return was_running


def soak(folder, kills, seed=0):
    """Goes on until `kills` commands were killed while running. Start-up, the first third, is spared."""
    trial, rng, killed = Trial(folder), random.Random(seed), Counter()
    while killed.total() < kills:
        job = JOBS[killed.total() % len(JOBS)]
        if trial.kill_and_check(job, rng.uniform(0.3, 1)):
            killed[job] += 1
        else:
            trial.seconds[job] *= 0.9
    return killed


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # each check would say that its model is older than the store
    with tempfile.TemporaryDirectory() as scratch:
        print("Killed, and found whole:", dict(soak(Path(scratch), int(sys.argv[1]))))
