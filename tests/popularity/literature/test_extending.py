"""The files and commands of docs/extending.md, as they stand there."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import polars as pl
import pytest

PAGE = (Path(__file__).parents[3] / "docs" / "extending.md").read_text(encoding="utf-8")
MODEL, PROJECT, EXAM, COMMANDS = re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def run(tmp_path, store):
    """Run the page's command. `pip install` needs an index, so its record of entry points is written here."""
    project = tomllib.loads(PROJECT)["project"]
    points = "".join(
        f"[{group}]\n" + "".join(f"{name} = {path}\n" for name, path in points.items())
        for group, points in project["entry-points"].items()
    )
    record = Path(f"{project['name']}-{project['version']}.dist-info")
    (tmp_path / record).mkdir()
    files = {
        "decay.py": MODEL,
        "test_decay.py": EXAM,
        record / "entry_points.txt": points,
        record / "METADATA": f"Name: {project['name']}\nVersion: {project['version']}\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")

    def command(program):
        line = next(line for line in COMMANDS.splitlines() if line.startswith(program))
        environment = {**os.environ, "RIPPLECAST_STORE": str(store.storage.location)}
        arguments = [sys.executable, "-m", *shlex.split(line)]
        done = subprocess.run(arguments, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return command


def test_the_example_passes_the_exam(run):
    assert re.search(r"\d+ passed in", run("pytest"))


def test_the_example_is_on_the_leaderboard(run, tmp_path):
    assert "decay: no fading" in run("ripplecast")
    errors = dict(pl.read_csv(tmp_path / "results" / "table.csv").select("model", "msle").rows())
    assert errors["decay"] < errors["naive"]
    assert "hawkes" in errors
