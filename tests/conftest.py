import json
import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

# Tests run side by side, so each keeps to one thread where the libraries would spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import polars as pl
import pytest
from hypothesis import settings

import ripplecast
from ripplecast.cli import main
from ripplecast.corpus import Corpus
from ripplecast.simulate import simulate
from ripplecast.store.merging import merge_frame
from ripplecast.store.storage import DATA_TABLES
from ripplecast.tables.casting import cast

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def simulation():
    return simulate(6_000, seed=0)


@pytest.fixture(scope="session")
def store(simulation, tmp_path_factory):
    """A store of 6,000 simulated posts that many tests share: read it and train on it, but import nothing."""
    folder = tmp_path_factory.mktemp("simulated")
    simulation.write(folder / "tables")
    opened = ripplecast.open(folder / "store")
    opened.import_(folder / "tables")
    merge_frame(opened.storage, "queries", simulation.queries)
    merge_frame(opened.storage, "judgments", simulation.judgments)
    return opened


@pytest.fixture(scope="session")
def program():
    """The path of a program that `.ci/run` installs. Elsewhere, the tests that lack it are skipped."""

    def find(name):
        if not shutil.which(name):
            assert not os.environ.get("CI"), f"CI must have `{name}`"
            pytest.skip(f"needs `{name}` on PATH; .ci/run installs it")
        return shutil.which(name)

    return find


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run a command in this process. The store is `store=`, else a new one for the test."""
    monkeypatch.setenv("RIPPLECAST_STORE", str(tmp_path / "store"))

    def run(*arguments, store=None):
        capsys.readouterr()
        where = ["--store", store.storage.location] if store else []
        status = main([*where, *map(str, arguments)])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def walk(cli, tmp_path, monkeypatch):
    """Run the commands of a walk-through in the test's folder, with some words swapped. Each must succeed."""

    def run(name, swaps=None):
        page = (Path(__file__).parents[1] / f"docs/walkthroughs/{name}.md").read_text(encoding="utf-8")
        for old, new in (swaps or {}).items():
            page = page.replace(old, new)
        monkeypatch.chdir(tmp_path)
        outcomes = [cli(*shlex.split(command)) for command in re.findall(r"(?m)^ripplecast (?!serve|demo)(.*)$", page)]
        assert {outcome.status for outcome in outcomes} == {0}, [outcome.err for outcome in outcomes]
        return outcomes

    return run


@pytest.fixture(scope="session")
def make_corpus():
    """A corpus in memory from lists of dicts, such as `posts=[{"post_id": "1"}]`."""

    def make(**rows):
        tables = {
            name: cast(pl.DataFrame(found, infer_schema_length=None), DATA_TABLES[name]) for name, found in rows.items()
        }
        linked = pl.coalesce("root_id", "parent_id").is_not_null()
        tables["posts"] = tables["posts"].with_columns(
            pl.col("kind").fill_null(pl.when(linked).then(pl.lit("repost")).otherwise(pl.lit("original"))),
            pl.col("origin").fill_null("crawled"),
        )
        return Corpus.of(**tables)

    return make
