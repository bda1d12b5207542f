"""Training rows for the ranker. Each is described from earlier cascades only, as a real question is."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from itertools import cycle, pairwise
from typing import Literal

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Bools, Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.corpus.cascades import cascades
from ripplecast.ids import UNKNOWN
from ripplecast.parallel import CORES, map_tasks
from ripplecast.questions.spread.chains import LONGEST_ASKED, chain_texts, chains, last_times
from ripplecast.questions.spread.evidence import Evidence, evidence_of
from ripplecast.questions.spread.history import history_of
from ripplecast.questions.spread.ranker import Lessons
from ripplecast.questions.spread.shortlist import SIZE, Asked, shortlists
from ripplecast.questions.spread.texts import Texts

# What the store holds when it is asked. One ranker learns all three, and tells them apart by the row's features.
#   live: everybody's posts up to the row's time, as when a crawl is running
#   cut: nothing since the block began, as in a strict backtest
#   whole: the earlier cascades to their ends and nothing else, as in research sets
View = Literal["live", "cut", "whole"]
_VIEWS: tuple[View, ...] = ("whole", "live", "whole", "whole", "cut", "whole", "live", "whole")  # newest block first
_TAUGHT_SHARE, _MOST_TAUGHT = 0.65, 40_000  # of the chains, the newest
_LIKELIEST, _STRATA = 12, 20  # candidates taken from the top, and one from each ever wider stretch below
_ABSENT = -100.0  # the log weight of a candidate who is not there, or is there twice
_POSTS_AT_ONCE = 8_000_000  # each thread indexes the whole corpus


@dataclass(frozen=True)
class Block:
    first: int
    last: int
    view: View
    steps: int
    seed: int


def make_lessons(past: Corpus, texts: Texts, steps: int, rng: Generator) -> Lessons | None:
    """Up to `steps` rows whose true user is known by then. None where there is a single chain."""
    count = len(chains(past))
    first = max(count - min(int(count * _TAUGHT_SHARE), _MOST_TAUGHT), 1)
    edges = np.unique(np.linspace(first, count, len(_VIEWS) + 1).astype(int))[::-1]
    views = cycle(_VIEWS if past.has_calendar else ("whole",))
    blocks = [
        Block(int(start), int(end), next(views), steps // (len(edges) - 1), int(rng.integers(2**31)))
        for end, start in pairwise(edges)
    ]
    threads = min(CORES, _POSTS_AT_ONCE // len(past) + 1)
    taught = map_tasks(partial(_teach, past, texts), blocks, "Replaying cascades", threads)
    parts = [part for block in taught for part in block]
    return Lessons(*map(np.concatenate, zip(*parts, strict=True))) if parts else None


def _teach(past: Corpus, texts: Texts, block: Block) -> list[Lessons]:
    found, rng, evidence = chains(past), np.random.default_rng(block.seed), _evidence_before(past, block)
    chain, length = found.steps(np.arange(block.first, block.last), LONGEST_ASKED)
    truth = found.user[found.indptr[chain] + length]
    known = np.flatnonzero(_is_known(evidence, truth, found.time[found.indptr[chain] + length - 1]))
    kept = np.sort(rng.permutation(known)[: block.steps])
    chain, length, truth = chain[kept], length[kept], truth[kept]

    prefixes = found.prefixes(chain, length)
    similar = texts.nearest(chain_texts(past, chain), before=block.first)
    own = chain if block.view == "live" else np.full(len(chain), UNKNOWN)
    places, weight = _sample_places(len(chain), rng)
    asked = Asked.of(prefixes, last_times(prefixes, 0.0), own, similar, places, truth)
    lessons = []
    for _, (user, features, context) in shortlists(evidence, asked, SIZE):
        absent = user == UNKNOWN
        absent[:, 1:] |= user[:, 1:] == user[:, :1]
        lessons.append(Lessons(features, context, np.where(absent, _ABSENT, weight), absent[:, 0].astype(np.float32)))
    return lessons


def _evidence_before(past: Corpus, block: Block) -> Evidence:
    found, start = chains(past), chains(past).starts[block.first]
    history = history_of(past, block.first, np.inf if block.view == "whole" else start)
    if block.view == "live":
        return evidence_of(past, history, np.ones(len(past), bool), found.starts)
    marks = np.zeros((2, len(cascades(past))), bool)
    marks[0, found.cascade[: block.first]] = marks[1, found.cascade[block.first :]] = True
    earlier, later = map(cascades(past).posts_in, marks)
    visible = ((past.times <= start) & ~later) | (earlier & (block.view == "whole"))
    return evidence_of(past, history, visible, found.starts[: block.first])


def _is_known(evidence: Evidence, users: Ints, times: Floats) -> Bools:
    """Whether each user has left any trace in the evidence by that time."""
    history, timeline, follows = evidence.history, evidence.timeline, evidence.follows
    lists = (history.user_indptr, follows.followers.indptr, follows.followees.indptr)
    start, end = timeline.user_indptr[users], timeline.user_indptr[users + 1]
    posted = (start < end) & (np.append(timeline.user_time, np.inf)[start] < times)
    return np.any([posted, *(indptr[users] < indptr[users + 1] for indptr in lists)], axis=0)


def _sample_places(rows: int, rng: Generator) -> tuple[Ints, Floats]:
    """Places on the shortlist, after one for the true user, and the log of how many each stands for."""
    edges = np.concatenate([[0], np.arange(_LIKELIEST), np.geomspace(_LIKELIEST, SIZE, _STRATA).round()])
    widths = np.maximum(np.diff(edges), 1)
    return (edges[:-1] + rng.random((rows, len(widths))) * widths).astype(np.int32), np.log(widths, dtype=np.float32)
