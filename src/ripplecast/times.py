"""Durations as people type them, and times as the Unix seconds that arrays hold."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

from pydantic import BeforeValidator

from ripplecast.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from ripplecast.arrays import Floats

MINUTE, HOUR, DAY, WEEK = 60, 3_600, 86_400, 604_800
_UNITS = {"w": WEEK, "d": DAY, "h": HOUR, "m": MINUTE, "s": 1}
_PART = r"(\d{1,9}(?:\.\d+)?) ?(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?"
LONGEST = 36_500 * DAY


def duration(value: str | float | timedelta) -> float:
    """Seconds, from `90s`, `10m`, `1h30m`, `2d`, `1w`, `0`, a timedelta or a number of seconds."""
    if isinstance(value, timedelta):
        value = value.total_seconds()
    elif isinstance(value, str):
        text = value.strip().lower()
        if not re.fullmatch(f"0|(?:{_PART})+", text):
            raise InputError(f"`{value}` is not a duration. Write one like 10m, 1h or 2d.")
        value = sum(float(amount) * _UNITS[unit[0]] for amount, unit in re.findall(_PART, text))
    if not (isinstance(value, int | float) and 0 <= value <= LONGEST):
        raise InputError("A duration must lie between 0 and 100 years.")
    return float(value)


Duration = Annotated[float, BeforeValidator(duration)]


def spell(seconds: float) -> str:
    """A duration in its two largest units, such as `1h30m`."""
    parts, left = [], round(seconds)
    for unit in "dhms":
        count, left = divmod(left, _UNITS[unit])
        parts.append(f"{count}{unit}" if count else "")
    first = next((place for place, part in enumerate(parts) if part), 0)
    return "".join(parts[first : first + 2]) or "0"


def seconds(times: pl.Series) -> Floats:
    """Unix seconds; NaN for a null."""
    return times.dt.epoch("us").to_numpy() / 1e6


def moment(unix_seconds: float) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(seconds=float(unix_seconds))
