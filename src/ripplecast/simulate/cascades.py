"""Reposts and replies: a branching process along follow edges, grown a generation at a time for all cascades."""

from __future__ import annotations

import numpy as np
import polars as pl
from numpy.random import Generator

from ripplecast.arrays import Floats, Ints, sigmoid
from ripplecast.simulate import clock
from ripplecast.simulate.people import People
from ripplecast.simulate.phrases import TOPICS

LUCK = 0.9  # the deviation of the log of direct reposts that nothing known in advance explains
FIRST_REPOSTS = 1.8  # expected direct reposts of a post of no special appeal, once it is noticed
MOST_BRANCHING = 0.95  # reposts that a repost brings: below 1, so every cascade ends
MEDIAN_WAIT, WAIT_SPREAD = 600, 1.7  # seconds, and the deviation of their log
GLANCES = 6  # followers who see a post for each that reposts it; interest in its topic picks among them
STRANGERS = 0.05  # the share of reposts by people who do not follow the parent's author
REPLIES_PER_REPOST = 0.07


def react(originals: pl.DataFrame, people: People, rng: Generator) -> pl.DataFrame:
    """The originals, then their reposts and replies: `root` and `parent` (rows here), `user`, `seconds`, `reply`."""
    appeal, topic = originals["appeal"].to_numpy(), originals["topic"].to_numpy()
    tempo = np.array([each.tempo for each in TOPICS])[topic]
    reach = people.audience**0.7 / np.mean(people.audience**0.7)
    branching = MOST_BRANCHING * sigmoid(0.5 * appeal - 0.3 + rng.normal(0, 1.2, len(appeal)))
    noticed = rng.random(len(appeal)) < sigmoid(1.6 * appeal - 1.8)

    root: Ints = np.arange(len(appeal))
    user: Ints = originals["author"].to_numpy()
    seconds = originals["seconds"].to_numpy()
    expected = noticed * FIRST_REPOSTS * np.exp(0.6 * appeal) * rng.lognormal(0, LUCK, len(appeal))
    generations = [_rows(root, root, user, seconds)]
    joined, first_row = np.sort(root * len(people) + user), 0
    while len(source := np.repeat(np.arange(len(root)), rng.poisson(expected))):
        parent, first_row, root = first_row + source, first_row + len(root), root[source]
        user, seconds = _reposters(user[source], topic[root], people, rng), _later(seconds[source], tempo[root], rng)
        keys, new = np.unique(root * len(people) + user, return_index=True)
        places = np.searchsorted(joined, keys)
        fresh = (joined[places % len(joined)] != keys) & (seconds[new] < clock.END)
        joined, new = np.insert(joined, places[fresh], keys[fresh]), new[fresh]
        root, user, seconds = root[new], user[new], seconds[new]
        generations.append(_rows(root, parent[new], user, seconds))
        expected = branching[root] * reach[user]

    reposts = pl.concat(generations)
    sizes = np.bincount(reposts["root"].to_numpy())
    root = np.repeat(np.arange(len(sizes)), rng.poisson(REPLIES_PER_REPOST * sizes))
    user = people.readers(originals["author"].to_numpy()[root], rng)
    replies = _rows(root, root, user, _later(originals["seconds"].to_numpy()[root], tempo[root], rng), reply=True)
    return pl.concat([reposts, replies.filter(pl.col("seconds") < clock.END)])


def _reposters(sources: Ints, topic: Ints, people: People, rng: Generator) -> Ints:
    seen_by = people.readers(np.repeat(sources, GLANCES), rng).reshape(-1, GLANCES)
    strangers = rng.random(len(sources)) < STRANGERS
    languages = np.repeat(people.language[sources[strangers]], GLANCES)
    seen_by[strangers] = people.speakers(languages, people.activity, rng).reshape(-1, GLANCES)
    keenest = (people.interests[seen_by, topic[:, None]] / rng.exponential(size=seen_by.shape)).argmax(axis=1)
    return seen_by[np.arange(len(sources)), keenest].astype(np.int64)


def _later(seconds: Ints, tempo: Floats, rng: Generator) -> Ints:
    wait = MEDIAN_WAIT * tempo * rng.lognormal(0, WAIT_SPREAD, len(seconds))
    return clock.after_sleep(seconds + 1 + wait.astype(np.int64), wait, rng)


def _rows(root: Ints, parent: Ints, user: Ints, seconds: Ints, reply: bool = False) -> pl.DataFrame:
    numbers = {"root": root, "parent": parent, "user": user, "seconds": seconds}
    return pl.DataFrame(numbers).cast(pl.Int32).with_columns(reply=pl.Series(np.full(len(root), reply)))
