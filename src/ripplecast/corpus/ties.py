"""Who sees whom. Nodes are numbers in `corpus.people`, and an edge runs from a user to someone whom they heed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ripplecast.arrays import Array, Bools, Floats, Ints, offsets, owners
from ripplecast.corpus.cascades import joins
from ripplecast.corpus.keeping import kept
from ripplecast.corpus.view import Corpus, derived
from ripplecast.graph.adjacency import Graph
from ripplecast.ids import UNKNOWN, Ids, or_null
from ripplecast.kernels import kernel
from ripplecast.saved import saved

JUST_AHEAD = 10  # places in a cascade
_LEAST_FOLLOWED = 0.1  # of reposts are by someone who follows anyone, or the follow graph is filled in

Edges = tuple[Ints, Ints, Floats]  # who, whom and when


@saved
@dataclass(frozen=True)
class Ties:
    """Each edge's weight is the time from which it is known: minus infinity for a follow or an undated post."""

    followees: Graph
    inferred: bool  # whether any come from posts, and not from a follow graph

    @cached_property
    def followers(self) -> Graph:
        return self.followees.reversed()

    def as_of(self, time: float) -> Graph:
        """The ties known by then, from follower to followee, each with weight 1."""
        known = self.followees.where(self.followees.weights <= time)
        return Graph(known.indptr, known.indices, np.ones(known.edges))


@derived
def follow_graph(corpus: Corpus) -> Graph:
    """From follower to followee."""
    follower, followee = (corpus.people.index(corpus.follows[name]) for name in ("follower_id", "followee_id"))
    return Graph.of(follower, followee, len(corpus.people), merge=np.maximum)


@derived
def repost_graph(corpus: Corpus) -> Graph:
    """From each user to those whom they reposted or quoted (directly, where that is known), weighted by how often."""
    posts = corpus.posts("kind", "root_id")
    roots = np.append(corpus.authors, UNKNOWN)[corpus.post_ids.index(posts["root_id"])]
    source = np.where(parent_authors(corpus) != UNKNOWN, parent_authors(corpus), roots)
    passed_on = posts["kind"].is_in(["repost", "quote"]).fill_null(False).to_numpy()
    return Graph.of(corpus.authors[passed_on], source[passed_on], len(corpus.people))


@derived
def parent_authors(corpus: Corpus) -> Ints:
    """For each post, the author of the one that it directly reposts, quotes or answers; else UNKNOWN.

    The nearest name in a `//@` chain counts before a `parent_id` that is missing or only names the original.
    """
    posts = corpus.posts("parent_id", "root_id", "chain")
    stated = np.append(corpus.authors, np.int32(UNKNOWN))[corpus.post_ids.index(posts["parent_id"])]
    chained = named_users(corpus, posts["chain"].list.first())
    vague = (stated == UNKNOWN) | posts["parent_id"].eq_missing(posts["root_id"]).to_numpy()
    return np.where(vague & (chained != UNKNOWN), chained, stated)


@derived
@kept
def ties(corpus: Corpus) -> Ties:
    """The follow graph; where that is absent or covers few of those who repost, with what the posts imply.

    A user heeds everyone whom they have directly reposted, quoted, answered or mentioned. Where a repost does not
    name its source, they heed whoever was the author, or just ahead of them, in two cascades.
    """
    follows, members = follow_graph(corpus), joins(corpus)
    given = follows.sources, follows.indices, np.full(follows.edges, -np.inf)
    reposters = members.user[np.arange(len(members.user)) != members.indptr[owners(members.indptr)]]
    if follows.edges and np.count_nonzero(follows.degrees[reposters]) >= _LEAST_FOLLOWED * len(reposters):
        return Ties(Graph(follows.indptr, follows.indices, given[2]), inferred=False)
    kinds: list[tuple[Array, ...]] = [given, _interactions(corpus), _habits(corpus)]
    who, whom, when = map(np.concatenate, zip(*kinds, strict=True))
    return Ties(Graph.of(who, whom, len(corpus.people), np.fmax(when, -np.inf), np.minimum), inferred=True)


def _interactions(corpus: Corpus) -> Edges:
    mentions = corpus.posts("mentions").with_row_index("row").drop_nulls().explode("mentions", empty_as_null=False)
    rows = np.concatenate([np.arange(len(corpus)), mentions["row"].to_numpy()])
    whom = np.concatenate([parent_authors(corpus), named_users(corpus, mentions["mentions"])])
    return corpus.authors[rows], whom, corpus.times[rows]


def named_users(corpus: Corpus, names: pl.Series) -> Ints:
    """The user with each display name, if only one has it, or else with that id."""
    found, given = np.full(len(names), UNKNOWN, np.int32), names.is_not_null().to_numpy()
    if given.any():
        names = names.drop_nulls()
        users = corpus.users.select("user_id", pl.col("name").str.to_lowercase()).drop_nulls()
        users = users.unique("name", keep="none")
        ids = users["user_id"].gather(or_null(Ids(users["name"]).index(names.str.to_lowercase())))
        found[given] = corpus.people.index(ids.fill_null(names))
    return found


def _habits(corpus: Corpus) -> Edges:
    members = joins(corpus)
    unsourced = np.flatnonzero(parent_authors(corpus)[members.post] == UNKNOWN)
    unsourced = unsourced[np.lexsort((members.time[unsourced], members.user[unsourced]))]
    by_user = offsets(np.bincount(members.user[unsourced], minlength=len(corpus.people)))
    heads = members.indptr[owners(members.indptr)]
    twice = np.zeros((len(unsourced), JUST_AHEAD + 1), bool)
    _mark_second_meetings(by_user, unsourced, heads, members.user, twice)
    turn, gap = np.nonzero(twice)
    join = unsourced[turn]
    return members.user[join], members.user[np.where(gap == 0, heads[join], join - gap)], members.time[join]


@kernel
def _mark_second_meetings(by_user: Ints, joined: Ints, heads: Ints, user: Ints, twice: Bools) -> None:
    """Column 0 stands for the author, and any other for the member that many places ahead."""
    met_by, meetings = np.full(len(by_user), -1), np.zeros(len(by_user), np.int64)
    for follower in range(len(by_user) - 1):
        for turn in range(by_user[follower], by_user[follower + 1]):
            join = joined[turn]
            for gap in range(min(JUST_AHEAD + 1, join - heads[join])):
                other = user[join - gap if gap else heads[join]]
                meetings[other] = meetings[other] + 1 if met_by[other] == follower else 1
                met_by[other] = follower
                twice[turn, gap] = meetings[other] == 2
