"""What each original is about, as numbers: everyday posts, their hashtags, and the stories that queries ask for."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator

from ripplecast.arrays import Array, Floats, Ints
from ripplecast.simulate import clock
from ripplecast.simulate.people import People, draw, running
from ripplecast.simulate.phrases import LANGUAGES, SENTENCES, TOPICS
from ripplecast.simulate.pictures import SHADES, picture_number
from ripplecast.simulate.words import THINGS, coined, labels, things
from ripplecast.times import DAY

NONE = -1
ROLES = tuple(SENTENCES)
PLAIN, REPORT, WITNESS, CHATTER, SPAM = range(len(ROLES))
STORY = np.repeat([REPORT, WITNESS, CHATTER, SPAM], [3, 4, 5, 3])  # the posts that one query finds
GRADES = np.array([0, 2, 1, 0, 0])  # by role, as are the next three
LINKED = np.array([0.15, 0.9, 0.3, 0.03, 0.6])
ROLE_APPEAL = np.array([0.0, 0.0, -0.3, -1.5, -3.0])
AUTHORITY = np.array([0.6, 1.5, 0.6, 0.0, -2.0])  # authors are drawn by this power of their pull
STEADY_TAGS = 4  # in each topic and language; the others burst and fade
TAGGED, BURSTING, HABITUAL, SECOND_TAG, PICTURED, MENTIONING = 0.7, 0.3, 0.5, 0.25, 0.35, 0.1
FEWEST_QUERIES, MOST_QUERIES, POSTS_PER_QUERY = 32, 200, 5000


@dataclass(frozen=True)
class Lexicon:
    """The made-up words and hashtags of a corpus. Hashtags are numbered by topic, then language, then slot."""

    words: int
    slots: int
    onset: Floats  # the day on which each hashtag bursts, unless it is steady

    @classmethod
    def for_corpus(cls, posts: int, rng: Generator) -> Lexicon:
        slots = STEADY_TAGS + max(2, round(posts**0.5 / 40))
        return cls(int(10 * posts**0.65), slots, rng.uniform(0, clock.DAYS - 2, 2 * len(TOPICS) * slots))

    def tag(self, topic: Ints, language: Ints, slot: Ints) -> Ints:
        return (2 * topic + language) * self.slots + slot

    def hashtags(self) -> pl.DataFrame:
        number = np.arange(len(self.onset))
        topic, language, slot = np.unravel_index(number, (len(TOPICS), 2, self.slots))
        bursts = pl.Series(slot >= STEADY_TAGS)
        thing = things(topic, language, slot).str.to_titlecase()
        suffix = pl.Series(["日记", "Diary"]).gather(language)
        return pl.DataFrame(
            {
                "hashtag": (coined(self.words + number, language) + thing).zip_with(bursts, thing + suffix),
                "topic": topic,
                "lang": pl.Series(LANGUAGES).gather(language),
                "bursts_at": clock.timestamps(self.onset.astype(np.int64) * DAY).set(~bursts, None),
            }
        )


def everyday(count: int, people: People, lexicon: Lexicon, rng: Generator) -> pl.DataFrame:
    author = draw(running(people.pull ** AUTHORITY[PLAIN] * people.activity), 0, len(people), rng.random(count))
    language = people.language[author]
    topic = (people.interests[author].cumsum(axis=1)[:, :-1] < rng.random((count, 1))).sum(axis=1)
    bursting = rng.random(count) < BURSTING
    steady = np.where(rng.random(count) < HABITUAL, author % STEADY_TAGS, _zipf(STEADY_TAGS, count, rng))
    slot = np.where(bursting, STEADY_TAGS + _zipf(lexicon.slots - STEADY_TAGS, count, rng), steady)
    tag = lexicon.tag(topic, language, slot)
    second = lexicon.tag(topic, language, (slot + 1) % STEADY_TAGS)
    tagged = rng.random(count) < TAGGED
    burst_day = np.floor(lexicon.onset[tag]) + rng.gamma(2, 0.8, count)
    day = np.where(bursting & (burst_day < clock.DAYS), burst_day, rng.uniform(0, clock.DAYS, count))
    subject = {
        "thing": np.where(rng.random(count) < 0.75, slot, rng.integers(THINGS, size=count)) % THINGS,
        "place": np.where(bursting & (rng.random(count) < 0.7), lexicon.words + tag, _zipf(lexicon.words, count, rng)),
        "name": _zipf(lexicon.words, count, rng),
        "tag": np.where(tagged, tag, NONE),
        "second_tag": np.where(tagged & (rng.random(count) < SECOND_TAG), second, NONE),
        "query": np.full(count, NONE),
    }
    subject["other"] = (subject["thing"] + rng.integers(1, THINGS, count)) % THINGS
    return _originals(people, author, topic, np.full(count, PLAIN), clock.times_on(day, rng), slot, subject, rng)


def stories(posts: int, people: People, lexicon: Lexicon, rng: Generator) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Queries, and the originals that answer them or only seem to."""
    count = min(max(FEWEST_QUERIES, posts // POSTS_PER_QUERY), MOST_QUERIES, posts // (2 * len(STORY)))
    number = np.arange(count)
    language, topic, thing = number % 2, number // 2 % len(TOPICS), rng.integers(THINGS, size=count)
    place = lexicon.words + len(lexicon.onset) + 2 * number  # no other post uses this word, or the next
    day = rng.integers(clock.DAYS - 3, size=count)
    text = coined(place, language) + " " + things(topic, language, thing)
    queries = pl.DataFrame({"id": labels("q", count), "text": text, "at": clock.timestamps((day + 3) * DAY)})

    query, role = np.repeat(number, len(STORY)), np.tile(STORY, count)
    author = np.zeros(len(role), np.int64)
    for each in np.unique(role):
        author[role == each] = people.speakers(language[query[role == each]], people.pull ** AUTHORITY[each], rng)
    untagged = np.full(len(role), NONE)
    subject = {"thing": thing[query], "other": (thing[query] + 1) % THINGS, "place": place[query]}
    subject |= {"name": place[query] + 1, "tag": untagged, "second_tag": untagged, "query": query}
    seconds = clock.times_on(day[query] + rng.uniform(0, 3, len(role)), rng)
    return queries, _originals(people, author, topic[query], role, seconds, thing[query], subject, rng)


def _originals(
    people: People,
    author: Ints,
    topic: Ints,
    role: Ints,
    seconds: Ints,
    motif: Ints,
    subject: dict[str, Array],
    rng: Generator,
) -> pl.DataFrame:
    """Add pictures, links and mentions, and sum up the appeal of it all."""
    count = len(author)
    pictured, shade = rng.random(count) < PICTURED, rng.integers(SHADES, size=count)
    appeal = (
        0.8 * np.log(people.audience[author] / people.audience.mean())
        + np.array([each.appeal for each in TOPICS])[topic]
        + pictured * (0.3 + 0.3 * shade)
        + 1.2 * (clock.AWAKE[clock.hour_of(seconds)] - clock.AWAKE.mean())
        + ROLE_APPEAL[role]
        + rng.normal(0, 0.5, count)
    )
    small = subject | {
        "author": author,
        "topic": topic,
        "role": role,
        "picture": np.where(pictured, picture_number(topic, motif, shade), NONE),
        "mention": np.where(rng.random(count) < MENTIONING, people.readers(author, rng), NONE),
    }
    columns = {name: small[name].astype(np.int32) for name in sorted(small)}
    return pl.DataFrame(columns | {"seconds": seconds, "linked": rng.random(count) < LINKED[role], "appeal": appeal})


def _zipf(choices: int, count: int, rng: Generator) -> Ints:
    """Numbers below `choices`, each about as likely as the inverse of its rank."""
    return ((choices + 1) ** rng.random(count)).astype(np.int64) - 1
