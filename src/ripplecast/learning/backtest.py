"""One comparison for all models: it owns the split, the scoring and the timing. Models never score themselves."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl

from ripplecast.arrays import Floats
from ripplecast.corpus import Corpus
from ripplecast.errors import InputError, MissingExtra, TooLittleData
from ripplecast.learning.bootstrap import INTERVAL, paired_p, resample
from ripplecast.learning.catalogue import Entry, catalogue, find_entry
from ripplecast.learning.question import Fold, Question
from ripplecast.learning.splits import Plan
from ripplecast.learning.training import fit
from ripplecast.parallel import map_tasks
from ripplecast.progress import track
from ripplecast.settings import Settings


@dataclass(frozen=True)
class Contender:
    label: str
    entry: Entry
    options: Mapping[str, Any]


@dataclass(frozen=True)
class _Round:
    """What one contender did on one fold."""

    outcomes: pl.DataFrame | None = None  # None where it could not run
    trained_on: int = 0
    train_cpu_s: float = 0
    ask_cpu_s: float = 0
    note: str | None = None


@dataclass(frozen=True)
class Backtest:
    """`table` has a row a model: each metric with its 95% `_low` and `_high`, and `p` against the first row."""

    question: str
    description: str
    headline: str
    metrics: list[str]
    table: pl.DataFrame
    predictions: pl.DataFrame  # every example's outcome, by model and seed
    split: pl.DataFrame
    curves: dict[str, pl.DataFrame]  # each with a `model` column last


def contenders(
    question: Question, task: Settings, names: Sequence[str], options: Mapping[str, Any], *, ablate: bool = False
) -> list[Contender]:
    """The baselines, the named models (`all` for every one) and their ablations. Each takes the options it has."""
    everything = "all" in names
    named = list(catalogue(question.name) if everything else names)
    found, used = [], set()
    for name in dict.fromkeys([*question.baselines(task), *named]):
        entry = find_entry(question.name, name)
        try:
            cls = entry.load()
        except MissingExtra:
            if not everything:
                raise
            found.append(Contender(name, entry, {}))
            continue
        own = {key: value for key, value in options.items() if key in cls.config_class().model_fields}
        cls.config_class().parse(own)  # a bad option should not wait for the models before it
        used |= set(own)
        found.append(Contender(name, entry, own))
        if ablate and name in named:
            found += [
                Contender(f"{name}: {label}", entry, {**own, **change}) for label, change in cls.ablations.items()
            ]
    if unknown := sorted(set(options) - used):
        raise InputError(f"None of these models has an option `{unknown[0]}`. `ripplecast models` lists the models.")
    return found


def backtest(
    question: Question, corpus: Corpus, task: Settings, entrants: Sequence[Contender], plan: Plan, seeds: Sequence[int]
) -> Backtest:
    rounds: dict[str, list[_Round]] = {entrant.label: [] for entrant in entrants}
    splits, descriptions = [], []
    for seed in seeds:
        for number, fold in enumerate(question.folds(corpus, task, replace(plan, seed=seed))):
            splits.append(fold.split.with_columns(seed=seed, fold=number))
            descriptions.append(fold.description)
            # One at a time in a process, so that its CPU time is the contender's own.
            played = map_tasks(partial(_play, question, task, fold, seed), entrants, "Backtest", threads=1)
            for entrant, result in zip(entrants, played, strict=True):
                rounds[entrant.label].append(result)

    table = pl.DataFrame([_costs(label, played, len(seeds)) for label, played in rounds.items()], _COSTS)
    outcomes = {
        label: pl.concat(result.outcomes for result in rounds[label] if result.outcomes is not None)
        for label in table.drop_nulls("trained_on")["model"]
    }
    if not outcomes:
        raise TooLittleData(table["note"][0])
    description = descriptions[0] + (f" Means over {len(seeds)} seeds." if len(seeds) > 1 else "")
    scores, metrics = _scores(question, outcomes)
    table = (
        table.select("model").join(scores, on="model", how="left", maintain_order="left").hstack(table.drop("model"))
    )
    predictions = [frame.select(pl.lit(label).alias("model"), pl.all()) for label, frame in outcomes.items()]
    return Backtest(
        question.name,
        description,
        question.headline,
        metrics,
        table.with_columns(split=pl.lit(description)),
        pl.concat(predictions, how="diagonal_relaxed"),
        pl.concat(splits),
        _curves(question, outcomes),
    )


def _play(question: Question, task: Settings, fold: Fold, seed: int, entrant: Contender) -> _Round:
    try:
        fitted = fit(entrant.entry, fold.past, task, entrant.options, seed)
        started = time.process_time()
        answers = question.answer(fitted.model, fold.present, fold.asked, question.backtest_top)
    except (TooLittleData, MissingExtra) as reason:
        return _Round(note=str(reason))
    card, asking = fitted.card, time.process_time() - started
    note = f"Fell back to `{card.fallback}`." if card.fallback else None
    return _Round(
        question.outcomes(fold, answers).with_columns(seed=seed), card.examples, card.cpu_seconds, asking, note
    )


_COSTS = pl.Schema(
    {
        "model": pl.String(),
        "trained_on": pl.Int64(),
        "train_cpu_s": pl.Float64(),
        "ask_cpu_s": pl.Float64(),
        "note": pl.String(),
    }
)


def _costs(label: str, rounds: Sequence[_Round], seeds: int) -> dict[str, Any]:
    if failed := [result for result in rounds if result.outcomes is None]:  # a score on some folds is not comparable
        return {"model": label, "note": failed[0].note}
    return {
        "model": label,
        "trained_on": round(sum(result.trained_on for result in rounds) / len(rounds)),
        "train_cpu_s": sum(result.train_cpu_s for result in rounds) / seeds,
        "ask_cpu_s": sum(result.ask_cpu_s for result in rounds) / seeds,
        "note": next((result.note for result in rounds if result.note), None),
    }


def _scores(question: Question, outcomes: Mapping[str, pl.DataFrame]) -> tuple[pl.DataFrame, list[str]]:
    """Each metric's mean over the seeds, and its interval from all the seeds' draws together."""
    rows = []
    names: dict[str, None] = {}
    baseline: Floats | None = None
    for label, frame in track(outcomes.items(), "Scoring"):
        runs = frame.partition_by("seed")
        values = pl.DataFrame([question.metrics(run) for run in runs], strict=False).fill_nan(None)
        draws = pl.concat([resample(run, question.metrics) for run in runs], how="diagonal_relaxed").fill_nan(None)
        row: dict[str, Any] = {"model": label}
        for name in values.columns:
            low, high = (draws[name].quantile(level, "linear") for level in INTERVAL)
            row |= {name: values[name].mean(), f"{name}_low": low, f"{name}_high": high}
        headline = draws[question.headline].cast(pl.Float64).to_numpy()
        p = None if baseline is None else paired_p(headline, baseline)
        baseline = headline if baseline is None else baseline
        rows.append(row | {"seed_sd": values[question.headline].std(), "p": p, "tested_on": frame.height // len(runs)})
        names |= dict.fromkeys(values.columns)
    table = pl.DataFrame(rows, infer_schema_length=None)
    return table.with_columns(pl.exclude("model", "tested_on").cast(pl.Float64)), list(names)


def _curves(question: Question, outcomes: Mapping[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    found: dict[str, list[pl.DataFrame]] = {}
    for label, frame in outcomes.items():
        for name, curve in question.curves(frame).items():
            found.setdefault(name, []).append(curve.with_columns(model=pl.lit(label)))
    return {name: pl.concat(curves) for name, curves in found.items()}
