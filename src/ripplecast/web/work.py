"""What jobs do. Each function runs in a worker process, on that process's own `Store`."""

from __future__ import annotations

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from ripplecast.api import Store
from ripplecast.api.data import ImportFailed
from ripplecast.importers import find_sources
from ripplecast.importers.entries import close_zips
from ripplecast.report.shapes import backtest_shape
from ripplecast.settings import Settings
from ripplecast.store.models import Card
from ripplecast.web.uploads import Upload


def import_upload(store: Store, upload: Upload, options: Mapping[str, Any]) -> pl.DataFrame:
    """Everything is read from inside a zip. There, a table's `images` can name only files that came with it."""
    archives = {name: path for name, path in upload.files.items() if _is_archive(path)}
    packed = upload.folder / "files.zip"
    with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
        for name in sorted(upload.files.keys() - archives.keys()):
            archive.write(upload.files[name], name)
            upload.files[name].unlink()
    sources = [*archives.values(), *([packed] if len(archives) < len(upload.files) else [])]
    names = {f"{packed}/": "", str(packed): ".", **{str(path): name for name, path in archives.items()}}
    names |= {str(Path(ours, "x"))[:-1]: theirs for ours, theirs in names.items() if ours.endswith("/")}  # Windows

    def renamed(account: pl.DataFrame) -> pl.DataFrame:
        return account.with_columns(pl.col("file", "error").str.replace_many(names, leftmost=True))

    try:
        return renamed(store.import_(*sources, **options))
    except ImportFailed as failure:
        message = pl.Series([str(failure)]).str.replace_many(names, leftmost=True).item()
        raise ImportFailed(message, renamed(failure.account)) from None
    finally:
        close_zips()


def _is_archive(path: Path) -> bool:
    """Whether an import would read only what is inside it. It reports a damaged one without reading it."""
    if path.suffix.lower() != ".zip":
        return False
    return all(entry.member for source in find_sources([path]) for entry in source.entries)


def train(store: Store, question: str, model: str, seed: int, options: Mapping[str, Any]) -> Card:
    return store.train(question, model, seed, **options)


def train_first(store: Store, question: str, model: str, task: Settings) -> Card:
    """The model that a question was about to use, for the task that it had worked out."""
    return store._fitted(question, model, store.corpus, task).card


def evaluate(store: Store, question: str, models: list[str], options: Mapping[str, Any]) -> dict[str, Any]:
    return backtest_shape(store.backtest(question, models, **options))


def report(store: Store, output: Path, options: Mapping[str, Any]) -> dict[str, int]:
    return {"bytes": store.report(output, **options).stat().st_size}
