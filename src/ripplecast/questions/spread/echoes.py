"""Each user's echoes: those who join soon after them far more often than chance. They stand in for a follow graph."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ripplecast.arrays import Floats, Ints
from ripplecast.kernels import kernel
from ripplecast.questions.spread.history import History
from ripplecast.questions.spread.tally import FIRST, Tally, clear, enrol, new_tally, rank

ECHOES = 48  # kept for each user
WINDOW = 32  # places after the user
_CHAINS = 200  # the user's latest
_SURPRISE = 4.0  # the log likelihood ratio at which a pair is as likely real as not
_TIMES, _RATE, _STRENGTH, _DELAY = range(4)


class Echoes(NamedTuple):
    row: Ints  # of each user
    user: Ints
    strength: Floats  # the chance of following that user in, times the chance that the tie is real; 0 pads a row
    delay: Floats  # the harmonic mean


def echoes_of(history: History, users: Ints) -> Echoes:
    """For these distinct users only, so that one question does not pay for everybody."""
    people, shape = len(history.user_indptr) - 1, (len(users), ECHOES)
    found = Echoes(np.zeros(people, np.int32), np.zeros(shape, np.int32), *np.zeros((2, *shape), np.float32))
    found.row[users] = np.arange(len(users))
    _find(history, users.astype(np.int32), new_tally(people, WINDOW * _CHAINS, 4), found)
    return found


@kernel
def _find(history: History, users: Ints, tally: Tally, found: Echoes) -> None:
    line, item, table, time, joins = tally.line, tally.item, tally.table, history.time, history.user_indptr
    member, source = history.user, history.source
    for row, user in enumerate(users):
        entries, scanned = history.user_entry[max(joins[user], joins[user + 1] - _CHAINS) : joins[user + 1]], 0
        for entry in entries:
            for later in range(entry + 1, min(entry + 1 + WINDOW, history.indptr[history.chain[entry] + 1])):
                at, times = enrol(line, item, member[later]), 1 + (source[later] == user)
                table[at, _TIMES] += times
                table[at, _RATE] += times / (time[later] - time[entry] + 0.3 * history.gap)
                scanned += 1
        for at in range(FIRST, item[0]):  # type: ignore[assignment]
            times, tally.score[at] = table[at, _TIMES], 0
            expected = scanned * (joins[item[at] + 1] - joins[item[at]]) / len(member)
            if times > max(expected, 1):
                surprise = times * np.log(times / expected) - times + expected
                tally.score[at] = (times - expected) / (len(entries) + 5) / (1 + np.exp(_SURPRISE - surprise))
                table[at, _STRENGTH], table[at, _DELAY] = tally.score[at], times / table[at, _RATE]
        for place in range(min(rank(tally), ECHOES)):
            at = tally.best[place]
            found.user[row, place] = item[at]
            found.strength[row, place], found.delay[row, place] = table[at, _STRENGTH], table[at, _DELAY]
        clear(tally)
