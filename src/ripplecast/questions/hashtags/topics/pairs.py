"""The pairs of a hashtag and a token that share a post, and IBM Model 1 over them."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csc_array, csr_array

from ripplecast.arrays import Floats, Ints, offsets
from ripplecast.kernels import kernel
from ripplecast.questions.hashtags.topics.vocabulary import Bag

IBM_ROUNDS = 5
Tokens = tuple[Ints, Ints]


@dataclass(frozen=True)
class Pairs:
    """Tokens are numbered words first, then visual words. Both lists are ordered by hashtag."""

    bags: tuple[Bag, Bag]
    posts: Ints  # that use each hashtag
    post_starts: Ints
    tokens: Ints  # that share a post with it
    starts: Ints

    @classmethod
    def of(cls, bags: tuple[Bag, Bag], labels: csr_array) -> Pairs:
        uses = labels.tocsc()
        posts, post_starts = uses.indices.astype(np.int32), uses.indptr.astype(np.int64)
        kinds, marks = _kinds(bags), np.full(bags[0].size + bags[1].size, -1, np.int32)
        found = [
            _distinct(kinds, bags[0].size, posts[first:end], marks, tag)
            for tag, (first, end) in enumerate(pairwise(post_starts))
        ]
        return cls(bags, posts, post_starts, np.concatenate(found), offsets(np.array([len(each) for each in found])))

    @property
    def shape(self) -> tuple[int, int]:
        """Tokens by hashtags."""
        return self.bags[0].size + self.bags[1].size, len(self.starts) - 1

    def ibm_model_1(self) -> csr_array:
        """P(hashtag | token), by EM from a flat start. Each kind of token explains every hashtag by itself."""
        shares, totals = np.ones(len(self.tokens), np.float32), np.ones(self.shape[0])
        uses, paired = (self.posts, self.post_starts), (self.tokens, self.starts)
        for _ in range(IBM_ROUNDS):
            scratch = np.zeros((3, len(totals)))
            _share_out(_kinds(self.bags), self.bags[0].size, uses, paired, shares, totals, scratch)
            totals = scratch[2]
        shares /= totals.astype(np.float32)[self.tokens]
        return csc_array((shares, self.tokens, self.starts.astype(np.int32)), self.shape).tocsr()


def _kinds(bags: tuple[Bag, Bag]) -> tuple[Tokens, ...]:
    return tuple((bag.tokens, bag.starts) for bag in bags)


@kernel
def _distinct(kinds: tuple[Tokens, ...], words: int, posts: Ints, marks: Ints, tag: int) -> Ints:
    found, count, first = np.empty(len(marks), np.int32), 0, 0
    for tokens, starts in kinds:
        for post in posts:
            for at in range(starts[post], starts[post + 1]):
                if marks[first + tokens[at]] != tag:
                    marks[first + tokens[at]], found[count] = tag, first + tokens[at]
                    count += 1
        first = words
    return found[:count].copy()


@kernel
def _share_out(
    kinds: tuple[Tokens, ...], words: int, uses: Tokens, paired: Tokens, shares: Floats, totals: Floats, scratch: Floats
) -> None:
    """One round of EM. `shares / totals` is the table; the new totals are left in the last row of `scratch`."""
    (posts, post_starts), (pair_tokens, pair_starts) = uses, paired
    chance, gained, new_totals = scratch[0], scratch[1], scratch[2]
    for tag in range(len(pair_starts) - 1):
        for pair in range(pair_starts[tag], pair_starts[tag + 1]):
            chance[pair_tokens[pair]] = shares[pair] / totals[pair_tokens[pair]]
        first = 0
        for tokens, starts in kinds:
            for post in posts[post_starts[tag] : post_starts[tag + 1]]:
                total = 1e-30
                for at in range(starts[post], starts[post + 1]):
                    total += chance[first + tokens[at]]
                for at in range(starts[post], starts[post + 1]):
                    gained[first + tokens[at]] += chance[first + tokens[at]] / total
            first = words
        for pair in range(pair_starts[tag], pair_starts[tag + 1]):
            token = pair_tokens[pair]
            shares[pair], gained[token] = gained[token], 0
            new_totals[token] += shares[pair]
