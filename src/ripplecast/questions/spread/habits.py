"""How and when each user usually joins a cascade."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ripplecast.arrays import Floats
from ripplecast.corpus.view import Corpus
from ripplecast.kernels import fast_kernel
from ripplecast.questions.spread.history import Follows, History
from ripplecast.saved import saved
from ripplecast.times import HOUR

HABITS = 8
JOINED, STARTED, AGE, AGE_SPREAD, PLACE, SIZE, WAIT, FOLLOWERS = range(HABITS)
_HOUR_PRIOR = 12.0  # posts at everybody's hours, added to each user's own


@saved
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
