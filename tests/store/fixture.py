"""Write the fixture of today's format version, once, when that version is new: python -m tests.store.fixture

It is an archive of a simulated store with saved models, and of the rows that were asked and the answers that they got.
"""

import shutil
import tempfile
from pathlib import Path

import polars as pl

import ripplecast
from ripplecast.learning.catalogue import QUESTIONS, catalogue, find_question
from ripplecast.learning.splits import Plan
from ripplecast.simulate import simulate
from ripplecast.store.merging import merge_frame
from ripplecast.store.storage import DATA_TABLES, FORMAT_VERSION

FIXTURES = Path(__file__).parents[1] / "fixtures"
TASKS = {
    **{question: (question, {}) for question in QUESTIONS},
    "popularity": ("popularity", {"observe": "1h"}),
    "any-age": ("popularity", {}),
    "draft": ("popularity", {"observe": 0}),
}
SMALL = {
    "epochs": 1,
    "trees": 2,
    "layers": 1,
    "dimensions": 4,
    "heads": 1,
    "hidden": 8,
    "sweeps": 5,
}
LEFT_OUT = {"semantic", "neighbour-voting"}  # they need a pretrained model, or pictures at some absolute path


def write(folder):
    made, store = simulate(2_500, seed=0), ripplecast.open(folder / "store")
    store.import_(made.posts, made.users, made.follows)
    for name in ("queries", "judgments"):
        merge_frame(store.storage, name, getattr(made, name))
    for name in DATA_TABLES:
        store.export(name, folder / "tables" / f"{name}.parquet")
    for task, (question, options) in TASKS.items():
        asker = find_question(question)
        rows = next(iter(asker.folds(*asker.setup(store.corpus, options)[:2], Plan()))).asked.head(4)
        (folder / task).mkdir()
        rows.write_parquet(folder / f"{task}.parquet")
        for name in sorted(catalogue(question).keys() - LEFT_OUT) if task == question else ["auto"]:
            fields = () if name == "auto" else catalogue(question)[name].load().config_class().model_fields
            small = SMALL | {"encoder": "corpus" if name == "tan" else "none"}
            store.train(question, name, **options, **{key: value for key, value in small.items() if key in fields})
            store.batch(question, rows, name, top=3, **options).write_parquet(folder / task / f"{name}.parquet")
    shutil.rmtree(store.storage.cache, ignore_errors=True)


def scores(answers):
    return answers.select(pl.selectors.by_name("forecast", "low", "high", "score", "probability", require_all=False))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch))
        shutil.make_archive(FIXTURES / f"format-{FORMAT_VERSION}", "xztar", scratch)
