"""Putting a simulated corpus together, and writing it out."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator

from ripplecast.errors import InputError
from ripplecast.progress import step
from ripplecast.simulate import clock
from ripplecast.simulate.cascades import react
from ripplecast.simulate.originals import GRADES, NONE, ROLES, Lexicon, everyday, stories
from ripplecast.simulate.people import People, follows_table, populate, users_table
from ripplecast.simulate.phrases import LANGUAGES, TOPICS
from ripplecast.simulate.pictures import NAMES, paint
from ripplecast.simulate.wording import listed, pick, word_originals, word_reactions
from ripplecast.simulate.words import labels
from ripplecast.tables.schema import JUDGMENTS, POSTS, USERS

MOST_POSTS = 100_000_000
_WAVE = 100_000  # originals grown at once, which bounds the working memory
_ROOM = 6  # rows allowed for each original of a wave: more than they need on average, so few cascades are cut
_TOPIC_NAMES = pl.Series([topic.name for topic in TOPICS])
_PICTURES = "pictures"


@dataclass(frozen=True)
class Simulation:
    """Plain tables, judged queries, and the truth that was planted in them."""

    posts: pl.DataFrame  # oldest first
    users: pl.DataFrame
    follows: pl.DataFrame
    queries: pl.DataFrame
    judgments: pl.DataFrame
    user_truth: pl.DataFrame  # user_id, community, lang, pull, activity, and a column of interest for each topic
    original_truth: pl.DataFrame  # post_id, topic, role, appeal, picture
    hashtag_truth: pl.DataFrame  # hashtag, topic, lang, bursts_at (null for a steady one)

    def write(self, folder: str | Path) -> None:
        """Write the five tables as Parquet files, with the pictures that they name in a folder beside them."""
        folder = Path(folder)
        paint(folder / _PICTURES)
        tables = {"users": self.users, "follows": self.follows, "queries": self.queries, "judgments": self.judgments}
        tables["posts"] = _with_pictures(self.posts, self.original_truth, _PICTURES)
        for name, table in tables.items():
            table.write_parquet(folder / f"{name}.parquet")


def simulate(posts: int, seed: int = 0, *, pictures: Path | None = None) -> Simulation:
    """A made-up corpus of exactly `posts` posts.

    Given a folder for `pictures`, they are painted there and `images` holds their full paths; otherwise that column is
    null until the corpus is written.
    """
    if not 1 <= posts <= MOST_POSTS:
        raise InputError(f"Cannot simulate {posts:,} posts. Ask for between 1 and {MOST_POSTS:,}.")
    if seed < 0:
        raise InputError(f"The seed is {seed}. Give one that is 0 or more.")
    rng = np.random.default_rng(seed)
    people, lexicon = populate(posts, rng), Lexicon.for_corpus(posts, rng)
    hashtags = lexicon.hashtags()
    queries, originals = stories(posts, people, lexicon, rng)
    waves, planted, made = [], [], 0
    with step("Simulating posts", posts) as advance:
        while made < posts:
            if made or originals.is_empty():
                originals = everyday(min(_WAVE, -(-(posts - made) // _ROOM)), people, lexicon, rng)
            events = react(originals, people, rng).head(posts - made)  # parents come first, so none is cut off
            waves.append(_posts(originals, events, people, hashtags["hashtag"], made, rng))
            planted.append(originals.select("topic", "role", "appeal", "picture", "query", row=made + pl.row_index()))
            made += events.height
            advance(events.height)
    table, ids = _in_time_order(waves, people)
    truth = pl.concat(planted).with_columns(post_id=pl.lit(ids).gather(pl.col("row"))).sort("post_id")
    original_truth = _original_truth(truth)
    if pictures is not None:
        paint(pictures)
        table = _with_pictures(table, original_truth, pictures.resolve().as_posix())
    post_counts = np.bincount(table["user"].to_numpy(), minlength=len(people))
    return Simulation(
        posts=_shaped(table, POSTS),
        users=_shaped(users_table(people, post_counts, rng), USERS),
        follows=follows_table(people),
        queries=queries,
        judgments=_judgments(truth, queries),
        user_truth=_user_truth(people),
        original_truth=original_truth,
        hashtag_truth=hashtags.with_columns(topic=_TOPIC_NAMES.gather(hashtags["topic"])),
    )


def _posts(
    originals: pl.DataFrame, events: pl.DataFrame, people: People, hashtags: pl.Series, first_row: int, rng: Generator
) -> pl.DataFrame:
    """One wave's posts, with `root` and `parent` as rows of all the waves together."""
    root, parent, user, reply = (events[name].to_numpy() for name in ("root", "parent", "user", "reply"))
    count, top = events.height, originals.height
    original = np.arange(count) < top
    repost = ~original & ~reply
    reposts = np.where(
        original, np.bincount(root[repost], minlength=count), np.bincount(parent[repost], minlength=count)
    )
    appeal = np.where(original, originals["appeal"].to_numpy()[root], -2.0)
    likes = rng.poisson(2 * np.exp(0.7 * appeal) + 1.5 * reposts)
    replied_to = pick(people.names, np.where(reply, user[root], NONE)[top:])
    words = [
        word_originals(originals, people, hashtags, rng),
        word_reactions(people.language[user[top:]], replied_to, rng),
    ]
    return pl.concat(words, how="diagonal").with_columns(
        *events.select("user", "seconds"),
        root=pl.Series(root + first_row).set(pl.Series(original), None),
        parent=pl.Series(parent + first_row).set(pl.Series(original), None),
        kind=pl.Series(repost + 2 * reply, dtype=pl.UInt8),
        reposts=reposts.astype(np.int32),
        replies=np.bincount(parent[reply], minlength=count).astype(np.int32),
        likes=likes.astype(np.int32),
        views=(likes + reposts + rng.poisson(people.audience[user] + 20 * likes)).astype(np.int32),
    )


