"""From a cascade so far to a few hundred candidates and their features, without looking at every user."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus.prefixes import Prefixes
from ripplecast.ids import UNKNOWN
from ripplecast.kernels import kernel
from ripplecast.questions.spread import votes
from ripplecast.questions.spread.echoes import Echoes, echoes_of
from ripplecast.questions.spread.evidence import Evidence
from ripplecast.questions.spread.features import CONTEXT, FEATURES, describe_rhythm, describe_row, describe_users
from ripplecast.questions.spread.likeness import MEASURES, vote_alike
from ripplecast.questions.spread.tally import BARRED, FIRST, Tally, clear, new_tally, rank
from ripplecast.questions.spread.votes import KINDS, Row
from ripplecast.times import HOUR

SIZE = 500
_VOTED_LINES, _CHAIN_LINES = 60_000, 20_000  # more than the voters can fill
_ROWS_AT_ONCE = 16


class Asked(NamedTuple):
    indptr: Ints
    user: Ints
    time: Floats
    last: Floats
    own: Ints
    similar: Ints  # the chains with the nearest texts
    likeness: Floats
    places: Ints  # of the shortlist, to describe: for each row, or one list for all
    truth: Ints  # in training, the true user, who is described first in place of `places[0]`; else `UNKNOWN`

    @classmethod
    def of(
        cls, prefixes: Prefixes, last: Floats, own: Ints, similar: tuple[Ints, Floats], places: Ints, truth: Ints
    ) -> Asked:
        """Always in the same types, so that the kernels are compiled once."""
        own, nearest, places, truth = (np.array(part, np.int32, order="C") for part in (own, similar[0], places, truth))
        return cls(prefixes.indptr, prefixes.user, prefixes.time, last, own, nearest, similar[1], places, truth)


class Shortlists(NamedTuple):
    """For some rows, the candidates at the wanted places of their shortlists; `UNKNOWN` beyond the end."""

    user: Ints
    features: Floats
    context: Floats  # the features of the row itself


def shortlists(evidence: Evidence, asked: Asked, size: int) -> Iterator[tuple[slice, Shortlists]]:
    """A few rows at a time, which fit in the processor's cache."""
    history, people, wanted = evidence.history, len(evidence.timeline.busiest), asked.places.shape[1]
    echoes = echoes_of(history, np.unique(asked.user[asked.user != UNKNOWN]))
    tallies = new_tally(people, _VOTED_LINES + size, KINDS), new_tally(len(history.freshness), _CHAIN_LINES, MEASURES)
    for first in range(0, len(asked.last), _ROWS_AT_ONCE):
        count = min(_ROWS_AT_ONCE, len(asked.last) - first)
        found = Shortlists(
            np.full((count, wanted), UNKNOWN, np.int32),
            np.ones((count, wanted, FEATURES), np.float32),
            np.ones((count, CONTEXT), np.float32),
        )
        _fill(evidence, echoes, asked, first, size, *tallies, found)
        np.log(found.features, out=found.features)
        np.log(found.context, out=found.context)
        yield slice(first, first + count), found


@kernel
def _fill(
    evidence: Evidence,
    echoes: Echoes,
    asked: Asked,
    first: int,
    size: int,
    tally: Tally,
    matches: Tally,
    found: Shortlists,
) -> None:
    history = evidence.history
    for offset in range(len(found.user)):
        number, context = first + offset, found.context[offset]
        start, end = asked.indptr[number], asked.indptr[number + 1]
        times = asked.time[start:end]
        row = Row(asked.user[start:end], times, asked.last[number], _pace(times, history.gap), asked.own[number])
        _bar(row, tally.line, BARRED)
        votes.vote_neighbours(history, row, tally)
        votes.vote_echoes(echoes, row, tally)
        best, best_tail = vote_alike(history, row, matches, tally)
        votes.vote_regulars(history, row, tally)
        votes.vote_texts(history, asked.similar[number], asked.likeness[number], row, tally)
        votes.vote_active(evidence.timeline, row, size, tally)
        votes.vote_follows(evidence.follows.followers, votes.FOLLOWER, row, tally)
        votes.vote_follows(evidence.follows.followees, votes.FOLLOWEE, row, tally)
        scale = _weigh(tally, context)
        hours = evidence.habits.hours[int((row.last + min(row.pace, HOUR)) // HOUR) % 24]
        places = asked.places[number % len(asked.places)]
        _choose(tally, scale, hours, size, places, asked.truth[number], found.user[offset])
        describe_users(evidence, row, tally, scale, hours, found.user[offset], found.features[offset])
        describe_rhythm(evidence.timeline, row, found.user[offset], history.gap, found.features[offset])
        describe_row(evidence, row, best, best_tail, context)
        clear(tally)
        _bar(row, tally.line, 0)


@kernel
def _weigh(tally: Tally, totals: Floats) -> Floats:
    """What makes each kind of vote sum to 1."""
    table, scale = tally.table, np.zeros(KINDS, np.float32)
    for at in range(np.uint64(FIRST), np.uint64(tally.item[0])):
        for kind in range(np.uint64(table.shape[1])):
            scale[kind] += table[at, kind]
    for kind in range(KINDS):
        totals[kind] = 1e-3 + scale[kind]
        scale[kind] = 1 / (scale[kind] + 1e-12)
    return scale


@kernel
def _choose(tally: Tally, scale: Floats, hours: Floats, size: int, places: Ints, truth: int, users: Ints) -> None:
    """The shortlist has the most votes, weighed by who is about at this hour."""
    table, item, score = tally.table, tally.item, tally.score
    for at in range(np.uint64(FIRST), np.uint64(item[0])):
        total = np.float32(1e-9)
        for kind in range(np.uint64(table.shape[1])):
            total += table[at, kind] * scale[kind]
        score[at] = total * hours[np.uint32(item[at])]
    best = tally.best[: min(rank(tally), size)]
    for column, place in enumerate(places):
        if place < len(best):
            users[column] = item[best[place]]
    if truth != UNKNOWN:
        users[0] = UNKNOWN
        for at in best:
            if item[at] == truth:
                users[0] = truth


@kernel
def _pace(times: Floats, gap: float) -> float:
    """The geometric mean of the last few gaps and the usual one."""
    total, weight = 0.5 * np.log(gap), 0.5
    for back in range(1, min(len(times), 7)):
        total += np.log(times[-back] - times[-back - 1] + 0.02 * gap) / back
        weight += 1 / back
    return np.exp(total / weight)


@kernel
def _bar(row: Row, line: Ints, mark: int) -> None:
    for user in row.user:
        if user != UNKNOWN:
            line[user] = mark
