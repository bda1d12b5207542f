import os
import subprocess
import sys
from contextlib import contextmanager

import polars as pl
import pytest

import ripplecast
from ripplecast import errors, progress
from ripplecast.learning.catalogue import QUESTIONS

ASKING = [["popularity", "1"], ["spread", "1"], ["influence", "1"], ["search", "rain"], ["hashtags", "rain"]]


def refusal(outcome):
    assert (outcome.status, outcome.out) == (2, "")
    return outcome.err.splitlines()[-1]


@pytest.mark.parametrize("command", [*ASKING, ["train", "spread"], ["evaluate", "search"], ["compact"]], ids=str)
def test_a_missing_store_names_the_next_step_and_is_not_made(cli, command, tmp_path):
    assert "ripplecast import" in refusal(cli(*command))
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize("question", QUESTIONS)
def test_too_little_data_is_refused_and_saves_nothing(cli, question, tmp_path):
    store = ripplecast.open(tmp_path / "store")
    store.import_([{"post_id": "1"}])
    assert len(refusal(cli("train", question))) > 40
    assert not store.saved_models()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["popularity", "nothing"], "no post `nothing`"),
        (["spread", "nothing"], "no post `nothing`"),
        (["influence", "nothing"], "no post `nothing`"),
        (["spread", "--text", "rain", "--author", "nobody"], "no user `nobody`"),
        (["search", "rain", "--model", "bm52"], "Did you mean `bm25`"),
        (["train", "spraed"], "Did you mean `spread`"),
        (["train", "spread", "--model", "naive", "--topics", "3"], "no option `topics`"),
        (["train", "popularity", "--observe", "soon"], "not a duration"),
        (["hashtags", "--input", "absent.csv"], "absent.csv"),
        (["import", "absent.csv"], "absent.csv"),
        (["export", "posts", "--output", "posts.doc"], ".parquet"),
        (["export", "posts"], "--output"),
    ],
    ids=str,
)
def test_a_mistake_gets_one_message(cli, store, command, message):
    assert message in refusal(cli(*command, store=store))


def test_a_missing_extra_says_how_to_install_it(cli, store, monkeypatch):
    monkeypatch.setitem(errors.EXTRAS, "neural", ("not_installed",))
    assert 'pip install ".[neural]"' in refusal(cli("train", "spread", "--model", "tan", store=store))
    assert {row["name"] for row in cli("models", "spread", "--json").json if row["installed"]} == {"naive", "auto"}


def test_evaluate_shows_intervals_and_exports_a_split_that_repeats_it(cli, store, tmp_path):
    options = ["evaluate", "popularity", "--observe", "1h", "--model", "log-count", "--json"]
    naive, line = cli(*options, "--protocol", "published", "--export", tmp_path, store=store).json[:2]
    assert line["msle_low"] < line["msle"] < line["msle_high"]
    assert (naive["model"], naive["p"]) == ("naive", None)
    assert "log-count &" in (tmp_path / "table.tex").read_text(encoding="utf-8")
    predictions = pl.read_csv(tmp_path / "predictions.csv")
    assert predictions.filter(model="naive").height == naive["tested_on"]
    again = cli(*options, "--protocol", "published", "--split", tmp_path / "split.csv", "--seed", 5, store=store).json
    assert again[1]["msle"] == pytest.approx(line["msle"], rel=0.02)
    seeded = cli(*options, "--protocol", "published", "--seed", 0, "--seed", 1, store=store).json
    assert seeded[1]["seed_sd"] > 0


def test_an_import_never_retrains_and_the_answer_says_so(cli, simulation, tmp_path):
    store = ripplecast.open(tmp_path / "store")
    store.import_(simulation.posts.head(2_000))
    first = cli("hashtags", "rain", "--model", "naive", "--json")
    assert "being trained" in first.err
    store.import_(simulation.posts)
    second = cli("hashtags", "rain", "--model", "naive", "--json")
    assert "ripplecast train hashtags" in second.err
    assert second.json[0]["examples"] == first.json[0]["examples"] > 0


def test_long_work_reports_its_steps(simulation, tmp_path):
    steps = []

    @contextmanager
    def listener(description, total):
        yield lambda done: steps.append(description)

    with progress.listening(listener):
        ripplecast.open(tmp_path).import_(simulation.posts)
    assert {"Reading", "Merging posts", "Storing posts"} <= set(steps)


def test_help_and_import_load_nothing_heavy_and_a_pipe_stays_quiet_in_any_locale(tmp_path):
    (tmp_path / "posts.csv").write_text("post_id,text\n1,#暴雨# 注意安全\n", encoding="utf-8")
    program = """
import sys
from ripplecast.cli import main
assert main(["--help"]) == 0
assert not {"polars", "numpy", "pydantic"} & set(sys.modules)
assert main(["import", "posts.csv"]) == 0
assert not {"numba", "scipy", "lightgbm", "torch"} & set(sys.modules)
assert main(["export", "posts", "--output", "out.csv"]) == 0
"""
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "RIPPLECAST_STORE": "store"}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=os.environ | ascii_only, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert "暴雨" in (tmp_path / "out.csv").read_text(encoding="utf-8")


def test_the_demo_answers_all_five_questions_in_a_store_of_its_own(cli, tmp_path):
    steps = cli("demo", "--folder", tmp_path / "tour", "--posts", 6_000, "--json").json
    answers = {step["command"].split()[1]: step["result"] for step in steps}
    assert all(answers[question][0]["model"].startswith("auto") for question in QUESTIONS)
    assert (tmp_path / "tour" / "report.html").stat().st_size > 100_000
    assert not (tmp_path / "store").exists()


def test_shared_options_count_wherever_they_stand(cli, store):
    card = cli("train", "spread", "--store", store.storage.location, "--model", "naive", "--json").json
    assert card["name"] == "naive"
    assert isinstance(cli("search", "--model", "bm25", "--json", "--", "--store", store=store).json, list)
