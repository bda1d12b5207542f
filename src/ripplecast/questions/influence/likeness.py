"""Features of the past cascades that the user shares with the members: pair by pair, and cascade by cascade."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ripplecast.arrays import Bools, Floats, Ints
from ripplecast.kernels import kernel
from ripplecast.questions.influence.exposures import Exposures
from ripplecast.questions.influence.habits import RECALLED, recalled, size_by
from ripplecast.questions.influence.history import History

SEATS = 128  # the members that are looked at: the latest ones and the author
_PRIOR = 5.0  # joins added to a member's own, so that one shared cascade says little
_PAIRS = ("follow_through", "close_behind", "ahead", "alike", "lately", "direct")
_OVER = (
    "sum",
    "max",
    "latest",
    "followees_sum",
    "followees_max",
    "newest_followee",
    "author",
    "just_now",
    "not_long_ago",
)
_VIEWS = ("overlap", "overlap_latest", "similar", "very_similar", "similar_latest", "similar_lately")
MEMBERS = ("members_joins", "members_new", "members_place", "members_lately")
CROWD = (*MEMBERS, *(f"mass_{view}" for view in _VIEWS), "similar_size", "very_similar_size", "most_similar")
PAIRS = tuple(f"{pair}_{over}" for pair in _PAIRS for over in _OVER)
SIMILAR = (*(f"{kind}_{view}" for kind in ("share", "late_share") for view in _VIEWS), "best_similar", "known_members")
_PAIR_COUNT, _OVER_COUNT, _VIEW_COUNT, _MEMBER_COUNT, _CROWD_COUNT = map(len, (_PAIRS, _OVER, _VIEWS, MEMBERS, CROWD))


class _Table(NamedTuple):
    """One cascade's members by seat (0 is the latest), and the past cascades that they were in, by slot."""

    seat_of: Ints  # by user: one more than the seat
    seats: Ints  # rows: the user, and how many joins of theirs are recalled
    slot_of: Ints  # by cascade: one more than the slot
    slots: Ints  # rows: the cascade, and its first link
    views: Floats  # by slot: how like this cascade it is, in each of `_VIEWS`
    links: Ints  # rows: a seat, that member's place in the slot's cascade, and the next link or -1
    waited: Floats  # by seat: the time since they joined, in seconds
    used: Ints  # seats and slots


def likeness(
    past: History, rows: Exposures, active: tuple[Ints, Ints], span: float, patience: float
) -> tuple[Floats, Floats, Floats]:
    """The columns `CROWD`, `PAIRS` and `SIMILAR`. `active` holds the followees among the members."""
    room = SEATS * RECALLED
    table = _Table(
        seat_of=np.zeros(len(past.indptr), np.int32),
        seats=np.zeros((SEATS, 2), np.int32),
        slot_of=np.zeros(len(past.cascade_indptr), np.int32),
        slots=np.zeros((room, 2), np.int32),
        views=np.zeros((room, len(_VIEWS)), np.float32),
        links=np.zeros((room, 3), np.int32),
        waited=np.zeros(SEATS),
        used=np.zeros(2, np.int64),
    )
    crowd, pairs, similar = (np.zeros((len(rows), len(names)), np.float32) for names in (CROWD, PAIRS, SIMILAR))
    asked = rows.members, rows.times, rows.start, rows.end, rows.user, rows.horizon
    _compare(past, table, *asked, *active, span, patience, crowd, pairs, similar)
    return crowd, pairs, similar


@kernel
def _compare(
    past: History,
    table: _Table,
    members: Ints,
    times: Floats,
    start: Ints,
    end: Ints,
    user: Ints,
    horizon: Floats,
    indptr: Ints,
    active: Ints,
    span: float,
    patience: float,
    crowd: Floats,
    pairs: Floats,
    similar: Floats,
) -> None:
    shared, followed = np.zeros((SEATS, _PAIR_COUNT), np.float32), np.zeros(SEATS, np.bool_)
    for row in range(len(user)):
        if row and start[row] == start[row - 1] and end[row] == end[row - 1] and horizon[row] == horizon[row - 1]:
            for column in range(_CROWD_COUNT):
                crowd[row, column] = crowd[row - 1, column]
        else:
            _seat(
                past,
                table,
                members[start[row] : end[row]],
                times[start[row] : end[row]],
                horizon[row],
                span,
                crowd[row],
            )
            _weigh(past, table, horizon[row], span, crowd[row])
        for place in active[indptr[row] : indptr[row + 1]]:
            if table.seat_of[members[place]]:
                followed[table.seat_of[members[place]] - 1] = True
        joined = _share(past, table, user[row], horizon[row], span, shared, crowd[row], similar[row])
        similar[row, -1] = _gather(table, joined, patience, shared, followed, pairs[row])


