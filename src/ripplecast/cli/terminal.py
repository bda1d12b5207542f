"""Results on standard output; progress and notes on standard error. Users' text is never read as markup."""

from __future__ import annotations

import logging
import math
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ripplecast import progress
from ripplecast.cli.app import run

if TYPE_CHECKING:
    import polars as pl

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")  # these would steer the terminal
_PIPE_WIDTH = 200
_SIGNATURE = ("model", "examples")


def say(text: str | Text = "", style: str = "") -> None:
    """A line of the result. Under `--json` there is no prose."""
    if not run.json:
        _console().print(text if isinstance(text, Text) else Text(clean(text), style), soft_wrap=True)


def note(text: str) -> None:
    Console(stderr=True).print(Text(clean(text)), soft_wrap=True)


def emit(value: Any) -> None:
    """The result under `--json`: any mix of plain values, frames, dataclasses and pydantic models."""
    if run.json:
        from ripplecast.jsonable import to_json

        sys.stdout.write(to_json(value).decode() + "\n")


def table(rows: Sequence[Mapping[str, Any]], title: str | None = None) -> None:
    """Rows for reading. Columns with no values are left out; a cell may be a rich `Text`."""
    if run.json or not rows:
        return
    names = [name for name in rows[0] if any(row[name] not in (None, "", []) for row in rows)]
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in names:
        numeric = any(type(row[name]) in (int, float) for row in rows)
        justify: Any = "right" if numeric else "left"
        grid.add_column(Text(name), justify=justify, overflow="fold", no_wrap=numeric or name.endswith("id"))
    for row in rows:
        grid.add_row(*(row[name] if isinstance(row[name], Text) else Text(cell(row[name])) for name in names))
    if title:
        say(title, "bold")
    _console().print(grid)


def show(answers: pl.DataFrame, title: str | None = None, columns: Sequence[str] | None = None) -> None:
    """A frame as the result: a table with its notes and signature beneath, or JSON with every column."""
    emit(answers)
    names = columns or [name for name in answers.columns if name not in (*_SIGNATURE, "note")]
    table(answers.select(names).to_dicts(), title)
    footnotes(answers)


def footnotes(answers: pl.DataFrame) -> None:
    for remark in answers["note"].drop_nulls().unique(maintain_order=True).head(5) if "note" in answers else ():
        say(f"Note: {remark}")
    if answers.height and set(_SIGNATURE) <= set(answers.columns):
        say(f"Answered by {answers['model'][0]}, from {answers['examples'][0]:,} examples.", "dim")


def deliver(answers: pl.DataFrame, output: Path | None) -> None:
    """A batch's answers: to the file, else to standard output."""
    from ripplecast.tables.files import write_table

    if output is None:
        return show(answers)
    write_table(answers, output)
    return wrote(output, answers.height)


def wrote(output: Path, rows: int) -> None:
    emit({"output": str(output), "rows": rows})
    say(f"Wrote {rows:,} rows to {output}.")


def cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return "" if math.isnan(value) else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
        case list():
            return "; ".join(map(cell, value))
    return clean(str(value))


def clean(text: str) -> str:
    return _CONTROL.sub(" ", text)


@contextmanager
def reporting() -> Iterator[None]:
    """Send the library's notes to standard error, and its progress too where that is a terminal."""
    handler = _Notes()
    with ExitStack() as stack:
        progress.log.setLevel(logging.INFO)
        progress.log.addHandler(handler)
        stack.callback(progress.log.removeHandler, handler)
        if sys.stderr.isatty():
            stack.enter_context(progress.listening(_Bars()))
        yield


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


class _Bars:
    """Bars that are on screen only while some step runs, so they never mix with results."""

    def __init__(self) -> None:
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        self._bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    @contextmanager
    def __call__(self, description: str, total: float | None) -> Iterator[progress.Advance]:
        task = self._bars.add_task(clean(description), total=total)
        self._bars.start()
        try:
            yield lambda done: self._bars.advance(task, done)
        finally:
            self._bars.remove_task(task)
            if not self._bars.tasks:
                self._bars.stop()


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH, highlight=False)
