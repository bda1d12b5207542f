"""Labelled exposures from the stored cascades. Each is pictured when it happened, whatever its label."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.random import Generator

from ripplecast.arrays import Floats, Ints, offsets, owners
from ripplecast.corpus.cascades import cascades, joins
from ripplecast.corpus.view import Corpus, derived
from ripplecast.errors import TooLittleData
from ripplecast.graph.adjacency import Graph
from ripplecast.ids import UNKNOWN
from ripplecast.questions.influence.draws import Draws, Patience
from ripplecast.questions.influence.exposures import Exposures, places_after
from ripplecast.questions.influence.question import NO_REPOSTS

MOST_LOOKED_UP = 2_000_000  # exposures whose outcome is looked up, before any are thinned out
_LEAST_RIPE = 0.3  # an exposure is left out where less than this share of joins would have shown yet
_NON_JOINERS = 3  # for each bystander who joins


@derived
def repost_times(corpus: Corpus) -> Floats:
    """The times of all joins but the authors', in order. The store's progress is measured along these."""
    members = joins(corpus)
    times = np.sort(np.delete(members.time, members.indptr[:-1][np.diff(members.indptr) > 0]))
    if not len(times):
        raise TooLittleData(NO_REPOSTS)
    return times


def time_at(corpus: Corpus, share: float) -> float:
    """When this share of the reposts had been made."""
    times = repost_times(corpus)
    return float(times[min(int(share * len(times)), len(times) - 1)])


def cascade_of(corpus: Corpus, join: Ints) -> Ints:
    return _owners(corpus)[join]


def find_joins(corpus: Corpus, cascade: Ints, user: Ints) -> Ints:
    """Each user's join of each cascade, or UNKNOWN."""
    (keys, order), wanted = _memberships(corpus), cascade << 32 | user
    place = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[place] == wanted, order[place], UNKNOWN)


def exposed(
    corpus: Corpus, followers: Graph, sources: Ints, horizon: Floats, rng: Generator, most: int = MOST_LOOKED_UP
) -> Draws:
    """An even sample of the followers of these joins' users, by the ties known at each join's horizon."""
    users = joins(corpus).user[sources]
    ends = offsets(followers.degrees[users])
    count = min(ends[-1], most)
    picks = (np.arange(count) * ends[-1] + rng.integers(max(ends[-1], 1), size=count)) // max(count, 1)
    source = owners(np.searchsorted(picks, ends))
    edge = followers.indptr[users[source]] + picks - ends[source]
    known = followers.weights[edge] <= horizon[sources[source]]
    return _outcomes(corpus, sources[source[known]], followers.indices[edge[known]])


def later_on(corpus: Corpus, draws: Draws, rng: Generator) -> Draws:
    """The same users at a later join of the same cascade, unless they have joined by then."""
    members = joins(corpus)
    left = members.indptr[cascade_of(corpus, draws.join) + 1] - draws.join - 1
    moved = replace(draws, join=draws.join + np.ceil(left ** rng.random(len(draws))).astype(np.int64))[left > 0]
    return moved[moved.joined > members.time[moved.join]]


def bystanders(corpus: Corpus, sources: Ints, most: int, rng: Generator) -> Draws:
    """Anyone at all at these joins, tied to a member or not: some who join later, and more who never do."""
    members, people = joins(corpus), len(corpus.people)
    ends = members.indptr[cascade_of(corpus, sources) + 1]
    first = places_after(members.time, sources, ends, members.time[sources])
    later = offsets(ends - first)
    picks = np.sort(rng.choice(later[-1], min(most // (1 + _NON_JOINERS), later[-1]), replace=False))
    source, count = owners(np.searchsorted(picks, later)), _NON_JOINERS * len(picks)
    joiners = _outcomes(corpus, sources[source], members.user[first[source] + picks - later[source]])
    others = _outcomes(corpus, rng.choice(sources, count), rng.integers(people, size=count))
    found = joiners + others[~others.label]
    return replace(found, offset=found.offset + np.log(len(sources) * people / (_NON_JOINERS * max(later[-1], 1))))


def patience_of(corpus: Corpus, draws: Draws) -> Patience:
    at = joins(corpus).time[draws.join]
    return Patience.fit(draws.joined - at, repost_times(corpus)[-1] - at)


def ripened(corpus: Corpus, draws: Draws, patience: Patience) -> Draws:
    """Allow for the joins that have had no time to show: "not yet" is not "never"."""
    ripe = patience.share_within(repost_times(corpus)[-1] - joins(corpus).time[draws.join])
    kept = draws[ripe >= _LEAST_RIPE]
    return replace(kept, offset=kept.offset + np.log(ripe[ripe >= _LEAST_RIPE]))


def exposures_of(corpus: Corpus, draws: Draws, horizon: Floats) -> Exposures:
    """`horizon` has a time for each draw."""
    members, cascade = joins(corpus), cascade_of(corpus, draws.join)
    start, at = members.indptr[cascade], members.time[draws.join]
    end = places_after(members.time, draws.join + 1, members.indptr[cascade + 1], at)
    return Exposures(members.user, members.time, cascade_texts(corpus), start, end, draws.user, at, horizon, cascade)


@derived
def cascade_texts(corpus: Corpus) -> pl.Series:
    found = cascades(corpus)
    return corpus.take(found.post[found.heads], "text").to_series()


def _outcomes(corpus: Corpus, join: Ints, user: Ints) -> Draws:
    """Look up what these users did, and leave out those who had already joined."""
    times, theirs = joins(corpus).time, find_joins(corpus, cascade_of(corpus, join), user)
    draws = Draws(join, user.astype(np.int32), np.where(theirs == UNKNOWN, np.inf, times[theirs]), np.zeros(len(join)))
    return draws[draws.joined > times[join]]


@derived
def _owners(corpus: Corpus) -> Ints:
    return owners(joins(corpus).indptr)


@derived
def _memberships(corpus: Corpus) -> tuple[Ints, Ints]:
    keys = _owners(corpus) << 32 | joins(corpus).user
    order = np.argsort(keys)
    return keys[order], order
