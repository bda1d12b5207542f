"""Answers about volume: for one hashtag or keyword, and for the hashtags that are rising."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from ripplecast.arrays import Floats
from ripplecast.corpus import Corpus
from ripplecast.errors import InputError, TooLittleData
from ripplecast.questions.popularity.volume.counts import Grid, hashtag_counts, keyword_counts, leading_hashtags
from ripplecast.questions.popularity.volume.levels import Forecaster, usual
from ripplecast.tables.schema import TIME
from ripplecast.times import HOUR, moment, spell

MODEL = "levels"
LEAST_USES = 10
_LEAST_ORIGINS = 6
_SHOWN = 7  # horizons of the past, in the curve and in the search for a peak
_SURE = 2  # Poisson deviations above or below the usual
_CHANGE = 1.25
_REASONS = {
    "surge.up": "Raised by its recent use, which is above its usual level",
    "surge.down": "Lowered by its recent use, which is below its usual level",
    "steady": "Its recent use is near its usual level",
}


@dataclass(frozen=True)
class Volume:
    """Posts with the term: `observed` in the last horizon, `forecast` in the next, `usual` in an average one."""

    term: str
    horizon_hours: float
    observed: int
    usual: float
    forecast: float
    low: float
    high: float
    peak_at: datetime  # the middle of the busiest step, past or coming
    peak_passed: bool
    busiest_at: datetime  # of the coming steps
    reasons: list[str]
    reason_keys: list[str]
    curve: pl.DataFrame  # `end`, `observed`, `forecast`, `low`, `high`
    model: str
    examples: int


def volume_of(corpus: Corpus, term: str, horizon: float | None, *, is_hashtag: bool) -> Volume:
    if not (term := term.strip().strip("#＃") if is_hashtag else term.strip()):
        raise InputError("Name a hashtag or a keyword.")
    grid = Grid.of(corpus, horizon)
    counts, rhythm = (hashtag_counts if is_hashtag else keyword_counts)(corpus, grid, term), grid.rhythm(corpus)
    if counts.sum() < LEAST_USES:
        raise TooLittleData(
            f"`{term}` is in {counts.sum():.0f} posts of the last {spell(grid.back * grid.step)}, and a forecast needs "
            f"{LEAST_USES}. `ripplecast rising` lists hashtags that have enough."
        )
    others = leading_hashtags(corpus, grid)[1]
    forecaster = _fitted(np.vstack([counts, others[(others != counts).any(axis=1)]]), grid, rhythm)
    coming = forecaster.curve(counts, rhythm)
    steps = coming["forecast"]

    shown = min(grid.back, _SHOWN * grid.ahead)
    ends, past = grid.ends[grid.back - shown :], counts[0, -shown:]
    times = pl.Series("end", (ends * 1e6).round().astype(np.int64)).cast(TIME)
    parts = [pl.DataFrame({"observed": past.astype(np.int64)}), pl.DataFrame(coming)]
    peak = int(np.convolve(np.pad(np.append(past, steps), 1, "edge"), (1, 2, 1), "valid").argmax())
    return Volume(
        term=term,
        horizon_hours=grid.ahead * grid.step / HOUR,
        **_totals(counts, rhythm, forecaster).row(0, named=True),
        peak_at=moment(ends[peak] - grid.step / 2),
        peak_passed=peak < shown,
        busiest_at=moment(ends[shown + steps.argmax()] - grid.step / 2),
        curve=pl.concat(parts, how="diagonal").insert_column(0, times),
        model=MODEL,
        examples=forecaster.examples,
    )


def rising_hashtags(corpus: Corpus, horizon: float | None, top: int) -> pl.DataFrame:
    """Those in a surge, by `growth`: how many more posts than usual are still to come."""
    grid = Grid.of(corpus, horizon)
    (tags, counts), rhythm = leading_hashtags(corpus, grid), grid.rhythm(corpus)
    if counts.sum(axis=1).max(initial=0) < LEAST_USES:
        raise TooLittleData(f"No hashtag is in {LEAST_USES} posts of the last {spell(grid.back * grid.step)}.")
    forecaster = _fitted(counts, grid, rhythm)
    found = _totals(counts, rhythm, forecaster).insert_column(0, tags).filter(counts.sum(axis=1) >= LEAST_USES)
    found = found.with_columns(
        growth=(pl.col("forecast") - pl.col("usual")).round(2),
        horizon_hours=pl.lit(grid.ahead * grid.step / HOUR),
        model=pl.lit(MODEL),
        examples=pl.lit(forecaster.examples, pl.Int64),
    )
    surging = pl.col("reason_keys").list.contains("surge.up") & (pl.col("growth") > 0)
    return found.filter(surging).sort("growth", descending=True, maintain_order=True).head(top)


def _fitted(counts: Floats, grid: Grid, rhythm: Floats) -> Forecaster:
    if not counts[:, : grid.back - grid.ahead - _LEAST_ORIGINS].any():
        raise TooLittleData("Nothing here has been in use for long enough to tell how it goes on. Shorten --horizon.")
    return Forecaster.fit(counts, rhythm)


def _totals(counts: Floats, rhythm: Floats, forecaster: Forecaster) -> pl.DataFrame:
    normal, back, ahead = usual(counts, rhythm), counts.shape[1], len(rhythm) - counts.shape[1]
    recent = counts[:, -ahead:].sum(axis=1)
    expected = normal * rhythm[back - ahead : back].sum() / rhythm[back:].sum()
    unusual = np.abs(recent - expected) > np.maximum(_SURE * np.sqrt(expected + 1), (_CHANGE - 1) * expected)
    keys = np.where(unusual, np.where(recent > expected, "surge.up", "surge.down"), "steady").tolist()
    return pl.DataFrame(
        {
            "observed": recent.astype(np.int64),
            "usual": normal.round(2),
            **forecaster.totals(counts, rhythm),
            "reasons": [[_REASONS[key]] for key in keys],
            "reason_keys": [[key] for key in keys],
        }
    )
