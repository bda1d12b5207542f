"""How it has spread so far: how many, how fast, through whom."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.arrays import Array, Floats
from ripplecast.corpus.view import Corpus, derived
from ripplecast.ids import UNKNOWN
from ripplecast.questions.popularity.events import Events, places
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.growth import growth

_SLICES = 6
_MEMORIES = (0.05, 0.15, 0.4)  # shares of the window
_QUANTILES = (0.1, 0.5, 0.9)


def propagation(examples: Examples) -> dict[str, Array]:
    if examples.is_draft:
        return {}
    from_reposts = {**_tree(examples), **_people(examples)}
    return {
        **_pace(examples),
        **{name: np.where(examples.by_readings, np.nan, column) for name, column in from_reposts.items()},
    }


def _pace(examples: Examples) -> dict[str, Array]:
    events, window, count = examples.events, examples.window, examples.observed
    slices = events.bins(window, _SLICES)
    heats = {memory: events.heat(window, memory) for memory in _MEMORIES}
    size, early, late = np.log1p(count), np.log1p(slices[:, :3].sum(axis=1)), np.log1p(slices[:, 3:].sum(axis=1))
    ages = {share: _age_at(events, share) / window for share in (*_QUANTILES, 1.0)}
    return {
        "count.log": size,
        "age.window": np.log(window),
        "age.ahead": np.log(np.log(np.maximum(examples.horizon / window, 1.01))),
        **{f"count.slice{number}": np.log1p(slices[:, number]) for number in range(3)},
        **{f"pace.slice{number}": np.log1p(slices[:, number]) for number in range(3, _SLICES)},
        **{f"pace.heat{memory}": heat for memory, heat in heats.items()},
        **{f"trend.quantile{share}": ages[share] for share in _QUANTILES},
        "pace.silence": np.log(1.002 - ages[1.0]),
        "trend.halves": late - early,
        "trend.acceleration": np.log1p(slices[:, 4:].sum(axis=1)) - np.log1p(slices[:, 2:4].sum(axis=1)),
        "trend.heat": heats[0.15] - size,
    }


def _age_at(events: Events, share: float) -> Floats:
    """The age by which each row had this share of its count."""
    running, starts, ends = np.cumsum(events.weight, dtype=np.float64), events.indptr[:-1], events.indptr[1:]
    return events.age[
        np.minimum(places(running, starts, ends, running[starts] + share * events.counts - 1e-4), ends - 1)
    ]


def _tree(examples: Examples) -> dict[str, Array]:
    events = examples.events
    indirect = events.weight * (events.depth > 1)
    lately = np.exp((events.age / examples.window[events.owner] - 1) / _MEMORIES[1]) * events.weight
    parent = np.minimum(events.indptr[events.owner] + events.parent, events.indptr[events.owner + 1] - 1)
    children, fresh_children = (np.bincount(parent, indirect * by, len(parent)) for by in (1, lately))
    return {
        "depth.share": events.sums(indirect) / (examples.observed + 1),
        "depth.share_lately": events.sums(lately * indirect) / (events.sums(lately) + 1),
        "depth.deepest": np.log1p(_largest(events, events.depth)),
        "pace.direct": np.log(0.3 + events.sums(lately * (1 - indirect))),
        "hubs.largest": np.log1p(_largest(events, children)),
        "hubs.largest_lately": np.log1p(_largest(events, fresh_children)),
        "hubs.share": events.sums(children > 0) / (examples.observed + 1),
    }


def _people(examples: Examples) -> dict[str, Array]:
    events, corpus, count = examples.events, examples.corpus, examples.observed + 1
    pairs = pl.Series(events.owner * (len(corpus.people) + 1) + events.user)
    repeats = ~pairs.is_first_distinct().to_numpy() & (events.user != UNKNOWN)
    comment = corpus.take(events.post, "text").to_series().fill_null("")
    length = comment.str.split("//@").list.first().str.len_chars().to_numpy() * events.weight
    followers = _followers(corpus)[events.user] * events.weight
    replies = growth(corpus).replies.counts_at(examples.cascade, examples.window)
    return {
        "crowd.repeats": events.sums(repeats) / count,
        "reach.followers": np.log1p(events.sums(followers)),
        "reach.largest": np.log1p(_largest(events, followers)),
        "comments.share": events.sums(length > 0) / count,
        "comments.length": events.sums(np.log1p(length)) / count,
        "comments.mentions": events.sums(comment.str.contains(r"(?:^|[^/])@").to_numpy() * events.weight) / count,
        "comments.replies": np.log1p(replies / count),
    }


def _largest(events: Events, values: Array) -> Array:
    return np.maximum.reduceat(values, events.indptr[:-1])


@derived
def _followers(corpus: Corpus) -> Floats:
    """By a person's number, with 0 for those who have no profile and, last, for UNKNOWN."""
    followers = np.zeros(len(corpus.people) + 1)
    followers[corpus.people.index(corpus.users["user_id"])] = corpus.users["followers"].fill_null(0).clip(0)
    return followers
