"""Corpora written from lists of ages, and the processes that the mechanistic models assume, simulated."""

from datetime import UTC, datetime

import numpy as np
import polars as pl

from ripplecast.corpus import Corpus
from ripplecast.learning import training
from ripplecast.learning.catalogue import find_entry, find_question
from ripplecast.questions.popularity.task import Task
from ripplecast.tables.casting import cast
from ripplecast.tables.schema import POSTS, USERS

HOUR, DAY = 3600, 86400
START = datetime(2024, 1, 1, tzinfo=UTC).timestamp()
TASK = Task.parse({"observe": "1h", "horizon": "24h"})


def corpus_of(cascades, followers=None, chained=(), **columns):
    """Cascade `n` has reposts at the ages `cascades[n]`, each by a new user. `columns` replace the posts' own."""
    parts, last = [], [] if "no_calendar" in columns else [[]]  # a late post shows that the others have had their day
    for number, ages in enumerate([*cascades, *last]):
        start = START + number * 7 * HOUR + 3 * DAY * (number == len(cascades))
        ids = pl.Series([str(number), *(f"{number}-{place}" for place in range(len(ages)))])
        root = pl.Series([None, *[str(number)] * len(ages)], dtype=pl.String)
        micros = ((start + np.append(0, ages)) * 1e6).astype(np.int64)
        links = {"root_id": root, "parent_id": ids.shift() if number in chained else root}
        parts.append(pl.DataFrame({"post_id": ids, "author_id": ids, "created_at": micros, **links}))
    posts = pl.concat(parts).with_columns(
        pl.col("created_at").cast(pl.Datetime("us", "UTC")),
        kind=pl.when(pl.col("root_id").is_null()).then(pl.lit("original")).otherwise(pl.lit("repost")),
        origin=pl.lit("crawled"),
    )
    users = {}
    if followers is not None:
        reposters = posts.filter(kind="repost").select(user_id="author_id")
        users["users"] = cast(reposters.with_columns(followers=np.concatenate(followers)), USERS)
    return Corpus.of(posts=cast(posts.with_columns(**columns), POSTS), **users)


def fit(name, corpus, task=TASK, **config):
    return training.fit(find_entry("popularity", name), corpus, task, config).model


def ask(model, corpus, numbers):
    question = find_question("popularity")
    asked = question.prepare(corpus, model.task, pl.DataFrame({"post_id": [str(number) for number in numbers]}))
    return question.answer(model, corpus, asked, 10)


def hawkes(rng, alpha, beta, gamma, theta, c, end=DAY, followers=(2, 20, 400)):
    """A generation at a time, as a branching process. Returns the ages and each reposter's followers."""
    ages, expected, found = np.zeros(1), np.array([alpha]), []
    while len(ages):
        born = np.repeat(ages, rng.poisson(expected))
        ages = born + c * rng.pareto(theta, len(born))
        ages = ages[ages <= end]
        marks = rng.choice(followers, len(ages))
        expected = gamma * np.log1p(marks) * np.exp(-beta * ages)
        found.append((ages, marks))
    ages, marks = map(np.concatenate, zip(*found, strict=True))
    return np.sort(ages), marks[np.argsort(ages)]


def along(rng, hours, cumulative):
    """The ages of a Poisson process with this expected count by each of these hours."""
    draws = np.sort(rng.random(rng.poisson(cumulative[-1]))) * cumulative[-1]
    return np.interp(draws, cumulative, hours) * HOUR
