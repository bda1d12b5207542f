"""Each user's joins and ties in order of time, so that their past can be read as of any moment."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ripplecast.arrays import Floats, Ints, offsets, owners
from ripplecast.corpus.cascades import joins
from ripplecast.corpus.keeping import kept
from ripplecast.corpus.ties import parent_authors, ties
from ripplecast.corpus.view import Corpus, derived
from ripplecast.ids import UNKNOWN
from ripplecast.questions.influence.credit import bringers
from ripplecast.questions.influence.exposures import places_after
from ripplecast.saved import saved


@saved
class History(NamedTuple):
    """User u's joins are `indptr[u]:indptr[u + 1]`. `indptr` ends with two zeros, so that UNKNOWN has none."""

    indptr: Ints
    time: Floats
    cascade: Ints
    place: Ints  # 0 for the author
    log_age: Floats  # of the cascade, in seconds
    source: Ints  # whom they reposted, or UNKNOWN
    cascade_indptr: Ints  # these two are `Joins.indptr` and `Joins.time`
    cascade_time: Floats


@derived
@kept
def history(corpus: Corpus) -> History:
    members = joins(corpus)
    cascade = owners(members.indptr)
    order = np.argsort(members.user.astype(np.int64) << 32 | members.post)  # posts are numbered by time
    heads, time = members.indptr[cascade[order]], members.time[order]
    return History(
        np.append(offsets(np.bincount(members.user, minlength=len(corpus.people))), [0, 0]),
        time,
        cascade[order].astype(np.int32),
        (order - heads).astype(np.int32),
        np.log1p(np.maximum(time - members.time[heads], 0)).astype(np.float32),
        parent_authors(corpus)[members.post[order]],
        members.indptr,
        members.time,
    )


@saved
class Timelines(NamedTuple):
    """User u's events are `indptr[u]:indptr[u + 1]`, in order of time."""

    indptr: Ints
    time: Floats
    other: Ints  # the user on the other side of each

    @classmethod
    def of(cls, users: Ints, time: Floats, other: Ints, people: int) -> Timelines:
        order = np.lexsort((time, users)) if np.isfinite(time).any() else np.argsort(users, kind="stable")
        return cls(offsets(np.bincount(users, minlength=people)), time[order], other[order])


def count_by(events: History | Timelines, users: Ints, horizon: Floats) -> Ints:
    """How many events each user had had by their horizon."""
    start, end = events.indptr[np.maximum(users, 0)], events.indptr[users + 1]
    return places_after(events.time, start, end, horizon) - start


@derived
@kept
def followees(corpus: Corpus) -> Timelines:
    graph = ties(corpus).followees
    return Timelines.of(graph.sources, graph.weights, graph.indices, len(graph))


@derived
@kept
def followers(corpus: Corpus) -> Timelines:
    graph = ties(corpus).followers
    return Timelines.of(graph.sources, graph.weights, graph.indices, len(graph))


@derived
@kept
def recruits(corpus: Corpus) -> Timelines:
    """The joins that each user directly brought about."""
    members, source = joins(corpus), bringers(corpus)
    known = source != UNKNOWN
    return Timelines.of(members.user[source[known]], members.time[known], members.user[known], len(corpus.people))
