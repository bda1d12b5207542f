"""The remembered posts that vote for a draft's hashtags: those like it in words, author, hashtags or pictures."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ripplecast.arrays import Floats, Ints, offsets, owners
from ripplecast.ids import UNKNOWN
from ripplecast.questions.hashtags.ranking.loops import dot_pairs
from ripplecast.questions.hashtags.ranking.memory import Drafts, Memory
from ripplecast.text.nearest import Index, parts
from ripplecast.times import DAY, WEEK

VOTERS = 60
DEPTH = 400  # latest posts of each term that are compared
_TINY = np.float32(1e-9)


@dataclass(frozen=True)
class Voters:
    posts: Ints  # a row for each draft, padded with `UNKNOWN`
    weights: dict[str, Floats]  # of each post, in each way of voting
    proposals: dict[str, int]  # how many candidates some of those ways put forward

    def propose(self, memory: Memory) -> list[Ints]:
        present = self.posts != UNKNOWN
        layout, shape = (self.posts[present], offsets(present.sum(axis=1))), (len(present), len(memory))
        ballots = {way: csr_array((self.weights[way][present] + _TINY, *layout), shape) for way in self.proposals}
        return [Index(memory.labels).nearest(ballots[way], count)[0] for way, count in self.proposals.items()]


def terms_in_sight(memory: Memory, drafts: Drafts) -> csr_array:
    """TF-IDF without the terms that only hidden posts have, so that a replayed post looks like a new one."""
    rows = memory.tfidf.transform(drafts.text)
    row = owners(rows.indptr)
    rows.data *= drafts.sight[row].count(memory.by_term, rows.indices) > 0
    rows.data /= np.sqrt(np.bincount(row, rows.data**2) + _TINY)[row].astype(np.float32)
    rows.eliminate_zeros()
    return rows


def by_text(memory: Memory, drafts: Drafts, terms: csr_array) -> Voters:
    posts, _ = drafts.sight.nearest(memory.by_term, terms, VOTERS, DEPTH)
    likeness = _likeness(memory, terms, posts)
    weights = {"text_votes": _shares(likeness**2), "text_close": _shares(likeness**6), "text_mass": likeness**4}
    weights["text_alone"] = _shares(likeness**3) / memory.tag_counts[posts]
    if memory.times is None:
        return Voters(posts, weights, {"text_votes": 16, "text_close": 10})
    fresh = 0.5 ** ((memory.times[drafts.sight.before - 1, None] - memory.times[posts]).clip(0) / WEEK)
    weights["text_fresh"] = _shares(likeness**3 * (fresh + 0.01))
    return Voters(posts, weights, {"text_votes": 12, "text_close": 8, "text_fresh": 12})


def by_author(memory: Memory, drafts: Drafts, terms: csr_array) -> Voters:
    posts = drafts.sight.latest(memory.by_author, drafts.author, VOTERS)
    present, likeness = posts != UNKNOWN, _likeness(memory, terms, posts)
    weights = {
        "author_uses": present,
        "author_share": _shares(present, 1),
        "author_lately": _shares(present * 0.8 ** np.arange(VOTERS)),
        "author_last": present * 0.5 ** np.arange(VOTERS),
        "author_alike": _shares(likeness**2),
        "author_mass": likeness**2,
        "author_alone": _shares(present * 0.9 ** np.arange(VOTERS)) / memory.tag_counts[posts],
        "author_close": _shares(likeness**5),
    }
    if memory.times is not None:
        weights["author_fresh"] = present * 0.5 ** ((drafts.time[:, None] - memory.times[posts]).clip(0) / (2 * DAY))
    return Voters(posts, weights, {"author_lately": 20, "author_alike": 12})


def by_tags(memory: Memory, drafts: Drafts, name: str, tags: csr_array, proposals: int) -> Voters:
    """The posts that have the same `tags`. Each hashtag has one vote, which its posts share."""
    uses = drafts.sight[owners(tags.indptr)].count(memory.by_tag, tags.indices)
    shared = csr_array((tags.data / (np.minimum(uses, VOTERS) + 1), tags.indices, tags.indptr), tags.shape)
    posts, weight = drafts.sight.nearest(memory.by_tag, shared, 2 * VOTERS, VOTERS)
    return Voters(posts, {name: weight}, {name: proposals})


def by_sense(memory: Memory, drafts: Drafts, sense: str) -> Voters:
    posts, likeness = memory.senses[sense].nearest(drafts.vectors[sense], drafts.sight, VOTERS)
    close = np.exp(20 * (likeness - 1)) * (posts != UNKNOWN)
    weights = {"votes": _shares(likeness**3), "close": _shares(close, 0), "mass": close}
    named = {f"{sense}_{way}": weight for way, weight in weights.items()}
    return Voters(posts, named, {f"{sense}_votes": 6, f"{sense}_close": 4})


def _likeness(memory: Memory, terms: csr_array, posts: Ints) -> Floats:
    starts, scratch = np.arange(len(posts) + 1) * posts.shape[1], np.zeros(terms.shape[1], np.float32)
    dots = dot_pairs(
        parts(terms), parts(memory.terms), starts, posts.ravel(), scratch, np.zeros(posts.size, np.float32)
    )
    return dots.reshape(posts.shape)


def _shares(weights: Floats, doubt: float = 0) -> Floats:
    return weights / np.maximum(weights.sum(axis=1, keepdims=True) + doubt, 1e-30)