def _in_time_order(waves: list[pl.DataFrame], people: People) -> tuple[pl.DataFrame, pl.Series]:
    """All the posts, oldest first, and the id of each row of the waves. Empties `waves`, to free their memory."""
    table = pl.concat(waves)
    waves.clear()
    order = np.argsort(table["seconds"].to_numpy(), kind="stable")
    post_ids = labels("p", table.height)
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    ids = post_ids.gather(place)
    table = pl.DataFrame([table.drop_in_place(name).gather(order) for name in table.columns])
    return table.with_columns(
        post_id=post_ids,
        author_id=people.ids.gather(table["user"]),
        created_at=clock.timestamps(table["seconds"].cast(pl.Int64).to_numpy()),
        kind=pl.Series(["original", "repost", "reply"]).gather(table["kind"]),
        parent_id=ids.gather(table["parent"]),
        root_id=ids.gather(table["root"]),
        lang=pl.Series(LANGUAGES).gather(people.language[table["user"].to_numpy()]),
        counted_at=pl.lit(clock.timestamps(np.array([clock.END]))).first(),
    ), ids


def _with_pictures(posts: pl.DataFrame, truth: pl.DataFrame, folder: str) -> pl.DataFrame:
    shown = truth.drop_nulls("picture").select("post_id", path=pl.lit(f"{folder}/") + pl.col("picture"))
    paths = posts.select("post_id").join(shown, on="post_id", how="left", maintain_order="left")
    return posts.with_columns(paths.select(images=listed("path")))


def _shaped(table: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    return table.select(
        (pl.col(name) if name in table else pl.lit(None)).cast(kind).alias(name) for name, kind in schema.items()
    )


def _judgments(truth: pl.DataFrame, queries: pl.DataFrame) -> pl.DataFrame:
    judged = truth.filter(pl.col("query") != NONE).sort("query", "post_id")
    columns = [queries["id"].gather(judged["query"]), judged["post_id"], pl.Series(GRADES[judged["role"].to_numpy()])]
    return pl.DataFrame(dict(zip(JUDGMENTS, columns, strict=True)))


def _original_truth(truth: pl.DataFrame) -> pl.DataFrame:
    return truth.select(
        "post_id",
        "appeal",
        topic=_TOPIC_NAMES.gather(truth["topic"]),
        role=pl.Series(ROLES).gather(truth["role"]),
        picture=pick(pl.Series(NAMES), truth["picture"].to_numpy()),
    )


def _user_truth(people: People) -> pl.DataFrame:
    traits = {"user_id": people.ids, "community": people.community, "pull": people.pull, "activity": people.activity}
    interests = dict(zip(_TOPIC_NAMES, people.interests.T, strict=True))
    return pl.DataFrame({**traits, "lang": pl.Series(LANGUAGES).gather(people.language), **interests})
