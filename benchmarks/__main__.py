"""Time every feature through Python, the command line and HTTP.

    python -m benchmarks [SOURCE]... [--skip NAME]...

A source is a number of simulated posts, or a folder to import. Each command is a new process, and the first also
fills the store's cache; Python and HTTP are warm medians.
A feature that the data cannot support is left out. Run it twice after installing, since the first run compiles.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import httpx
import polars as pl

from benchmarks.features import Feature, features, through_python
from benchmarks.measure import COMMAND, Cost, run, serving, simulated_tables, warm
from ripplecast.learning.catalogue import QUESTIONS

BAD_INPUT = 2


def command_cost(store: Path, *tokens: object) -> Cost | None:
    try:
        return run(*COMMAND, "--store", store, *tokens)
    except subprocess.CalledProcessError as failure:
        if failure.returncode != BAD_INPUT:
            raise
        return None


def through_http(store: Path, asked: dict) -> Iterator[tuple[str, Cost]]:
    with serving(store) as url, httpx.Client(base_url=url, timeout=None, trust_env=False) as client:
        for name, feature in asked.items():
            yield name, warm(lambda feature=feature: feature.request(client).raise_for_status())


def measure(tables: Path, folder: Path, skipped: list[str]) -> Iterator[tuple[str, str, Cost | None]]:
    store = folder / "store"
    cost_of = partial(command_cost, store)
    yield "import", "command", cost_of("import", tables)
    for question in QUESTIONS:
        yield f"train {question}", "command", cost_of("train", question)
    yield "train draft", "command", cost_of("train", "popularity", "--observe", 0)
    asked = {name: feature for name, feature in features(store).items() if name not in skipped}
    for name in list(asked):
        yield name, "first command", (cost := cost_of(*asked[name].tokens(folder)))
        if cost is None:
            del asked[name]
        elif isinstance(asked[name], Feature):
            yield name, "command", cost_of(*asked[name].tokens(folder))
    yield from ((name, "python", cost) for name, cost in through_python(store, asked).items())
    yield from ((name, "http", cost) for name, cost in through_http(store, asked))
    whole_store = {
        **{f"evaluate {question}": ("evaluate", question) for question in QUESTIONS},
        "report": ("report", "--output", folder / "report.html"),
        "export": ("export", "posts", "--output", folder / "posts.parquet"),
        "compact": ("compact",),
    }
    yield from ((name, "command", cost_of(*tokens)) for name, tokens in whole_store.items() if tokens[0] not in skipped)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", nargs="*", default=["10000", "1000000", "10000000"])
    parser.add_argument("--skip", action="append", default=[], help="a feature, such as report or evaluate")
    given, rows = parser.parse_args(), []
    for source in given.sources:
        tables = simulated_tables(int(source)) if source.isdigit() else Path(source)
        with tempfile.TemporaryDirectory() as folder:
            for feature, way, cost in measure(tables, Path(folder), given.skip):
                if cost:
                    print(f"{tables.name}, {feature}, {way}: {cost}", flush=True)
                    rows.append({"feature": feature, "through": way, "source": tables.name, "seconds": cost.wall})
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_formatting="MARKDOWN", float_precision=3):
        print(pl.DataFrame(rows).pivot("source", values="seconds"))


if __name__ == "__main__":
    main()
