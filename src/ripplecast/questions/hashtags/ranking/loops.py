"""Sums over remembered posts for each pair of a draft and a candidate. `starts` is where each draft's pairs begin."""

from __future__ import annotations

import numpy as np

from ripplecast.arrays import Floats, Ints
from ripplecast.kernels import fast_kernel, kernel
from ripplecast.text.nearest import Sparse, latest

EVIDENCE = ("centroid", "chance", "sure", "best", "signature", "signatures", "lift", "shared", "bm25", "cosine")
COVER = ("covered", "rarest_part", "initials")
_LATIN_PART = 3  # letters that a word needs to count as part of a name
_FIRST_WIDE = 0x2E80


@kernel
def tally(posts: Ints, weights: Floats, labels: Sparse, starts: Ints, tags: Ints, slots: Ints, sums: Floats) -> None:
    """Add each of a draft's posts' weights to that post's hashtags. `slots` is scratch: a zero for each hashtag."""
    indptr, used, _ = labels
    for row in range(len(posts)):
        for pair in range(starts[row], starts[row + 1]):
            slots[tags[pair]] = pair + 1
        for place in range(posts.shape[1]):
            post = posts[row, place]
            if post < 0:
                break
            for at in range(indptr[post], indptr[post + 1]):
                if slots[used[at]]:
                    for kind in range(len(weights)):
                        sums[kind, slots[used[at]] - 1] += weights[kind, row, place]
        for pair in range(starts[row], starts[row + 1]):
            slots[tags[pair]] = 0


@fast_kernel
def weigh_terms(
    rows: Sparse,
    postings: Sparse,
    labels: Sparse,
    before: Ints,
    skip: Ints,
    depth: int,
    starts: Ints,
    tags: Ints,
    uses: Floats,
    slots: Ints,
    sums: Floats,
) -> None:
    """`EVIDENCE`: how well each term of a draft foretold each candidate, in the term's latest `depth` posts."""
    (row_starts, terms, weights), (indptr, posts, values), (label_starts, used, _) = rows, postings, labels
    counts, masses = np.zeros(len(tags) + 1, np.float32), np.zeros(len(tags) + 1, np.float32)
    for row in range(len(before)):
        for pair in range(starts[row], starts[row + 1]):
            slots[tags[pair]] = pair + 1
        for at in range(row_starts[row], row_starts[row + 1]):
            first, end = latest(indptr, posts, terms[at], before[row], depth)
            seen, weight = 0, weights[at]
            for posting in range(np.uint64(first), np.uint64(end)):
                post = np.uint32(posts[posting])
                if post != skip[row]:
                    seen += 1
                    for label in range(np.uint64(label_starts[post]), np.uint64(label_starts[post + 1])):
                        slot = np.uint32(slots[np.uint32(used[label])])
                        counts[slot] += np.float32(1)
                        masses[slot] += values[posting]
            for pair in range(starts[row], starts[row + 1]):
                count = counts[pair + 1]
                if count:
                    chance, typical = count / (seen + 1), count / (uses[pair] + 1)
                    sums[pair, 0] += weight * masses[pair + 1] / uses[pair]
                    sums[pair, 1] += weight * weight * chance
                    sums[pair, 2] += weight * chance**3
                    sums[pair, 3] = max(sums[pair, 3], chance)
                    sums[pair, 4] = max(sums[pair, 4], chance * typical)
                    sums[pair, 5] += weight * chance * typical
                    sums[pair, 6] += weight * weight * np.log1p(chance * before[row] / (uses[pair] + 20))
                    sums[pair, 7] += weight * weight
                    sums[pair, 8] += weight**3 * count / (count + 1 + 0.15 * uses[pair])
                    sums[pair, 9] += weight * masses[pair + 1] / np.sqrt(uses[pair] * (1 + 0.03 * uses[pair]))
                    counts[pair + 1] = masses[pair + 1] = 0
        for pair in range(starts[row], starts[row + 1]):
            slots[tags[pair]] = 0


@fast_kernel
def dot_pairs(rows: Sparse, stored: Sparse, starts: Ints, others: Ints, dense: Floats, dots: Floats) -> Floats:
    """Each draft's row times some stored rows. `dense` is scratch: a zero for each column."""
    (row_starts, terms, weights), (indptr, columns, values) = rows, stored
    for row in range(len(starts) - 1):
        for at in range(row_starts[row], row_starts[row + 1]):
            dense[terms[at]] = weights[at]
        for pair in range(starts[row], starts[row + 1]):
            if others[pair] >= 0:
                total = np.float32(0)
                for entry in range(np.uint64(indptr[others[pair]]), np.uint64(indptr[others[pair] + 1])):
                    total += values[entry] * dense[np.uint32(columns[entry])]
                dots[pair] = total
        for at in range(row_starts[row], row_starts[row + 1]):
            dense[terms[at]] = 0
    return dots


@kernel
def cover_names(
    words: tuple[Ints, Ints],
    names: tuple[Ints, Ints],
    texts: Ints,
    rarity: Floats,
    starts: Ints,
    tags: Ints,
    out: Floats,
) -> None:
    """`COVER`: how much of each candidate's name the draft's words spell, in any order or by their initials."""
    (codes, word_starts), (name_codes, name_starts) = words, names
    for row in range(len(starts) - 1):
        for pair in range(starts[row], starts[row + 1]):
            if tags[pair] < 0:
                continue
            name = name_codes[name_starts[tags[pair]] : name_starts[tags[pair] + 1]][:62]
            covered = 0
            for word in range(texts[row], texts[row + 1]):
                first, size = word_starts[word], word_starts[word + 1] - word_starts[word]
                if size >= _LATIN_PART or codes[first] >= _FIRST_WIDE:
                    for at in range(len(name) - size + 1):
                        same = 0
                        while same < size and name[at + same] == codes[first + same]:
                            same += 1
                        if same == size:
                            covered |= ((1 << size) - 1) << at
                            out[pair, 1] = max(out[pair, 1], rarity[word])
                same = 0
                while same < min(len(name), texts[row + 1] - word) and name[same] == codes[word_starts[word + same]]:
                    same += 1
                out[pair, 2] = max(out[pair, 2], same)
            for at in range(len(name)):
                out[pair, 0] += (covered >> at & 1) / len(name)
