"""The simulated calendar: four weeks, in seconds from its start, with one daily rhythm kept in UTC+8."""

from __future__ import annotations

from datetime import UTC, datetime

import numpy as np
import polars as pl
from numpy.random import Generator

from ripplecast.arrays import Floats, Ints
from ripplecast.tables.schema import TIME
from ripplecast.times import DAY, HOUR

DAYS = 28
END = DAYS * DAY
START = datetime(2024, 3, 3, 16, tzinfo=UTC)  # a Monday's midnight in UTC+8
AWAKE = (
    np.array([45, 30, 20, 15, 15, 20, 35, 55, 75, 85, 85, 85, 95, 85, 75, 75, 75, 80, 85, 95, 100, 100, 90, 65]) / 100
)


def hour_of(seconds: Ints) -> Ints:
    return seconds // HOUR % 24


def times_on(days: Floats, rng: Generator) -> Ints:
    """A moment on each of the days, likelier when more people are awake."""
    hours = rng.choice(24, len(days), p=AWAKE / AWAKE.sum())
    return days.astype(np.int64) % DAYS * DAY + hours * HOUR + rng.integers(HOUR, size=len(days))


def after_sleep(seconds: Ints, waited: Floats, rng: Generator) -> Ints:
    """Put off some slow reactions that would fall at night by about a night's length."""
    asleep = (waited > HOUR) & (rng.random(len(seconds)) > 2 * AWAKE[hour_of(seconds)])
    return seconds + asleep * rng.integers(5 * HOUR, 9 * HOUR, len(seconds))


def timestamps(seconds: Ints) -> pl.Series:
    return pl.Series((seconds + int(START.timestamp())) * 1_000_000).cast(TIME)
