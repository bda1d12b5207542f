"""A backtest as files that go into a paper."""

from __future__ import annotations

from pathlib import Path

from ripplecast.learning.backtest import Backtest
from ripplecast.tables.files import write_table

_LATEX = str.maketrans(
    {
        **{sign: "\\" + sign for sign in "&%$#_{}"},
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "\\": r"\textbackslash{}",
    }
)


def export_backtest(result: Backtest, folder: Path) -> None:
    """With several seeds or folds, each split gets a numbered file, so that any one can be passed to `--split`."""
    folder.mkdir(parents=True, exist_ok=True)
    splits = result.split.partition_by("seed", "fold", as_dict=True, include_key=False)
    for (seed, fold), split in splits.items():
        write_table(split, folder / ("split.csv" if len(splits) == 1 else f"split-seed{seed}-fold{fold}.csv"))
    write_table(result.predictions, folder / "predictions.csv")
    write_table(result.table, folder / "table.csv")
    (folder / "table.tex").write_text(latex(result), encoding="utf-8")


def latex(result: Backtest) -> str:
    """A booktabs table. A model that could not run has dashes."""
    columns = [*result.metrics, "train_cpu_s", "ask_cpu_s"]
    rows = [
        [row["model"], *("--" if row[name] is None else f"{row[name]:.3f}" for name in columns)]
        for row in result.table.iter_rows(named=True)
    ]
    header, *body = (
        " & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in [["model", *columns], *rows]
    )
    opening = rf"\begin{{tabular}}{{l{'r' * len(columns)}}}"
    lines = [f"% {result.description}", opening, r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])
