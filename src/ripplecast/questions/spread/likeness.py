"""Votes from the past cascades that are most like the asked one."""

from __future__ import annotations

import numpy as np

from ripplecast.kernels import kernel
from ripplecast.questions.spread import votes
from ripplecast.questions.spread.history import History
from ripplecast.questions.spread.tally import BARRED, FIRST, Tally, clear, enrol, rank
from ripplecast.questions.spread.votes import HEARD, Row, heard, latest_entries

MEASURES = 4
_SHARED, _TAIL, _PLACE, _NEARNESS = range(MEASURES)
_ENTRIES_READ, _FEWEST_READ = 6_000, 40  # from the index: for the whole prefix, and for each user
_MEMBERS_READ, _MOST_CHAINS = 5_000, 200
_BEHIND, _AHEAD = 40, 80  # places around the point where the asked cascade stands
_TAIL_DECAY = 0.7


@kernel
def vote_alike(history: History, row: Row, found: Tally, tally: Tally) -> tuple[float, float]:
    """Returns the best likeness to the whole prefix, and to its last few users."""
    _match(history, row, found)
    table, best, best_tail = found.table, 0.0, 0.0
    for at in range(FIRST, found.item[0]):
        best, best_tail = max(best, table[at, _SHARED]), max(best_tail, table[at, _TAIL])
    for at in range(FIRST, found.item[0]):
        found.score[at] = table[at, _SHARED] / best + table[at, _TAIL] / (best_tail + 1e-9)
        found.score[at] *= 1 + history.freshness[found.item[at]]
    read = 0
    for at in found.best[: min(rank(found), _MOST_CHAINS)]:
        place = int(table[at, _PLACE] / table[at, _NEARNESS] + 0.5)
        read += _vote_members(history, row, found.item[at], place, table[at, _SHARED], table[at, _TAIL], tally)
        if read > _MEMBERS_READ:
            break
    clear(found)
    return best, best_tail


@kernel
def _match(history: History, row: Row, found: Tally) -> None:
    """For each chain, the share of the prefix that it holds, by rarity, and where the prefix's end stands in it."""
    line, item, table, indptr, chain_of = found.line, found.item, found.table, history.indptr, history.chain
    voters, whole, whole_tail = min(HEARD + 1, len(row.user)), 1e-9, 1e-9
    for back in range(voters):
        user = row.user[heard(row, back)]
        joined = history.user_indptr[user + 1] - history.user_indptr[user] if user >= 0 else 0
        rarity = np.log(1 + len(indptr) / (joined + 2))
        tail, nearness = rarity * _TAIL_DECAY**back, 1 / (1 + back) ** 4
        whole, whole_tail = whole + rarity, whole_tail + tail
        for entry in latest_entries(history, user, max(_ENTRIES_READ // (voters // 2 + 6 + back), _FEWEST_READ)):
            chain = chain_of[entry]
            if chain != row.own:
                at = enrol(line, item, chain)
                table[at, _SHARED] += rarity
                table[at, _TAIL] += tail
                table[at, _PLACE] += nearness * (entry - indptr[chain])
                table[at, _NEARNESS] += nearness
    for at in range(FIRST, item[0]):  # type: ignore[assignment]
        size = indptr[item[at] + 1] - indptr[item[at]]
        table[at, _SHARED] *= np.sqrt(min(len(row.user) / size, 1)) / whole
        table[at, _TAIL] *= min((len(row.user) + 5) / size, 1) ** 0.25 / whole_tail


@kernel
def _vote_members(history: History, row: Row, chain: int, place: int, like: float, tail: float, tally: Tally) -> int:
    line, item, table, member, time = tally.line, tally.item, tally.table, history.user, history.time
    start, fresh = history.indptr[chain], history.freshness[chain]
    first, end = max(start, start + place - _BEHIND), min(history.indptr[chain + 1], start + place + _AHEAD)
    like, tail, soon = like**2, tail**3, 1.0
    age, origin = row.last - row.time[0] + row.pace, time[start] - row.pace
    for entry in range(first, end):
        at = enrol(line, item, member[entry])
        if at == BARRED:
            continue
        table[at, votes.ALIKE] += like
        table[at, votes.VERY_ALIKE] += like * like
        table[at, votes.ALIKE_FRESH] += like * fresh
        table[at, votes.ALIKE_AGE] += like * (min(time[entry] - origin, age) / max(time[entry] - origin, age)) ** 2
        table[at, votes.TAIL] += tail / (3 + abs(entry - start - place))
        if entry > start + place:
            table[at, votes.ALIKE_NEXT] += like * soon
            table[at, votes.TAIL_NEXT] += tail * (0.1 + fresh) * soon * soon
            soon = max(soon * 0.75, 1e-3)
        else:
            table[at, votes.ALIKE_BEHIND] += like
    return end - first
