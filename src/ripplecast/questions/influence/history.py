"""Each user's joins in order of time, so that their past can be read as of any moment."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ripplecast.arrays import Floats, Ints, offsets, owners
from ripplecast.corpus.cascades import joins
from ripplecast.corpus.ties import parent_authors, ties
from ripplecast.corpus.view import Corpus, derived
from ripplecast.questions.influence.exposures import places_after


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


def joins_by(corpus: Corpus, users: Ints, horizon: Floats) -> Ints:
    """How many cascades each user had joined."""
    past = history(corpus)
    return _counts_by(past.indptr, past.time, users, horizon)


def followees_by(corpus: Corpus, users: Ints, horizon: Floats) -> Ints:
    return _counts_by(ties(corpus).followees.indptr, _tie_times(corpus)[0], users, horizon)


def followers_by(corpus: Corpus, users: Ints, horizon: Floats) -> Ints:
    return _counts_by(ties(corpus).followers.indptr, _tie_times(corpus)[1], users, horizon)


@derived
def _tie_times(corpus: Corpus) -> list[Floats]:
    """When each user's ties to followees, and to followers, came to be known, in order."""
    known = ties(corpus)
    return [
        graph.weights[np.lexsort((graph.weights, graph.sources))] if known.inferred else graph.weights
        for graph in (known.followees, known.followers)
    ]


def _counts_by(indptr: Ints, times: Floats, users: Ints, horizon: Floats) -> Ints:
    start, end = indptr[np.maximum(users, 0)], indptr[users + 1]
    return places_after(times, start, end, horizon) - start
