"""Simulated accounts: their communities, interests and pull, and who follows whom."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator

from ripplecast.arrays import Floats, Ints, offsets, owners
from ripplecast.simulate import clock
from ripplecast.simulate.phrases import NICKNAMES, TOPICS
from ripplecast.simulate.words import choose, labels, things
from ripplecast.times import DAY

POSTS_PER_USER, FEWEST_USERS = 10, 48
COMMUNITY_SIZE, FEWEST_COMMUNITIES = 400, 6
MEAN_FOLLOWEES = 14
FOLLOWS_AT_HOME = 0.7


def draw(totals: Floats, starts: Ints | int, ends: Ints | int, chances: Floats) -> Ints:
    """A weighted draw from each range of items, given the running totals of all weights (starting at 0)."""
    targets = totals[starts] + chances * (totals[ends] - totals[starts])
    return np.clip(np.searchsorted(totals, targets, side="right") - 1, starts, np.asarray(ends) - 1)


def running(weights: Floats) -> Floats:
    return np.concatenate([[0.0], np.cumsum(weights, dtype=np.float64)])


@dataclass(frozen=True)
class People:
    """Users are numbered community by community, and the Chinese-speaking communities come first."""

    community: Ints
    language: Ints
    interests: Floats  # users by topics; each row sums to 1
    pull: Floats  # how strongly an account draws followers
    activity: Floats  # how readily it reposts
    indptr: Ints  # each user's followers, as CSR
    followers: Ints
    attention: Floats  # running totals, over `followers`, of how closely each one reads that user
    ids: pl.Series
    names: pl.Series

    def __len__(self) -> int:
        return len(self.community)

    @property
    def audience(self) -> Ints:
        return np.diff(self.indptr)

    def speakers(self, language: Ints, weights: Floats, rng: Generator) -> Ints:
        """A weighted draw of one speaker of each language given."""
        bounds = np.searchsorted(self.language, [0, 1, 2])
        return draw(running(weights), bounds[language], bounds[language + 1], rng.random(len(language)))

    def readers(self, users: Ints, rng: Generator) -> Ints:
        """One follower of each user, likelier the closer they read. Everyone has a follower."""
        return self.followers[draw(self.attention, self.indptr[users], self.indptr[users + 1], rng.random(len(users)))]


def populate(posts: int, rng: Generator) -> People:
    count = max(posts // POSTS_PER_USER, FEWEST_USERS)
    communities = max(count // COMMUNITY_SIZE, FEWEST_COMMUNITIES)
    number = np.arange(count)
    community = number * communities // count
    language = 2 * community // communities
    favourite = (3 * community[:, None] + np.arange(3)) % len(TOPICS)
    taste = np.full((count, len(TOPICS)), 0.08)
    taste[number[:, None], favourite] = 0.45
    interests = rng.gamma(taste) + 0.005
    pull = (rng.permutation(count) / count + 1 / count) ** -0.9
    activity = rng.lognormal(0, 0.7, count)
    followees, followers = _follow(community, language, pull, rng)
    nicknames = choose([NICKNAMES], 0, language, rng.integers(1000, size=count))
    return People(
        community=community,
        language=language,
        interests=(interests / interests.sum(axis=1, keepdims=True)).astype(np.float32),
        pull=pull / pull.mean(),
        activity=activity,
        indptr=offsets(np.bincount(followees, minlength=count)),
        followers=followers,
        attention=running(activity[followers] * rng.lognormal(0, 0.9, len(followers))),
        ids=labels("u", count),
        names=choose([("模拟", "sim_")], 0, language, number) + nicknames + pl.Series(number).cast(pl.String),
    )


def _follow(community: Ints, language: Ints, pull: Floats, rng: Generator) -> tuple[Ints, Ints]:
    """Distinct (followee, follower) pairs in that order: mostly within a community, else within a language."""
    count, totals = len(pull), running(pull)
    everyone = np.arange(count)
    keys = [everyone * count + (everyone + 1) % count]
    for group, share in ((community, FOLLOWS_AT_HOME), (language, 1 - FOLLOWS_AT_HOME)):
        bounds = offsets(np.bincount(group))
        follower = np.repeat(everyone, rng.poisson(share * MEAN_FOLLOWEES * rng.gamma(4, 1 / 4, count)))
        followee = draw(totals, bounds[group[follower]], bounds[group[follower] + 1], rng.random(len(follower)))
        keys.append((followee * count + follower)[followee != follower])
    followees, followers = np.divmod(
        pl.Series(np.concatenate(keys)).sort().unique(maintain_order=True).to_numpy(), count
    )
    return followees, followers.astype(np.int32)


def users_table(people: People, post_counts: Ints, rng: Generator) -> pl.DataFrame:
    count, language = len(people), people.language
    hobby = things(people.interests.argmax(axis=1), language, rng.integers(1000, size=count))
    return pl.DataFrame(
        {
            "user_id": people.ids,
            "name": people.names,
            "description": choose([("模拟账号，关注", "Simulated account. Likes: ")], 0, language, language) + hobby,
            "followers": people.audience,
            "following": np.bincount(people.followers, minlength=count),
            "post_count": post_counts,
            "listed": rng.poisson(people.pull),
            "verified": people.pull > np.quantile(people.pull, 0.97),
            "created_at": clock.timestamps(-rng.integers(30, 3000, count) * DAY),
            "observed_at": clock.timestamps(np.zeros(count, np.int64)),
        }
    )


def follows_table(people: People) -> pl.DataFrame:
    followees = owners(people.indptr)
    return pl.DataFrame(
        {"follower_id": people.ids.gather(people.followers), "followee_id": people.ids.gather(followees)}
    )
