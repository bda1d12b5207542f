"""What the benchmarks share. Run each from the repository's root, as `python -m benchmarks.NAME`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import ripplecast
from ripplecast.api import Store

WORK = Path(os.environ.get("RIPPLECAST_BENCHMARKS") or Path(tempfile.gettempdir(), "ripplecast-benchmarks"))
COMMAND = (sys.executable, "-m", "ripplecast")
# A process's peak memory is never below that of the one that starts it, so a small one does the starting.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(status)
"""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mb: float | None = None  # known for commands only

    def __str__(self) -> str:
        memory = f", {self.peak_mb:,.0f} MB" if self.peak_mb else ""
        return f"{self.wall:.3g} s, {self.cpu:.3g} CPU s{memory}"


def timed(work: Callable[[], object], repeats: int = 1) -> Cost:
    """The mean cost of a call in this process."""
    wall, cpu = time.perf_counter(), time.process_time()
    for _ in range(repeats):
        work()
    return Cost((time.perf_counter() - wall) / repeats, (time.process_time() - cpu) / repeats)


def warm(work: Callable[[], object]) -> Cost:
    """The median cost of five calls after the first; of one, where a call takes seconds."""
    work()
    costs = [timed(work)]
    costs += [timed(work) for _ in range(4 * (costs[0].wall < 2))]
    return Cost(median(cost.wall for cost in costs), median(cost.cpu for cost in costs))


def run(*command: object) -> Cost:
    """The cost of a whole process. It needs `resource`, so Linux or macOS."""
    wall, cpu, peak = map(float, subprocess.check_output([sys.executable, "-c", _LAUNCHER, *map(str, command)]).split())
    return Cost(wall, cpu, peak / (2**20 if sys.platform == "darwin" else 2**10))


@contextmanager
def serving(store: object) -> Iterator[str]:
    """The address of `ripplecast serve`, on a free port."""
    command = [*COMMAND, "serve", "--port", "0", "--json", "--store", str(store)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


def simulated_tables(posts: int) -> Path:
    """A folder of simulated Parquet tables, kept between runs."""
    folder = WORK / f"tables-{posts}"
    if not folder.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        unfinished = tempfile.mkdtemp(dir=WORK)
        run(*COMMAND, "simulate", "--posts", posts, "--seed", 1, "--output", unfinished)
        Path(unfinished).rename(folder)
    return folder


def simulated_store(posts: int) -> Store:
    """A store of `simulated_tables`, kept between runs. Train on it, but import nothing more."""
    store = ripplecast.open(WORK / f"store-{posts}")
    if not store.storage.table("sources").delta:
        run(*COMMAND, "import", simulated_tables(posts), "--store", store.storage.location)
    return store
