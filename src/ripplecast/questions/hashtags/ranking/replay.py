"""Remembered posts asked again as drafts, each hidden from itself, for the ranker to learn from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy.sparse import csr_array

from ripplecast.arrays import Bools, Floats, Ints, offsets, owners
from ripplecast.ids import UNKNOWN
from ripplecast.questions.hashtags.ranking.candidates import Candidates, propose
from ripplecast.questions.hashtags.ranking.features import describe
from ripplecast.questions.hashtags.ranking.memory import Drafts, Memory
from ripplecast.questions.hashtags.ranking.sight import Sight

PICTURE_SENSES = ("picture_look", "picture_content")
_WARM_UP = 0.15  # of dated posts, which have too little before them to be asked
_STALEST = 0.25  # a model is used until this share of new posts has come
_HIDDEN = 0.4  # the most of the undated posts that are hidden from one of them
_VARIED = 0.08  # of the posts, asked again in each other way that drafts come


@dataclass(frozen=True)
class Lesson:
    """Candidates of replayed posts, ordered by draft."""

    names: list[str]
    features: Floats
    used: Bools
    sizes: Ints  # candidates of each draft


def replay(
    memory: Memory, posts: pl.DataFrame, vectors: Mapping[str, Floats], most: int, rng: Generator
) -> tuple[Ints, Drafts]:
    """The posts that are asked, and their drafts. Some lack their author, text or pictures, or keep a hashtag.

    Undated posts must have been remembered in random order.
    """
    first = 0 if memory.times is None else max(1, int(_WARM_UP * len(memory)), posts["created_at"].null_count())
    plain = np.sort(first + rng.permutation(len(memory) - first)[:most])
    authors = memory.people.index(posts["author_id"])
    pictured = np.isfinite(vectors["picture_look"][:, 0]) if "picture_look" in vectors else np.zeros(len(memory), bool)
    able = {
        "given": memory.tag_counts > 1,
        "author": authors != UNKNOWN,
        "text": pictured,
        "picture": pictured,
    }
    varied = [rng.permutation(plain[mask[plain]])[: int(_VARIED * len(plain))] for mask in able.values()]
    asked = np.concatenate([plain, *varied])
    way = np.repeat(["plain", *able], [len(plain), *map(len, varied)])
    hidden = {name: way == ("picture" if name in PICTURE_SENSES else "text") for name in vectors}
    return asked, Drafts(
        posts["text"].gather(asked).set(pl.Series(way == "text"), ""),
        np.where(way == "author", UNKNOWN, authors[asked]),
        np.zeros(len(asked)) if memory.times is None else memory.times[asked],
        _some_of(memory.labels[asked], way == "given", rng),
        {name: np.where(hidden[name][:, None], np.nan, values[asked]) for name, values in vectors.items()},
        _sight(memory, asked, rng),
    )


def lesson(memory: Memory, block: tuple[Ints, Drafts]) -> Lesson:
    asked, drafts = block
    found = propose(memory, drafts)
    features = describe(memory, found)
    matrix = np.array(list(features.values()), np.float32).T
    return Lesson(list(features), matrix, _used(memory, asked, found), np.diff(found.starts))


def _sight(memory: Memory, asked: Ints, rng: Generator) -> Sight:
    if memory.times is None:
        # With only itself hidden, a count of one less than usual would give a post's hashtags away.
        return Sight(np.ceil(len(memory) * (1 - _HIDDEN * rng.random(len(asked)))).astype(np.int64), asked)
    earlier = np.searchsorted(memory.times, memory.times[asked])
    before = (earlier / (1 + _STALEST * rng.random(len(asked)) ** 1.5)).astype(np.int64)
    return Sight(np.maximum(before, 1), asked)


def _some_of(labels: csr_array, rows: Bools, rng: Generator) -> csr_array:
    """For the marked rows, a run of their hashtags: at least one, and never all."""
    counts, row = np.diff(labels.indptr), owners(labels.indptr)
    kept = rows * (1 + (rng.random(len(rows)) ** 2 * (counts - 1)).astype(int))
    place = (np.arange(labels.nnz) + rng.integers(counts)[row]) % counts[row]
    chosen = labels.indices[place < kept[row]]
    return csr_array((np.ones(len(chosen), np.float32), chosen, offsets(kept)), labels.shape)


def _used(memory: Memory, asked: Ints, found: Candidates) -> Bools:
    """Whether each candidate is a hashtag of its post. A new one is, if it has the same letters."""
    labels, width = memory.labels[asked], len(memory.tags) + 1
    spelt = np.append(found.reading.tag, UNKNOWN)[found.phrase]
    tag = np.where(found.tag == UNKNOWN, spelt, found.tag)
    return np.isin(found.row * width + tag, owners(labels.indptr) * width + labels.indices)