@kernel
def _seat(
    past: History, table: _Table, members: Ints, times: Floats, horizon: float, span: float, crowd: Floats
) -> None:
    """Clear the table, seat these members, and link each past cascade to those who were in it."""
    seat_of, seats, slot_of, slots, views, links, waited, used = table
    for seat in range(used[0]):
        seat_of[seats[seat, 0]] = 0
    for slot in range(used[1]):
        slot_of[slots[slot, 0]] = 0
    count, filled, link = min(len(members), SEATS), 0, 0
    for seat in range(count):
        place = len(members) - 1 - seat if seat < count - 1 else 0
        _, start, end = recalled(past.indptr, past.time, members[place], horizon)
        waited[seat] = times[-1] - times[place]
        first, depth, lately = link, 0.0, 0.0
        plain = np.float32(1 / np.sqrt(end - start + _PRIOR))
        latest = plain / np.float32(1 + seat / 8) ** 2
        for join in range(start, end):
            if past.time[join] == times[place]:  # the asked cascade itself, as far as it is stored
                continue
            cascade = past.cascade[join]
            if not slot_of[cascade]:
                slots[filled, 0], slots[filled, 1], views[filled, 0], views[filled, 1] = cascade, -1, 0, 0
                filled += 1
                slot_of[cascade] = filled
            slot = slot_of[cascade] - 1
            links[link, 0], links[link, 1], links[link, 2] = seat, past.place[join], slots[slot, 1]
            slots[slot, 1] = link
            link += 1
            views[slot, 0] += plain
            views[slot, 1] += latest
            depth += past.place[join]
            lately += horizon - past.time[join] < span / 16
        seats[seat, 0], seats[seat, 1], known = members[place], link - first, link - first
        seat_of[members[place]] = (seat + 1) * (members[place] >= 0)
        for column, value in enumerate(
            (np.log1p(known), 1.0 * (known == 0), np.log1p(depth / max(known, 1)), np.log1p(lately))
        ):
            crowd[column] += value / count
    used[0], used[1] = count, filled


@kernel
def _weigh(past: History, table: _Table, horizon: float, span: float, crowd: Floats) -> None:
    """Turn each past cascade's overlap with the members into its likeness to theirs, and total these."""
    views, count = table.views, table.used[0]
    for slot in range(table.used[1]):
        cascade = table.slots[slot, 0]
        size = size_by(past.cascade_indptr, past.cascade_time, cascade, horizon)
        ago = (horizon - past.cascade_time[past.cascade_indptr[cascade] + size // 2]) / span
        similar = views[slot, 0] ** 2 / (count * (size + _PRIOR))
        views[slot, 2], views[slot, 3] = similar, (100 * similar) ** 2
        views[slot, 4], views[slot, 5] = views[slot, 1] ** 2 / (size + _PRIOR), similar / (1 + 8 * ago) ** 2
        for view in range(_VIEW_COUNT):
            crowd[_MEMBER_COUNT + view] += views[slot, view]
        log_size = np.log(np.float32(size))
        crowd[-3] += views[slot, 2] * log_size
        crowd[-2] += views[slot, 3] * log_size
        crowd[-1] = max(crowd[-1], similar)
    crowd[-3] /= crowd[_MEMBER_COUNT + 2] + 1e-12
    crowd[-2] /= crowd[_MEMBER_COUNT + 3] + 1e-12


@kernel
def _share(
    past: History, table: _Table, user: int, horizon: float, span: float, shared: Floats, crowd: Floats, similar: Floats
) -> int:
    """Count what the user shares with each seat, and their part in the like cascades. Returns their joins."""
    _, start, end = recalled(past.indptr, past.time, user, horizon)
    links = table.links
    for join in range(start, end):
        if table.seat_of[past.source[join]]:
            shared[table.seat_of[past.source[join]] - 1, 5] += 1
        slot, place = table.slot_of[past.cascade[join]] - 1, past.place[join]
        if slot < 0:
            continue
        size = size_by(past.cascade_indptr, past.cascade_time, past.cascade[join], horizon)
        rarity = np.float32(1 / np.sqrt(size + _PRIOR))
        lately = np.float32(1 / (1 + 8 * (horizon - past.time[join]) / span) ** 2)
        link, behind, met = table.slots[slot, 1], 0, 0
        while link >= 0:
            seat, gap = links[link, 0], place - links[link, 1]
            after = np.float32(gap > 0)
            shared[seat, 0] += after
            shared[seat, 1] += after / np.float32(max(gap, 1))
            shared[seat, 2] += 1 - after
            shared[seat, 3] += rarity
            shared[seat, 4] += after * lately
            link, behind, met = links[link, 2], behind + (gap > 0), met + 1
        for view in range(_VIEW_COUNT):
            share = table.views[slot, view] / (crowd[_MEMBER_COUNT + view] + 1e-12)
            similar[view] += share
            similar[_VIEW_COUNT + view] += share * (behind / met) ** 2
        similar[-2] = max(similar[-2], table.views[slot, 2] / (crowd[-1] + 1e-12))
    return end - start


@kernel
def _gather(table: _Table, joined: int, patience: float, shared: Floats, followed: Bools, pairs: Floats) -> float:
    """Sum the pairs up in each way of `_OVER`, and clear them. Returns the share of members that the user has met."""
    count, met, newest = table.used[0], 0, True
    for seat in range(count):
        if shared[seat, 3] + shared[seat, 5] > 0:
            met += 1
            theirs = table.seats[seat, 1] + _PRIOR
            latest = 1 / (1 + seat / 4) ** 2
            just_now, not_long_ago = (
                1 / (1 + 32 * table.waited[seat] / patience) ** 2,
                1 / (1 + 2 * table.waited[seat] / patience) ** 2,
            )
            for pair in range(_PAIR_COUNT):
                value = shared[seat, pair] / (np.sqrt(theirs * (joined + 1)) if pair == 3 else theirs)
                at, shared[seat, pair] = pair * _OVER_COUNT, 0
                pairs[at] += value / np.sqrt(count)
                pairs[at + 1] = max(pairs[at + 1], value)
                pairs[at + 2] += value * latest
                pairs[at + 3] += value * followed[seat]
                pairs[at + 4] = max(pairs[at + 4], value * followed[seat])
                pairs[at + 5] += value * (followed[seat] and newest)
                pairs[at + 6] += value * (seat == count - 1)
                pairs[at + 7] += value * just_now
                pairs[at + 8] += value * not_long_ago
        newest &= not followed[seat]
        followed[seat] = False
    return met / max(count, 1)
