"""Turning the numbers of simulated posts into text, hashtags, mentions and links."""

from __future__ import annotations

import numpy as np
import polars as pl
from numpy.random import Generator

from ripplecast.arrays import Ints
from ripplecast.simulate.originals import CHATTER, NONE, SPAM
from ripplecast.simulate.people import People
from ripplecast.simulate.phrases import COMMENTS, SENTENCES, TOPICS
from ripplecast.simulate.words import choose, coined, things

COMMENTED = 0.25  # the share of reposts that add words
_ANY_CHOICE = 5040  # divisible by the length of every menu


def pick(values: pl.Series, numbers: Ints) -> pl.Series:
    """The numbered values, with null for `NONE`."""
    return values.gather(pl.Series(numbers).replace(NONE, None))


def word_originals(originals: pl.DataFrame, people: People, hashtags: pl.Series, rng: Generator) -> pl.DataFrame:
    of = {name: originals[name].to_numpy() for name in originals.columns}
    language, topic, role = people.language[of["author"]], of["topic"], of["role"]
    sentence, remark, page = rng.integers(_ANY_CHOICE**2, size=(3, len(role)))
    slots = {
        "thing": things(topic, language, of["thing"]),
        "other": things(topic, language, of["other"]),
        "place": coined(of["place"], language),
        "name": coined(of["name"], language),
    }
    parts = pl.DataFrame(slots).with_columns(
        sentence=choose(list(SENTENCES.values()), role, language, sentence),
        remark=choose([each.remarks for each in TOPICS], topic, language, remark).set(pl.Series(role >= CHATTER), None),
        gap=pl.Series(["", " "]).gather(language),
        closing=pl.Series(["#", ""]).gather(language),
        tag=pick(hashtags, of["tag"]),
        second_tag=pick(hashtags, of["second_tag"]),
        mention=pick(people.names, of["mention"]),
        url=pick(
            pl.Series(["https://news.example/", "https://prizes.example/"]), np.where(of["linked"], role == SPAM, NONE)
        )
        + pl.Series(np.where(of["query"] == NONE, page, 2 * of["query"] + page % 2)).cast(pl.String),
    )
    body = pl.col("sentence")
    for slot in slots:
        body = body.str.replace_all(f"{{{slot}}}", pl.col(slot), literal=True)
    tags = [pl.lit("#") + pl.col(tag) + pl.col("closing") for tag in ("tag", "second_tag")]
    body = pl.concat_str(body, pl.col("gap") + pl.col("remark"), ignore_nulls=True)
    return parts.select(
        text=pl.concat_str(body, *tags, pl.lit("@") + pl.col("mention"), "url", separator=" ", ignore_nulls=True),
        hashtags=listed("tag", "second_tag"),
        mentions=listed("mention"),
        urls=listed("url"),
    )


def word_reactions(language: Ints, replied_to: pl.Series, rng: Generator) -> pl.DataFrame:
    """A reply names the account that it answers (null for a repost); most reposts say nothing."""
    comment = choose([COMMENTS], 0, language, rng.integers(_ANY_CHOICE, size=len(language)))
    parts = pl.DataFrame({"comment": comment, "name": replied_to, "speaks": rng.random(len(language)) < COMMENTED})
    reply = pl.lit("@") + pl.col("name") + " " + pl.col("comment")
    return parts.select(text=pl.coalesce(reply, pl.when("speaks").then("comment")), mentions=listed("name"))


def listed(*columns: str) -> pl.Expr:
    """The known values as a list, which is null when the first is."""
    return pl.when(pl.col(columns[0]).is_not_null()).then(pl.concat_list(columns).list.drop_nulls())
