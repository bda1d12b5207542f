"""The best hours to post, where held-out posts bear a difference out."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.corpus.coverage import coverage
from ripplecast.questions.popularity.drafts import settled
from ripplecast.questions.popularity.evidence import slope_of
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.growth import per_target
from ripplecast.questions.popularity.history import History
from ripplecast.questions.popularity.task import Task
from ripplecast.times import DAY, HOUR

_LEAST_POSTS, _LEAST_DAYS = 100, 7
_BLOCKS = 5  # in time: each but the first is held out of a fit to those before it
_HARMONICS = 3
_SHRINK = 10  # the ridge penalty, in hours' worth of posts
_TRIED = 0.01  # the share of posts that an hour needs, to be recommended
_BEST = 3


@dataclass(frozen=True)
class Hours:
    """`key` is `found`, or why there are none: `no_difference`, `crawl` or `too_few`."""

    key: str
    note: str
    examples: int
    utc_offset: int  # of the hours below
    best: list[int] = field(default_factory=list)
    factors: list[float | None] = field(default_factory=list)  # on the count, from 00:00; None for an untried hour


@per_target
def best_hours(corpus: Corpus, task: Task) -> Hours:
    examples, covered = settled(corpus, task)[0], coverage(corpus)
    examples = examples.take(np.flatnonzero(np.isfinite(examples.time)))
    size, zone = len(examples), covered.zone
    if covered.blind_hours or covered.cap:
        return Hours("crawl", f"No best hours, since the crawl shapes the hours. {covered.notes()[0]}", size, zone)
    if size < _LEAST_POSTS or len(np.unique(examples.time // DAY)) < _LEAST_DAYS:
        return Hours("too_few", f"Best hours need {_LEAST_POSTS} dated posts over {_LEAST_DAYS} days.", size, zone)

    # Posts of one hour of one day often share an event, so together they count once.
    cells, cell, posts = np.unique(examples.time // HOUR, return_inverse=True, return_counts=True)
    luck, hour = np.bincount(cell, beyond_the_author(examples)) / posts, ((cells + zone) % 24).astype(np.int64)
    cuts = np.linspace(0, len(cells), _BLOCKS + 1).astype(int)[1:]
    foretold = [_effects(hour[:start], luck[:start])[hour[start:end]] for start, end in pairwise(cuts)]
    slope = slope_of(np.concatenate(foretold), luck[cuts[0] :])
    if not slope:
        return Hours("no_difference", "No detectable difference between hours on held-out posts.", size, zone)

    effects = _effects(hour, luck) * min(slope, 1)
    tried = np.bincount(hour, posts, 24) >= _TRIED * size
    best = sorted(np.argsort(np.where(tried, -effects, np.inf))[: min(_BEST, tried.sum())].tolist())
    note = (
        f"Best hours ({covered.zone_name}): {', '.join(f'{start:02}:00' for start in best)}. "
        f"Such posts got {2 ** effects[best].mean():.2f} times their authors' usual {task.target}."
    )
    factors = [round(2**effect, 2) if known else None for effect, known in zip(effects.tolist(), tried, strict=True)]
    return Hours("found", note, size, zone, best, factors)


def beyond_the_author(examples: Examples) -> Floats:
    """Each post's log count, less what its author's record and following account for."""
    record = History.of(examples).records(examples)
    followers = examples.corpus.profiles(examples.posts["author_id"])["followers"]
    known = followers.is_not_null().to_numpy(), np.log1p(followers.fill_null(0).clip(0).to_numpy())
    recent = np.where(np.isnan(record["recent"]), record["level"], record["recent"])
    design = np.column_stack([np.ones(len(examples)), record["level"], recent, *known])
    return examples.log_growth - design @ np.linalg.lstsq(design, examples.log_growth)[0]


def _effects(hour: Ints, luck: Floats) -> Floats:
    """A smooth curve over the 24 hours: a few harmonics, shrunk toward none, and 0 for the average post."""
    angles = 2 * np.pi * np.outer(np.arange(24), np.arange(_HARMONICS) + 1) / 24
    waves = np.hstack([np.sin(angles), np.cos(angles)])
    waves -= waves[hour].mean(axis=0)
    return waves @ np.linalg.solve(waves[hour].T @ waves[hour] + _SHRINK * np.eye(2 * _HARMONICS), waves[hour].T @ luck)
