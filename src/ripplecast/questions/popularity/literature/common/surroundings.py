"""A sample of the follower graph within two hops of each cascade, as it was known when the original was posted."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ripplecast.arrays import Array, Bools, Floats, Ints, offsets, owners, spans
from ripplecast.corpus.ties import ties
from ripplecast.corpus.view import Corpus, derived
from ripplecast.ids import UNKNOWN
from ripplecast.questions.popularity.events import places
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.common.vocabulary import parents

TRAITS = 5
_MEMBERS = 32  # sampled of each cascade, besides its author
_FOLLOWERS = (4, 2)  # sampled of each user, at each hop


@dataclass(frozen=True)
class Surroundings:
    """Row r holds the nodes `nodes[r]:nodes[r + 1]`, and likewise its edges, whose ends count from its first node."""

    nodes: Ints
    member: Bools
    stands_for: Floats  # the number of users, since each node is a sample
    traits: Floats  # whether author, member or stand-in; log direct reposts drawn; log followers
    edges: Ints
    source: Ints
    target: Ints

    def batch(self, rows: Ints) -> list[Array]:
        """These rows as one graph: each node's row, membership, weight and traits, then each edge's ends."""
        sizes, links = (indptr[rows + 1] - indptr[rows] for indptr in (self.nodes, self.edges))
        nodes, edges = spans(self.nodes[rows], sizes), spans(self.edges[rows], links)
        shift = np.repeat(offsets(sizes)[:-1], links)
        columns = [column[nodes] for column in (self.member, self.stands_for, self.traits)]
        return [owners(offsets(sizes)), *columns, self.source[edges] + shift, self.target[edges] + shift]


def surroundings(examples: Examples) -> Surroundings:
    """A node is named by a key: a row's number times `span`, plus a user's, or beyond them a stand-in's place."""
    events, followers = examples.events, _followers(examples.corpus)
    people, time = len(examples.corpus.people), np.nan_to_num(examples.time, nan=-np.inf)
    span, reposts = people + _MEMBERS + 1, events.lengths - 1
    sampled = np.minimum(reposts, _MEMBERS)
    row = owners(offsets(sampled + 1))
    turn, stride = spans(np.zeros_like(sampled), sampled + 1), (reposts / np.maximum(sampled, 1))[row]
    entry = events.indptr[row] + np.ceil(turn * stride - 1e-9).astype(np.int64)
    known = events.user[entry] != UNKNOWN
    row, turn, entry, weight = row[known], turn[known], entry[known], np.where(turn, stride, 1)[known]

    members, stand_ins = row * span + events.user[entry], row * span + people + turn
    keys, weights, links = [members, stand_ins], [weight, weight], [(members, stand_ins)]
    for most in _FOLLOWERS:
        hop, first = np.unique(keys[0 if len(keys) == 2 else -1], return_index=True)
        start, count = followers.known(hop % span, time[hop // span])
        taken = np.minimum(count, most)
        source = np.repeat(hop, taken)
        keys.append(source // span * span + followers.users[spans(start + count - taken, taken)])
        weight = np.repeat(weight[first] * count / np.maximum(taken, 1), taken)
        weights.append(weight)
        links.append((source, keys[-1]))

    nodes, first = np.unique(np.concatenate(keys), return_index=True)
    row, user = np.divmod(nodes, span)
    joined = (events.owner * span + events.user)[events.user != UNKNOWN]
    member, drawn = np.isin(nodes, joined), np.zeros(len(nodes))
    drawn[np.searchsorted(nodes, members)] = np.bincount(parents(events), events.weight, len(events.age))[entry]
    audience = followers.known(np.minimum(user, people), time[row])[1]
    traits = user == events.user[events.indptr[row]], member, user >= people, np.log1p(drawn), np.log1p(audience)

    ends = [np.searchsorted(nodes, np.concatenate(side)) for side in zip(*links, strict=True)]
    source, target = np.divmod(np.unique(ends[0] * len(nodes) + ends[1]), max(len(nodes), 1))
    starts, edges = (offsets(np.bincount(rows, minlength=len(examples))) for rows in (row, row[source]))
    weight, shift = np.concatenate(weights)[first], starts[row[source]]
    return Surroundings(starts, member, weight, np.column_stack(traits), edges, source - shift, target - shift)


@dataclass(frozen=True)
class _Followers:
    """Each user's, in the order in which they became known. One more user, with none, comes last."""

    indptr: Ints
    users: Ints
    since: Floats

    def known(self, user: Ints, time: Floats) -> tuple[Ints, Ints]:
        """Where each user's followers start, and how many were known by then."""
        start = self.indptr[user]
        return start, places(self.since, start, self.indptr[user + 1], time) - start


@derived
def _followers(corpus: Corpus) -> _Followers:
    graph = ties(corpus).followers
    order = np.lexsort((graph.weights, graph.sources))
    return _Followers(np.append(graph.indptr, graph.edges), graph.indices[order], graph.weights[order])
