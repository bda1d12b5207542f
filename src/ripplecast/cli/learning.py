"""`train`, `evaluate` and `models`."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from ripplecast.cli.app import MODELS, ModelName, app, run
from ripplecast.cli.terminal import cell, emit, say, show, table

if TYPE_CHECKING:
    from ripplecast.learning.backtest import Backtest

QuestionName = Annotated[str, Parameter(help="popularity, spread, influence, search or hashtags.")]
ModelOptions = Annotated[str, Parameter(help="Any setting of the model, such as --topics 8.")]
_METRICS_ACROSS = 4


@Parameter(name="*")
@dataclass(frozen=True)
class TaskOptions:
    """Options that belong to one question.

    Parameters
    ----------
    observe
        Popularity: how much of a post's life is seen, such as 1h. 0 means a draft.
    horizon
        Popularity: the age to forecast the total at, such as 24h.
    target
        Popularity: the counter to forecast.
    queries
        Search: a table of queries, or TREC topics.
    judgments
        Search: a table of judgments, or TREC qrels.
    candidates
        Search: a TREC run, whose posts are reordered.
    device
        Neural models: cpu, cuda or another torch device. By default, a GPU where there is one.
    """

    observe: str | None = None
    horizon: str | None = None
    target: str | None = None
    queries: Path | None = None
    judgments: Path | None = None
    candidates: Path | None = None
    device: str | None = None


_NONE = TaskOptions()


@app.command(group=MODELS, sort_key=0)
def train(
    question: QuestionName,
    /,
    *,
    model: ModelName = "auto",
    seed: int = 0,
    task: TaskOptions = _NONE,
    **options: ModelOptions,
) -> None:
    """Fit a model on the whole store and keep it there."""
    card = run.store.train(question, model, seed, **asdict(task), **options)
    emit(card)
    say(f"Trained {question} `{model}` on {card.examples:,} examples in {card.cpu_seconds:.1f} CPU s.")
    if card.fallback:
        say(f"With so little data, `{card.fallback}` answers in its place.")
    if card.validation:
        say("Validation: " + ", ".join(f"{name} {cell(score)}" for name, score in card.validation.items()))


@app.command(group=MODELS, sort_key=1)
def evaluate(
    question: QuestionName,
    /,
    *,
    model: list[str] | None = None,
    protocol: Literal["strict", "published"] = "strict",
    ablate: bool = False,
    seed: list[int] | None = None,
    split: Path | None = None,
    export: Path | None = None,
    task: TaskOptions = _NONE,
    **options: ModelOptions,
) -> None:
    """Backtest models side by side, beside the naive floor.

    Parameters
    ----------
    model
        A model to compare; repeat it, or say `all`. By default `auto`.
    protocol
        `strict` cuts by time. `published` follows the field's custom, and says what that leaks.
    ablate
        Also run each model without each of its parts.
    seed
        Repeat it to average several runs.
    split
        A table of `id` and `part` (train, validation or test) to use as the split.
    export
        A folder for the split, each example's prediction, and the table as CSV and LaTeX.
    """
    given: dict[str, Any] = {"protocol": protocol, "ablate": ablate, "split": split, "export": export}
    given |= asdict(task) | options
    result = run.store.backtest(question, model or ["auto"], seeds=seed or [0], **given)
    emit(result.table)
    show_backtest(result)


@app.command(group=MODELS, sort_key=2)
def models(question: QuestionName | None = None, /) -> None:
    """List the models on offer."""
    show(run.store.models(question))


def show_backtest(result: Backtest) -> None:
    say(result.description)
    rows = result.table.to_dicts()
    scored = [row for row in rows if row["tested_on"]]
    for start in range(0, len(result.metrics), _METRICS_ACROSS):
        names = result.metrics[start : start + _METRICS_ACROSS]
        say()
        table([{"model": row["model"], **{name: _with_interval(row, name) for name in names}} for row in scored])
    say()
    costs = ("model", "p", "seed_sd", "trained_on", "tested_on", "train_cpu_s", "ask_cpu_s")
    table([{name: row[name] for name in costs} for row in scored])
    say(f"Brackets are 95% bootstrap intervals. p tests the gap to {scored[0]['model']} in {result.headline}.", "dim")
    for row in rows:
        if row["note"]:
            say(f"{row['model']}: {row['note']}")


def _with_interval(row: dict[str, Any], name: str) -> str:
    return "" if row[name] is None else f"{cell(row[name])} [{cell(row[f'{name}_low'])}, {cell(row[f'{name}_high'])}]"
