"""The ranker's features. The kernels write positive numbers, whose logs NumPy then takes far faster than they could."""

from __future__ import annotations

import numpy as np

from ripplecast.arrays import Floats, Ints
from ripplecast.ids import UNKNOWN
from ripplecast.kernels import kernel
from ripplecast.questions.spread.evidence import Evidence
from ripplecast.questions.spread.habits import AGE, HABITS, PLACE
from ripplecast.questions.spread.history import Timeline
from ripplecast.questions.spread.tally import Tally
from ripplecast.questions.spread.votes import KINDS, Row, count_before, latest_entries
from ripplecast.times import DAY, HOUR, WEEK

# A candidate's columns: votes, 7 of rhythm, 4 from `PRIOR` (the shortlist's own score) on, and habits.
PRIOR = KINDS + 7
_USUAL = PRIOR + 4
FEATURES = _USUAL + HABITS
CONTEXT = KINDS + 10  # a row's columns: the votes' totals, and those of `describe_row`
_POSTS_READ = 32  # of each candidate
_NEVER = 1e8  # seconds since the last post of one who has none


@kernel
def describe_users(
    evidence: Evidence, row: Row, tally: Tally, scale: Floats, hours: Floats, users: Ints, features: Floats
) -> None:
    """Each user's share of each kind of vote, their habits, and how far the cascade is from their usual one."""
    table, usual, length = tally.table, evidence.habits.usual, len(row.user) + 0.1
    age = 1 + (row.last - row.time[0] + row.pace) / evidence.history.gap if len(row.time) else 1.0
    for place in range(np.uint64(len(users))):
        if users[place] == UNKNOWN:
            continue
        user, total = np.uint32(users[place]), np.float32(1e-9)
        at = np.uint32(tally.line[user])
        for kind in range(np.uint64(table.shape[1])):
            share = table[at, kind] * scale[kind]
            features[place, kind] = np.float32(1) + np.float32(2000) * share
            total += share
        for habit in range(HABITS):
            features[place, _USUAL + habit] = usual[user, habit]
        features[place, PRIOR] = total * hours[user]
        features[place, PRIOR + 1] = hours[user]
        features[place, PRIOR + 2] = age / usual[user, AGE] + usual[user, AGE] / age
        features[place, PRIOR + 3] = length / usual[user, PLACE] + usual[user, PLACE] / length


@kernel
def describe_row(evidence: Evidence, row: Row, best: float, best_tail: float, features: Floats) -> None:
    """The cascade's length, pace, likeness to any other and age, and how fresh the store is at its time."""
    context = features[KINDS:]
    history, timeline, length = evidence.history, evidence.timeline, len(row.user)
    started = count_before(timeline.starts, 0, len(timeline.starts), row.last)
    started -= row.own >= 0 and row.own == started - 1  # the row itself does not count
    posted = count_before(timeline.time, 0, len(timeline.time), row.last)
    context[0] = 1 + length
    context[1] = row.pace / history.gap
    context[2], context[3] = 0.01 + best, 0.01 + best_tail
    if started:
        context[4] = 1 + (row.last - timeline.starts[started - 1]) / history.gap
    if posted:
        context[5] = 1 + (row.last - timeline.time[max(posted - 100, 0)]) / history.gap
    if length:
        context[6] = 1 + (row.last - row.time[0]) / history.gap
        context[7] = 0.01 + (row.last - row.time[max(length - 2, 0)]) / history.gap
        context[8] = 1 + len(latest_entries(history, row.user[-1], 10_000))
        context[9] = 1 + len(latest_entries(history, row.user[0], 10_000))


@kernel
def describe_rhythm(timeline: Timeline, row: Row, users: Ints, gap: float, features: Floats) -> None:
    """How much each user had been posting before the row's last time."""
    times, indptr, found = timeline.user_time, timeline.user_indptr, features[:, KINDS:]
    for place, user in enumerate(users):
        if user == UNKNOWN:
            continue
        end = count_before(times, indptr[user], indptr[user + 1], row.last)
        count = min(end - indptr[user], _POSTS_READ)
        hour = day = week = months = np.float32(0)
        for post in range(np.uint64(end - count), np.uint64(end)):
            since = np.float32(row.last - times[post])
            hour += _bell(since, HOUR)
            day += _bell(since, DAY)
            week += _bell(since, WEEK)
            months += _bell(since, 8 * WEEK)
        found[place, 0] = 0.1 + (row.last - times[end - 1] if count else _NEVER) / gap  # since the last post
        found[place, 1] = 1 + ((row.last - times[end - count]) / count if count else _NEVER) / gap  # between posts
        found[place, 2] = 0.01 + hour
        found[place, 3] = 0.03 + day
        found[place, 4] = 0.1 + week
        found[place, 5] = 0.3 + months
        found[place, 6] = 1 + end - indptr[user]


@kernel
def _bell(distance: np.float32, width: float) -> np.float32:
    square = np.float32(width * width)
    return square / (square + distance * distance)
