"""What `auto` knows of the past, as the arrays that its kernels read. Users are numbers in `corpus.people`."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ripplecast.arrays import Bools, Floats, Ints, offsets, owners
from ripplecast.corpus.ties import follow_graph, parent_authors
from ripplecast.corpus.view import Corpus
from ripplecast.ids import UNKNOWN
from ripplecast.kernels import kernel
from ripplecast.questions.spread.chains import chains
from ripplecast.saved import saved

_FADE = 0.15  # a chain counts 1/e once this share of all chains has started after it


@saved
class History(NamedTuple):
    """Chains, and the inverted index from users to their entries."""

    indptr: Ints
    user: Ints
    time: Floats
    chain: Ints
    source: Ints  # the user whose repost an entry reposts, where known
    user_indptr: Ints
    user_entry: Ints  # oldest chain first
    freshness: Floats  # of each chain: 1 for the newest
    gap: float


@saved
class Timeline(NamedTuple):
    """All dated posts, by time and by user. Only what precedes an asked row's last time is ever read."""

    user: Ints
    time: Floats
    user_indptr: Ints
    user_time: Floats
    starts: Floats  # of the chains
    busiest: Ints  # everyone, by their number of chains


@saved
class Links(NamedTuple):
    indptr: Ints
    user: Ints


@saved
class Follows(NamedTuple):
    """The busiest users come first in each list, since a celebrity's is read only in part."""

    followers: Links
    followees: Links


def history_of(corpus: Corpus, count: int, until: float = np.inf) -> History:
    """The first `count` chains, as far as they had got by `until`."""
    found = chains(corpus)
    entries = np.flatnonzero(found.time[: found.indptr[count]] <= until)
    chain = owners(found.indptr[: count + 1])[entries].astype(np.int32)
    user = found.user[entries]
    user_indptr, user_entry = group(user, len(corpus.people))
    freshness = np.exp((np.arange(count) + 1 - count) / (_FADE * count)).astype(np.float32)
    indptr = offsets(np.bincount(chain, minlength=count))
    source = parent_authors(corpus)[found.post[entries]].astype(np.int32)
    source[source == found.user[found.indptr[chain]]] = UNKNOWN  # many crawlers name the original for every repost
    return History(indptr, user, found.time[entries], chain, source, user_indptr, user_entry, freshness, found.gap)


def timeline_of(corpus: Corpus, history: History, visible: Bools, starts: Floats) -> Timeline:
    posts = np.flatnonzero(visible & (corpus.authors != UNKNOWN) & ~np.isnan(corpus.times))
    user, time = corpus.authors[posts], corpus.times[posts]
    user_indptr, order = group(user, len(corpus.people))
    counts = np.minimum(np.diff(history.user_indptr), np.iinfo(np.int16).max).astype(np.int16)  # sorts by radix
    return Timeline(user, time, user_indptr, time[order], starts, np.argsort(-counts, kind="stable").astype(np.int32))


def follows_of(corpus: Corpus, busiest: Ints) -> Follows:
    graph = follow_graph(corpus)
    follower, followee = graph.sources.astype(np.int32), graph.indices
    place = np.empty_like(busiest)
    place[busiest] = np.arange(len(busiest))

    def links(source: Ints, target: Ints) -> Links:
        by_place = group(place[target], len(place))[1]
        indptr, order = group(source[by_place], len(place))
        return Links(indptr, target[by_place[order]])

    return Follows(links(followee, follower), links(follower, followee))


def group(keys: Ints, count: int) -> tuple[Ints, Ints]:
    """Where each key's positions start, and the positions by key, in their own order."""
    indptr = offsets(np.bincount(keys, minlength=count))
    return indptr, _scatter(np.array(keys, np.int32), indptr.copy(), np.empty(len(keys), np.int32))


@kernel
def _scatter(keys: Ints, free: Ints, order: Ints) -> Ints:
    for position in range(len(keys)):
        order[free[keys[position]]] = position
        free[keys[position]] += 1
    return order
