"""Votes for the next user. Each voter reads a bounded part of the past, so a question costs the same in any store."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ripplecast.arrays import Floats, Ints
from ripplecast.kernels import kernel
from ripplecast.questions.spread.echoes import Echoes
from ripplecast.questions.spread.history import History, Links, Timeline
from ripplecast.questions.spread.tally import BARRED, FIRST, Tally, enrol

KINDS = 32
(
    NEXT, LATER, LATER_FRESH, LATER_IN_TIME, EARLIER, EARLIER_IN_TIME,  # neighbours of the last user,
    NEXT_2, LATER_2, LATER_FRESH_2, LATER_IN_TIME_2, EARLIER_2, EARLIER_IN_TIME_2,  # and of those just before
    REGULAR, AUDIENCE,  # of the author
    ALIKE, VERY_ALIKE, ALIKE_FRESH, ALIKE_NEXT, ALIKE_BEHIND, ALIKE_AGE, TAIL_NEXT, TAIL,  # see `likeness`
    ECHO, ECHO_BY_PLACE, ECHO_BY_TIME,
    FOLLOWER, FOLLOWER_BY_PLACE, FOLLOWEE, FOLLOWEE_BY_PLACE,
    TEXT, SAME_TEXT,
    ACTIVE,
) = range(KINDS)  # fmt: skip

HEARD = 100  # the latest users of a prefix, who vote beside its author
_NEIGHBOURS, _NEIGHBOUR_USERS, _NEIGHBOUR_CHAINS = 12, 4, 120
_AUTHOR_CHAINS, _AUTHOR_WINDOW = 60, 15
_FOLLOWS_READ, _TEXT_MEMBERS, _POSTS_READ, _BUSIEST = 2_000, 40, 500, 100


class Row(NamedTuple):
    """One cascade so far."""

    user: Ints
    time: Floats
    last: float  # the time of its last post
    pace: float  # its recent gaps between posts
    own: int  # the stored chain that it is a part of, which would give the answer away


@kernel
def vote_neighbours(history: History, row: Row, tally: Tally) -> None:
    """Who stood near the last few users in their past cascades."""
    line, item, table, member, time = tally.line, tally.item, tally.table, history.user, history.time
    for back in range(min(_NEIGHBOUR_USERS, len(row.user))):
        user, shift = row.user[-1 - back], NEXT_2 if back else NEXT
        entries = latest_entries(history, user, _NEIGHBOUR_CHAINS // (2 if back else 1))
        weight, waited = 1 / (len(entries) + 3) / (1 + back), row.last - row.time[-1 - back]
        for entry in entries:
            chain, distance = history.chain[entry], 0
            if chain == row.own:
                continue
            fresh = weight * history.freshness[chain]
            for other in range(entry + 1, min(entry + 1 + _NEIGHBOURS, history.indptr[chain + 1])):
                at = enrol(line, item, member[other])
                distance += at != BARRED
                table[at, shift + NEXT] += weight * (distance == 1)
                table[at, shift + LATER] += weight / max(distance, 1)
                table[at, shift + LATER_FRESH] += fresh / max(distance, 1)
                table[at, shift + LATER_IN_TIME] += weight / (1 + abs(time[other] - time[entry] - waited) / row.pace)
            for other in range(max(entry - _NEIGHBOURS // 2, history.indptr[chain]), entry):
                at = enrol(line, item, member[other])
                table[at, shift + EARLIER] += weight / (entry - other)
                table[at, shift + EARLIER_IN_TIME] += weight / (1 + (time[entry] - time[other] + waited) / row.pace)


@kernel
def vote_regulars(history: History, row: Row, tally: Tally) -> None:
    """Who stood about this far in, in the cascades that the author joined, and in those that they started."""
    line, item, table, member = tally.line, tally.item, tally.table, history.user
    entries = latest_entries(history, row.user[0] if len(row.user) else -1, _AUTHOR_CHAINS)
    for entry in entries:
        chain = history.chain[entry]
        start, end = history.indptr[chain], history.indptr[chain + 1]
        if chain != row.own:
            here, reach = min(start + len(row.user), end), _AUTHOR_WINDOW * (4 if entry == start else 1)
            for other in range(max(here - reach, start), min(here + reach, end)):
                at = enrol(line, item, member[other])
                table[at, REGULAR] += 1 / (2 + abs(other - here)) / (len(entries) + 3)
                table[at, AUDIENCE] += (entry == start) / np.sqrt(end - start)


@kernel
def vote_echoes(echoes: Echoes, row: Row, tally: Tally) -> None:
    line, item, table, users, strengths = tally.line, tally.item, tally.table, echoes.user, echoes.strength
    for back in range(min(HEARD + 1, len(row.user))):
        place = heard(row, back)
        if row.user[place] >= 0:
            source, waited = echoes.row[row.user[place]], row.last - row.time[place]
            for rank in range(users.shape[1]):
                strength = strengths[source, rank]
                if strength == 0:
                    break
                at = enrol(line, item, users[source, rank])
                table[at, ECHO] += strength
                table[at, ECHO_BY_PLACE] += strength / (1 + back)
                table[at, ECHO_BY_TIME] += strength * row.pace / (row.pace + waited + 0.3 * echoes.delay[source, rank])


@kernel
def vote_follows(links: Links, kind: int, row: Row, tally: Tally) -> None:
    line, item, table = tally.line, tally.item, tally.table
    for back in range(min(HEARD + 1, len(row.user))):
        place = heard(row, back)
        user, most = row.user[place], _FOLLOWS_READ // (min(back + 1, 20) if place else 1)
        if user >= 0:
            for linked in links.user[links.indptr[user] : links.indptr[user + 1]][:most]:
                at = enrol(line, item, linked)
                table[at, kind] += 1 if place else 3
                table[at, kind + 1] += 1 / (1 + back)


@kernel
def vote_texts(history: History, similar: Ints, likeness: Floats, row: Row, tally: Tally) -> None:
    """The members of the cascades with the nearest texts."""
    line, item, table, member = tally.line, tally.item, tally.table, history.user
    for rank, chain in enumerate(similar):
        if chain >= 0 and chain != row.own:
            start, end = history.indptr[chain], history.indptr[chain + 1]
            first = max(start, min(start + len(row.user) - _TEXT_MEMBERS // 2, end - _TEXT_MEMBERS))
            weight = likeness[rank] / np.sqrt(end - start)
            for other in range(first, min(first + _TEXT_MEMBERS, end)):
                at = enrol(line, item, member[other])
                table[at, TEXT] += weight
                table[at, SAME_TEXT] += likeness[rank] ** 4


@kernel
def vote_active(timeline: Timeline, row: Row, wanted: int, tally: Tally) -> None:
    """Whoever posted just before, and the busiest users, who fill the list where nothing else speaks."""
    line, item, table = tally.line, tally.item, tally.table
    end = count_before(timeline.time, 0, len(timeline.time), row.last)
    for back in range(min(_POSTS_READ, end)):
        table[enrol(line, item, timeline.user[end - 1 - back]), ACTIVE] += 1 / (50 + back)
    for place, user in enumerate(timeline.busiest):
        if place >= _BUSIEST and item[0] - FIRST >= wanted:
            break
        table[enrol(line, item, user), ACTIVE] += 0.3 / (50 + place)


@kernel
def heard(row: Row, back: int) -> int:
    """The place of the voter who is `back` from the end. The author votes last, however long the prefix."""
    return len(row.user) - 1 - back if back < HEARD else 0


@kernel
def latest_entries(history: History, user: int, most: int) -> Ints:
    start, end = (history.user_indptr[user], history.user_indptr[user + 1]) if user >= 0 else (0, 0)
    return history.user_entry[max(start, end - most) : end]


@kernel
def count_before(times: Floats, low: int, high: int, limit: float) -> int:
    """The end of the part of `times[low:high]` that is before the limit."""
    if low < high and times[high - 1] < limit:
        return high
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if times[middle] < limit else (low, middle)
    return low
