"""Marks that a crawler leaves in the times of posts. Each test asks for more than people's own rhythms explain."""

from __future__ import annotations

from math import comb, floor, log, pi, sqrt
from typing import NamedTuple

import numpy as np

from ripplecast.arrays import Array, Floats, Ints
from ripplecast.times import DAY, HOUR

CROWD = 30  # fewer accounts than this may really all fall silent, or post by a schedule

_EDGE = 30  # posts on each side of a silence, which give the rate there
_SILENCE = 600
_FEWEST_CASCADES = 4
_ABRUPT = 15  # posts that a silence must be short of to be a sudden stop or start
_MISSED, _MISSED_PER_STRAY = 100, 20  # posts that a gap must be short of, and more for each post inside it
_MISSED_AT_NIGHT = 1000  # where posts fade into a silence no longer than a night

_RARE_HOUR = 0.005  # of the posts in a busy hour
_LONGEST_NIGHT = 10
_FEWEST_POSTS, _BUSY_NEIGHBOUR = 200, 100

_LOWEST_CAP, _FEWEST_CAPPED, _CHANCE = 20, 4, 1e-4
_LEVELS_TRIED = 30


class Cap(NamedTuple):
    posts: int
    seconds: int  # the length of a period
    starts: Ints  # of the periods that reached it, in Unix seconds


def find_gaps(times: Floats, authors: Array, cascades: Array) -> tuple[Floats, Floats]:
    """Stretches of an hour or more where a crowd stops abruptly and starts again abruptly. `times` are sorted."""
    last = _EDGE + np.flatnonzero(np.diff(times[_EDGE:-_EDGE]) >= _SILENCE)  # the last post before each silence
    silence = times[last + 1] - times[last]
    before = _EDGE / np.maximum(times[last] - times[last - _EDGE], 60)
    after = _EDGE / np.maximum(times[last + 1 + _EDGE] - times[last + 1], 60)
    stops, restarts = np.flatnonzero(before * silence >= _ABRUPT), np.flatnonzero(after * silence >= _ABRUPT)
    following = np.searchsorted(restarts, stops)
    stop, restart = stops[following < len(restarts)], restarts[following[following < len(restarts)]]
    left, right = last[stop], last[restart] + 1
    length, strays = times[right] - times[left], right - left - 1
    rate = np.minimum(before[stop], after[restart])
    day_before = left - np.searchsorted(times, times[left] - DAY / 2)
    day_after = np.searchsorted(times, times[right] + DAY / 2) - right
    faded = (before[stop] * DAY < day_before) | (after[restart] * DAY < day_after)  # under half the rate nearby
    needed = np.where(faded & (length <= _LONGEST_NIGHT * HOUR), _MISSED_AT_NIGHT, _MISSED) + _MISSED_PER_STRAY * strays
    real = (length >= HOUR) & (rate * length >= needed)
    real &= (rate >= _EDGE / DAY) & (strays < _EDGE)
    edges = np.stack([left - _EDGE + 1, right])[..., None] + np.arange(_EDGE)
    real &= (_distinct(authors[edges]) >= _EDGE // 2).all(axis=0)
    # One cascade may end suddenly, as when its post is deleted, and another begin. Many do not, nor does one resume.
    resumes = (cascades[edges[0]] == cascades[edges[1]]).mean(axis=1) > 0.5
    real &= resumes | (_distinct(cascades[edges]) >= _FEWEST_CASCADES).all(axis=0)
    right, first = np.unique(right[real], return_index=True)
    return times[left[real][first]], times[right]


def _distinct(rows: Array) -> Ints:
    return 1 + (np.diff(np.sort(rows)) != 0).sum(axis=-1)


def find_blind_hours(times: Floats) -> tuple[int, ...]:
    """UTC hours that stay empty day after day: for longer than any night, or with a sharp edge at both ends."""
    days = np.unique(times // DAY, return_counts=True)[1]
    if len(times) < _FEWEST_POSTS or np.sort(days)[-2:].sum() > 0.9 * len(times):
        return ()
    counts = np.bincount((times // HOUR % 24).astype(np.int64), minlength=24)
    busy = (counts**2).sum() / counts.sum()
    seen = np.flatnonzero(counts > _RARE_HOUR * busy).tolist()
    blind: list[int] = []
    for left, right in zip(seen, [*seen[1:], seen[0] + 24], strict=True):
        sharp = min(counts[left], counts[right % 24]) >= max(_BUSY_NEIGHBOUR, busy / 4)
        if sharp or right - left - 1 > _LONGEST_NIGHT:
            blind += [hour % 24 for hour in range(left + 1, right)]
    return tuple(sorted(blind))


def find_cap(times: Floats) -> Cap | None:
    """A ceiling on posts per hour, or per day in any time zone. `times` are sorted."""
    if len(times) < _LOWEST_CAP * _FEWEST_CAPPED or np.ptp(np.diff(times)) == 0:  # even spacing is a schedule
        return None
    hours, hourly = np.unique(times // HOUR, return_counts=True)
    for length, zone in [(1, 0), *((24, zone) for zone in range(24))]:
        periods, period = np.unique((hours + zone) // length, return_inverse=True)
        counts = np.bincount(period, hourly)
        if ceiling := _ceiling(counts, _CHANCE / length):
            starts = periods[counts >= ceiling - sqrt(ceiling) / 2] * length - zone
            return Cap(ceiling, length * HOUR, starts.astype(np.int64) * HOUR)
    return None


def _ceiling(counts: Array, chance: float) -> int | None:
    """A top level at which counts huddle far more tightly than Poisson counts of any one mean could."""
    for level in np.unique(counts)[::-1][:_LEVELS_TRIED]:
        if level < _LOWEST_CAP:
            break
        noise, short = sqrt(level), level - counts
        huddled = counts[(short >= 0) & (short <= 0.4 * noise)]
        near, above = int((np.abs(short) <= 2 * noise).sum()), int((short < -0.5 * noise).sum())
        share = (floor(0.4 * noise) + 1) / (noise * sqrt(2 * pi)) / 0.95
        enough = len(huddled) >= max(_FEWEST_CAPPED, 5 * above)
        if enough and log(comb(near, len(huddled))) + len(huddled) * log(share) < log(chance):  # a union bound
            return round(float(np.median(huddled)))
    return None
