"""The recent posts with the most growth still to come."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from ripplecast.arrays import Ints
from ripplecast.corpus import Corpus
from ripplecast.corpus.cascades import cascades
from ripplecast.errors import InputError, TooLittleData
from ripplecast.questions.popularity.answers import forecasts
from ripplecast.questions.popularity.doubts import BLIND
from ripplecast.questions.popularity.growth import growth, readings
from ripplecast.questions.popularity.model import PopularityModel
from ripplecast.questions.popularity.task import Task
from ripplecast.times import DAY, HOUR, seconds

RECENT = 3 * DAY
_MOST_FORECAST = 2_000  # the recent posts with the highest count for their age
_SHORTEST = HOUR / 2  # a pace over less time than this is noise


@dataclass(frozen=True)
class Rising:
    """A frame is empty where nothing is rising, or where the data cannot tell: `notes` then says why, by name."""

    posts: pl.DataFrame
    hashtags: pl.DataFrame
    notes: dict[str, str]


def rising_posts(model: PopularityModel, corpus: Corpus, task: Task, top: int) -> pl.DataFrame:
    """By `growth`: what is forecast over the horizon, counted from now."""
    if not model.any_age:
        raise InputError("This model knows posts of one age only, so it cannot rank recent ones. Use `auto`.")
    grown, now = growth(corpus), _now(corpus)
    rows = np.flatnonzero(grown.start > now - RECENT)
    count = np.maximum(grown.reposts.counts[rows] * (task.target == "reposts"), readings(corpus, task).counts[rows])
    pace = count / (now - grown.start[rows] + _SHORTEST)
    rows = rows[np.argsort(-pace, kind="stable")[: min(_MOST_FORECAST, np.count_nonzero(pace))]]
    if not len(rows):
        raise TooLittleData(f"No post of the last {RECENT // DAY} days was seen to gain {task.target}.")
    asked = pl.DataFrame({"post_id": cascades(corpus).ids[rows], "horizon": now - grown.start[rows] + task.end})
    found = forecasts(model, corpus, asked.with_columns(observe=pl.lit(None, pl.Float64), hot=pl.lit(None, pl.String)))
    found = found.drop("hot", "p_hot").with_columns(growth=(pl.col("forecast") - pl.col("observed")).round(2))
    sound = pl.col("note_keys").list.set_intersection(list(BLIND)).list.len() == 0
    found = found.hstack(_described(corpus, grown.post[rows])).filter(sound, pl.col("growth") > 0)
    return found.sort("growth", descending=True, maintain_order=True).head(top)


def fastest_posts(corpus: Corpus, task: Task, top: int) -> pl.DataFrame:
    """By `per_hour`: all that one reading of the counters can tell."""
    is_original = corpus.posts("kind").to_series().eq_missing("original").to_numpy()
    rows = np.flatnonzero(is_original & (corpus.times > _now(corpus) - RECENT))
    posts = corpus.take(rows, "post_id", "counted_at", "reposts", "replies", "likes", "views")
    age = np.nan_to_num(seconds(posts["counted_at"]), nan=_now(corpus)) - corpus.times[rows]
    found = posts.select("post_id", observed=task.counter.round().cast(pl.Int64)).with_columns(age_hours=age / HOUR)
    found = found.with_columns(per_hour=pl.col("observed") / pl.col("age_hours").clip(_SHORTEST / HOUR))
    found = found.hstack(_described(corpus, rows)).filter(pl.col("observed") > 0)
    return found.sort("per_hour", descending=True, maintain_order=True).head(top)


def _now(corpus: Corpus) -> float:
    if corpus.newest is None or not corpus.has_calendar:
        raise TooLittleData("These posts have no real dates, so none is recent. Import a crawl that has times.")
    return corpus.newest.timestamp()


def _described(corpus: Corpus, rows: Ints) -> pl.DataFrame:
    posts = corpus.take(rows, "author_id", "created_at", "text")
    return posts.with_columns(corpus.profiles(posts["author_id"])["name"])
