"""The metrics of a backtest."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.arrays import Floats
from ripplecast.learning.metrics import classification, spearman


def scores(outcomes: pl.DataFrame) -> dict[str, float]:
    """`msle`, `r2` and the correlations are on growth, in log2 and from 1 up as in CasFlow; the others on totals."""
    observed, total, forecast, low, high = (
        outcomes[name].cast(pl.Float64).to_numpy() for name in ("observed", "total", "forecast", "low", "high")
    )
    true, guess = (np.log2(np.maximum(values - observed, 1)) for values in (total, forecast))
    gain, expected = total - observed, np.round(forecast - observed, 2)
    miss = np.abs(total - forecast)
    hot = classification(outcomes["is_hot"].to_numpy(), outcomes["p_hot"].to_numpy())
    return {
        "msle": float(np.mean((true - guess) ** 2)),
        "r2": float(1 - np.mean((true - guess) ** 2) / true.var()) if true.var() else np.nan,
        "spearman": spearman(expected, gain),
        "kendall": _kendall(expected, gain),
        "mae": float(miss.mean()),
        "mape": float(np.mean(miss / np.maximum(total, 1))),
        "mse": float(np.mean(miss**2)),
        "rmse": float(np.sqrt(np.mean(miss**2))),
        "coverage": float(np.mean((low <= total) & (total <= high))),
        **{name: hot[name] for name in ("accuracy", "precision", "recall", "f1", "auc", "ece")},
    }


def _kendall(first: Floats, second: Floats) -> float:
    from scipy.stats import kendalltau

    varied = len(first) > 2 and np.ptp(first) and np.ptp(second)
    return float(kendalltau(first, second, method="asymptotic").statistic) if varied else 0.0
