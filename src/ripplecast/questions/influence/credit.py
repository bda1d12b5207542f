"""Who brought whom into each cascade, and how many they can be expected to bring into later ones."""

from __future__ import annotations

import heapq
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ripplecast.arrays import Array, Bools, Floats, Ints, offsets, owners
from ripplecast.corpus.cascades import cascades, joins
from ripplecast.corpus.ties import parent_authors, ties
from ripplecast.corpus.view import Corpus, derived
from ripplecast.graph.adjacency import Graph
from ripplecast.ids import UNKNOWN
from ripplecast.questions.influence.exposures import Exposures
from ripplecast.questions.influence.replay import cascade_of, find_joins, repost_times

HOPS = 3  # an account is credited with those whom it brings in, and two more generations
AHEAD = 0.25  # forecasts cover the time in which the store would gain this share of its reposts again
MEMORY = 0.5  # a repost's weight falls by a factor e over this share of the store's reposts
_AT_ONCE = 500_000


@derived
def bringers(corpus: Corpus) -> Ints:
    """For each join, the join that brought it in: the one reposted, else the latest followee's, else the author's."""
    members, found = joins(corpus), cascades(corpus)
    join = np.arange(len(members.user))
    cascade = cascade_of(corpus, join)
    head = members.indptr[cascade]
    source = find_joins(corpus, cascade, parent_authors(corpus)[members.post])
    source[source >= join] = UNKNOWN
    open_joins = np.flatnonzero((source == UNKNOWN) & (join > head))
    for start in range(0, len(open_joins), _AT_ONCE):
        some = open_joins[start : start + _AT_ONCE]
        before = np.nextafter(members.time[some], -np.inf)
        rows = Exposures(
            members.user, members.time, pl.Series(), head[some], some, members.user[some], before, before, some
        )
        indptr, places = rows.active(ties(corpus).followees)
        np.maximum.at(source, some[owners(indptr)], places)
    by_author = (source == UNKNOWN) & (join > head) & (members.post[head] == found.post[found.heads[cascade]])
    return np.where(by_author, head, source)


@dataclass(frozen=True)
class Credit:
    """Pairs of an account and a join downstream of its own."""

    account: Ints
    join: Ints
    direct: Bools
    user: Ints  # of every join
    rate: Floats  # of every join: how often its like is expected in the time ahead
    people: int

    @classmethod
    def of(cls, corpus: Corpus, counted: Bools | None = None) -> Credit:
        """`counted` marks the joins that earn credit; by default all."""
        members, source, times = joins(corpus), bringers(corpus), repost_times(corpus)
        join = np.flatnonzero((source != UNKNOWN) & (True if counted is None else counted))
        generations = [(source[join], join)]
        for _ in range(HOPS - 1):
            above, join = source[generations[-1][0]], generations[-1][1]
            generations.append((above[above != UNKNOWN], join[above != UNKNOWN]))
        above, join = map(np.concatenate, zip(*generations, strict=True))
        age = 1 - np.searchsorted(times, members.time, side="right") / len(times)
        rate = AHEAD * np.exp(-age / MEMORY) / (MEMORY * -np.expm1(-1 / MEMORY))
        direct = np.arange(len(join)) < len(generations[0][1])
        return cls(members.user[above], join, direct, members.user, rate, len(corpus.people))

    @cached_property
    def audience(self) -> Graph:
        """From each account to those whom it has brought in, weighted by the expected rate."""
        return Graph.of(self.account, self.user[self.join], self.people, self.rate[self.join])

    @cached_property
    def expected(self) -> Array:
        """How many different people each account brings in over the time ahead, if each comes at a Poisson rate."""
        return np.bincount(self.audience.sources, -np.expm1(-self.audience.weights), self.people)

    def reached(self, accounts: Ints) -> int:
        """How many different people these accounts brought in between them."""
        return len(np.unique(self.audience.neighbours(accounts)))

    def seeds(self, count: int) -> tuple[Ints, Floats]:
        """Greedily, the accounts with the widest expected joint reach, and what each adds.

        A repost counts once, however many seeds are above it. Gains only shrink, so few need a second look (CELF).
        """
        downstream, indptr = self._downstream
        best = np.argsort(-self.expected, kind="stable")[: np.count_nonzero(self.expected)]
        queue = [(-self.expected[account], account) for account in best[: max(100 * count, 10_000)]]
        covered, missed = np.zeros(len(self.user), bool), np.ones(self.people)
        picks: dict[int, float] = {}
        while queue and len(picks) < count:
            account = heapq.heappop(queue)[1]
            new = downstream[indptr[account] : indptr[account + 1]]
            new = new[~covered[new]]
            users, which = np.unique(self.user[new], return_inverse=True)
            gains = missed[users] * -np.expm1(-np.bincount(which, self.rate[new]))
            if queue and (-gains.sum(), account) > queue[0]:
                heapq.heappush(queue, (-gains.sum(), account))
            else:
                picks[account], covered[new], missed[users] = gains.sum(), True, missed[users] - gains
        return np.array(list(picks), np.int64), np.array(list(picks.values()))

    @cached_property
    def _downstream(self) -> tuple[Ints, Ints]:
        pairs = np.sort(self.account.astype(np.int64) << 32 | self.join)
        return pairs & 0xFFFFFFFF, offsets(np.bincount(self.account, minlength=self.people))
