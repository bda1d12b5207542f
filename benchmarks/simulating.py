"""The cost of `ripplecast simulate`, beside only rewriting its tables.

python -m benchmarks.simulating [POSTS]
"""

import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.measure import COMMAND, run, timed


def main(posts: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        cost = run(*COMMAND, "simulate", "--posts", posts, "--output", folder)
        tables = {path.stem: pl.scan_parquet(path) for path in Path(folder).glob("*.parquet")}
        rewriting = timed(lambda: [table.sink_parquet(Path(folder, "copy")) for table in tables.values()])
        rows = {name: tables[name].select(pl.len()).collect().item() for name in ("posts", "users", "follows")}
    print(", ".join(f"{count:,} {name}" for name, count in rows.items()))
    print(f"simulate: {cost}; {cost.cpu / rewriting.cpu:.1f} times the CPU time of rewriting its tables")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
