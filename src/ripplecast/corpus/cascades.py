"""Every original with its reposts, laid end to end in arrays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from ripplecast.arrays import Bools, Floats, Ints, offsets, owners
from ripplecast.corpus.keeping import kept
from ripplecast.corpus.view import Corpus, derived
from ripplecast.ids import UNKNOWN, Ids
from ripplecast.saved import saved


@saved
@dataclass(frozen=True)
class Cascades:
    """Cascade c holds the entries `indptr[c]:indptr[c + 1]`: its original, then its reposts by time and id.

    Cascades are in the order of their originals, and include originals that nobody reposted. Those whose original is
    not in the corpus come first, and its entry is unknown in every way.
    """

    ids: Ids  # the originals' ids
    indptr: Ints
    post: Ints  # each entry's row in the corpus, or UNKNOWN
    user: Ints  # its author's number in `corpus.people`, or UNKNOWN
    time: Floats  # Unix seconds, or NaN
    parent: Ints  # the entry that it reposts: the original where that is not known, and itself for an original
    depth: Ints  # 0 for an original
    of_post: Ints  # the cascade of each row of the corpus; UNKNOWN for replies, quotes and reposts with no root

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def heads(self) -> Ints:
        """The entry of each cascade's original."""
        return self.indptr[:-1]

    @property
    def sizes(self) -> Ints:
        """The number of reposts held."""
        return np.diff(self.indptr) - 1

    def posts_in(self, chosen: Bools) -> Bools:
        """Which rows of the corpus belong to the chosen cascades, for `corpus.where`."""
        return np.append(chosen, False)[self.of_post]


@saved
@dataclass(frozen=True)
class Joins:
    """Each user's first dated post in each cascade, the author first. Cascades are numbered as in `Cascades`."""

    indptr: Ints
    post: Ints
    user: Ints
    time: Floats


@derived
@kept
def cascades(corpus: Corpus) -> Cascades:
    links = corpus.posts("kind", "root_id", "parent_id")
    is_repost = links["kind"].eq_missing("repost").to_numpy()
    absent, root, parent = _links(corpus, links, is_repost)

    # Nodes are the absent originals followed by the rows, so sorting by node keeps the order of time.
    shift, nodes = len(absent), np.arange(len(absent) + len(corpus))
    top = _top(np.where(root != UNKNOWN, root, np.where(parent != UNKNOWN, parent, nodes)))[0]
    is_head = np.concatenate([np.ones(shift, bool), links["kind"].eq_missing("original").to_numpy()])
    is_head[top[top != nodes]] = True  # a quote, a reply or a rootless repost that others repost
    is_head &= top == nodes
    number = np.where(is_head[top], np.cumsum(is_head)[top] - 1, UNKNOWN)

    members = np.flatnonzero(number != UNKNOWN)
    members = members[np.argsort(2 * number[members] + ~is_head[members], kind="stable")]
    indptr = offsets(np.bincount(number[members], minlength=int(is_head.sum())))
    post = np.maximum(members - shift, UNKNOWN).astype(np.int32)
    time = np.append(corpus.times, np.nan)[post]
    entry = np.full(len(nodes) + 1, UNKNOWN)
    entry[members] = np.arange(len(members))
    parent, depth = sound_parents(entry[parent[members]], indptr, time)

    ids = pl.concat([absent.values, corpus.post_ids[post[indptr[shift:-1]]].alias(absent.values.name)])
    user = np.append(corpus.authors, np.int32(UNKNOWN))[post]
    return Cascades(Ids(ids), indptr, post, user, time, parent, depth, number[shift:].astype(np.int32))


@derived
@kept
def joins(corpus: Corpus) -> Joins:
    found = cascades(corpus)
    cascade = owners(found.indptr)
    usable = np.flatnonzero((found.user != UNKNOWN) & ~np.isnan(found.time))
    pair = cascade[usable] * len(corpus.people) + found.user[usable]
    first = usable[pl.Series(pair).is_first_distinct().to_numpy()]
    indptr = offsets(np.bincount(cascade[first], minlength=len(found)))
    return Joins(indptr, found.post[first], found.user[first], found.time[first])


def _links(corpus: Corpus, links: pl.DataFrame, is_repost: Bools) -> tuple[Ids, Ints, Ints]:
    """The originals that are named but absent, and each node's root and parent as nodes."""
    root, parent = corpus.post_ids.index(links["root_id"]), corpus.post_ids.index(links["parent_id"])
    lost = is_repost & (root == UNKNOWN) & links["root_id"].is_not_null().to_numpy()
    absent = Ids.of(links["root_id"].filter(lost))
    root, parent = (np.where(is_repost & (rows != UNKNOWN), rows + len(absent), UNKNOWN) for rows in (root, parent))
    root[lost] = absent.index(links["root_id"].filter(lost))
    none = np.full(len(absent), UNKNOWN)
    return absent, np.concatenate([none, root]), np.concatenate([none, parent])


def sound_parents(named: Ints, indptr: Ints, time: Floats) -> tuple[Ints, Ints]:
    """Parents and depths. A parent that is later, in another cascade or in a loop gives way to the original."""
    cascade = owners(indptr)
    head = indptr[cascade]
    sound = (named != UNKNOWN) & (cascade[named] == cascade) & ~(time[named] > time) & (np.arange(len(head)) != head)
    parent = np.where(sound, named, head)
    top, depth = _top(parent)
    if (looped := top != head).any():
        parent[looped] = head[looped]
        depth = _top(parent)[1]
    return parent.astype(np.int32), depth.astype(np.int32)


def _top(up: Ints) -> tuple[Ints, Ints]:
    """Where following `up` ends, and after how many steps, by doubling the stride. A loop ends anywhere in itself."""
    steps = (up != np.arange(len(up))).astype(np.int64)
    for _ in range(len(up).bit_length()):
        further = up[up]
        if np.array_equal(further, up):
            break
        steps, up = steps + steps[up], further
    return up, steps
