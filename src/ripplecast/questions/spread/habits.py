"""What a candidate is like, whatever the cascade: how they usually join, and when they have lately been posting."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus.view import Corpus
from ripplecast.ids import UNKNOWN
from ripplecast.kernels import fast_kernel
from ripplecast.questions.spread.history import Follows, History, Timeline
from ripplecast.questions.spread.votes import Row, count_before
from ripplecast.times import DAY, HOUR, WEEK

HABITS = 8
JOINED, STARTED, AGE, AGE_SPREAD, PLACE, SIZE, WAIT, FOLLOWERS = range(HABITS)
RHYTHMS = 7
_POSTS_READ = 32  # of each candidate
_NEVER = 1e8  # seconds since the last post of one who has none
_HOUR_PRIOR = 12.0  # posts at everybody's hours, added to each user's own


class Habits(NamedTuple):
    usual: Floats  # users by `HABITS`, as geometric means
    hours: Floats  # hours of the day by users: how much more than others each posts then


def habits_of(corpus: Corpus, history: History, follows: Follows) -> Habits:
    people, sizes = len(corpus.people), np.diff(history.indptr)
    place = np.arange(len(history.user)) - history.indptr[history.chain]
    later = np.flatnonzero(place)
    user, time, place = history.user[later], history.time[later], place[later]
    joined, reposted = np.diff(history.user_indptr), np.bincount(user, minlength=people)

    def mean(values: Floats) -> Floats:
        return (np.bincount(user, values, people) + values.sum() / max(len(values), 1)) / (reposted + 1)

    age = np.log1p((time - history.time[later - place]) / history.gap)
    usual = np.empty((people, HABITS), np.float32)
    usual[:, JOINED] = np.log(joined + 0.5)
    usual[:, STARTED] = np.log((joined - reposted + 0.1) / (joined + 2))
    usual[:, AGE] = mean(age)
    usual[:, AGE_SPREAD] = np.log(0.1 + mean((age - usual[user, AGE]) ** 2))
    usual[:, PLACE] = mean(np.log(place))
    usual[:, SIZE] = mean(np.log(sizes[history.chain[later]]))
    usual[:, WAIT] = mean(np.log(0.01 + (time - history.time[later - 1]) / history.gap))
    usual[:, FOLLOWERS] = np.log1p(np.diff(follows.followers.indptr))
    return Habits(np.exp(usual), _hours(history, np.zeros((24, people), np.float32)))


@fast_kernel
def _hours(history: History, hours: Floats) -> Floats:
    everybody = np.ones(24)
    for entry, user in enumerate(history.user):
        for shift in range(-1, 2):
            hour, weight = (int(history.time[entry] // HOUR) + shift) % 24, 0.25 if shift else 0.5
            hours[hour, user] += weight
            everybody[hour] += weight
    for hour in range(24):
        usual = everybody[hour] / (len(history.user) + 24)
        for user in range(hours.shape[1]):
            joined = history.user_indptr[user + 1] - history.user_indptr[user]
            hours[hour, user] = (hours[hour, user] / usual + _HOUR_PRIOR) / (joined + _HOUR_PRIOR)
    return hours


@fast_kernel
def describe_rhythm(timeline: Timeline, row: Row, users: Ints, gap: float, found: Floats) -> None:
    """Positive measures of how much each user had been posting before the row's last time."""
    times, indptr = timeline.user_time, timeline.user_indptr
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
        found[place, 0] = 0.1 + (row.last - times[end - 1] if count else _NEVER) / gap
        found[place, 1] = 1 + ((row.last - times[end - count]) / count if count else _NEVER) / gap
        found[place, 2] = 0.01 + hour
        found[place, 3] = 0.03 + day
        found[place, 4] = 0.1 + week
        found[place, 5] = 0.3 + months
        found[place, 6] = 1 + end - indptr[user]


@fast_kernel
def _bell(distance: float, width: float) -> float:
    square = np.float32(width * width)
    return square / (square + distance * distance)
