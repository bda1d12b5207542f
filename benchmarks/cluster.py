"""The gain from one Dask worker to two, each held to one core (on Linux): python -m benchmarks.cluster [POSTS]"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import polars as pl

import ripplecast
from benchmarks.measure import simulated_tables, timed, warm
from tests.scale.servers import dask_cluster

FILES, DRAFTS = 8, 30_000
ONE_THREAD = dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def main(count: int) -> None:
    posts = pl.read_parquet(simulated_tables(count) / "posts.parquet").drop("images")
    drafts = posts.filter(kind="original").tail(DRAFTS).select("text", "author_id", id="post_id")
    seconds = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "files").mkdir()
        for number, part in enumerate(posts.iter_slices(count // FILES + 1)):
            part.write_parquet(folder / "files" / f"{number}.parquet")
        for workers in (1, 2):
            store = ripplecast.open(folder / f"store-{workers}")
            with dask_cluster(folder, workers, ONE_THREAD) as dask, ripplecast.cluster(dask.address):
                for worker, core in zip(dask.workers, sorted(os.sched_getaffinity(0)), strict=False):
                    for thread in Path(f"/proc/{worker.pid}/task").iterdir():
                        os.sched_setaffinity(int(thread.name), {core})
                seconds["import", workers] = timed(partial(store.import_, folder / "files")).wall
                seconds["train spread", workers] = timed(partial(store.train, "spread")).wall
                seconds["hashtags batch", workers] = warm(partial(store.batch, "hashtags", drafts)).wall
    for job in dict.fromkeys(job for job, _ in seconds):
        one, two = seconds[job, 1], seconds[job, 2]
        print(f"{job}: {one:.1f} s on one worker, {two:.1f} s on two; {one / two:.2f} times")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
