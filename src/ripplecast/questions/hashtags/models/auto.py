"""The default: candidates from every kind of evidence, ranked by trees that learn from a replay of the store."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import polars as pl
from numpy.random import Generator
from pydantic import Field

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.images.looks import looks
from ripplecast.parallel import map_tasks
from ripplecast.questions.hashtags.calibration import LISTED, Calibration
from ripplecast.questions.hashtags.model import SCORED, HashtagModel, in_order
from ripplecast.questions.hashtags.posts import LEAST_TAGGED, Tags, tagged_posts
from ripplecast.questions.hashtags.ranking.candidates import propose
from ripplecast.questions.hashtags.ranking.features import describe
from ripplecast.questions.hashtags.ranking.memory import Drafts, Memory
from ripplecast.questions.hashtags.ranking.ranker import Ranker
from ripplecast.questions.hashtags.ranking.replay import lesson, replay
from ripplecast.questions.hashtags.ranking.sight import Sight
from ripplecast.questions.hashtags.scoring import average_precision
from ripplecast.settings import Settings
from ripplecast.times import seconds

_BLOCK = 1_000  # drafts whose candidates are in memory at once
_HELD_OUT, _LEAST_HELD_OUT = 0.1, 150  # of the replayed posts, for the confidences
_UNLIKELY = -8.0  # the highest score of a hashtag that only fills a ranking
_PARTS = ("features", "used", "sizes")


class AutoConfig(Settings):
    most_posts: int = Field(100_000, ge=LEAST_TAGGED, description="The latest tagged posts that are remembered.")
    most_replayed: int = Field(20_000, ge=LEAST_TAGGED, description="Those of them that the ranker learns from.")
    pictures: bool = True
    author: bool = True
    recency: bool = True


class Auto(HashtagModel):
    config: AutoConfig
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        f"no {part}": {part: False} for part in ("pictures", "author", "recency")
    }

    def fit(self, past: Corpus, rng: Generator) -> None:
        posts = tagged_posts(past, self.config.most_posts)
        if not self.config.author:
            posts = posts.with_columns(author_id=pl.lit(None, pl.String))
        times = _times(posts) if self.config.recency and past.has_calendar else None
        if times is None:
            posts = posts[rng.permutation(posts.height)]
        vectors = self.sense(posts, past.cache)
        vectors = {name: values for name, values in vectors.items() if np.isfinite(values[:, 0]).any()}
        tags = Tags.of(posts)
        self.memory = Memory.of(posts, tags, times, vectors, self.name_meanings(tags, past.cache))
        self._learn_to_rank(*replay(self.memory, posts, vectors, self.config.most_replayed, rng), rng)
        self.examples, self.fallback = posts.height, None if self.ranker.trees else "fixed weights"

    def sense(self, posts: pl.DataFrame, cache: Path) -> dict[str, Floats]:
        """Dense vectors of posts, by name; NaN where a post has none."""
        if not self.config.pictures:
            return {}
        seen = looks(posts["images"], cache)
        layout = seen.thumbnail.reshape(-1, 4, 2, 4, 2, 3).mean(axis=(2, 4)).reshape(-1, 48)
        return {"picture_look": np.hstack([np.sqrt(seen.colours), layout / 2])}

    def name_meanings(self, tags: Tags, cache: Path) -> Floats | None:
        return None

    def score(self, drafts: pl.DataFrame, cache: Path, count: int) -> pl.DataFrame:
        memory = self.memory
        sensed = self.sense(drafts, cache) if memory.senses else {}
        moments = seconds(drafts["created_at"])
        known = Drafts(
            drafts["text"],
            memory.people.index(drafts["author_id"]),
            moments if memory.times is None else np.fmax(moments, memory.times[-1]),
            memory.tags.matrix(drafts["given"]),
            {name: sensed.get(name, np.full((drafts.height, 1), np.nan)) for name in memory.senses},
            Sight.everything(drafts.height, len(memory)),
        )
        starts = range(0, len(known), _BLOCK)
        blocks = [known[start : start + _BLOCK] for start in starts]
        scored = map_tasks(partial(self._score_block, count), blocks, "Ranking hashtags")
        return pl.concat(block.with_columns(pl.col("row") + start) for start, block in zip(starts, scored, strict=True))

    def _score_block(self, count: int, drafts: Drafts) -> pl.DataFrame:
        found = propose(self.memory, drafts)
        features = self.ranker.matrix(describe(self.memory, found))
        pairs = pl.DataFrame({"row": found.row, "score": self.ranker.score(features), "pair": np.arange(len(features))})
        best = in_order(pairs, count)
        kept = best["pair"].to_numpy()
        named = best.with_columns(
            hashtag=found.spell(self.memory, kept), reason_key=self.ranker.reasons(features[kept])
        )
        return self._topped_up(named.select(SCORED.names()).cast(SCORED), len(drafts), count)

    def _topped_up(self, scored: pl.DataFrame, drafts: int, count: int) -> pl.DataFrame:
        """The commonest hashtags follow the candidates of a draft that has too few."""
        row = scored["row"].to_numpy()
        short = np.flatnonzero(np.bincount(row, minlength=drafts) < count)
        if not len(short):
            return scored
        last = np.full(drafts, np.inf)
        np.minimum.at(last, row, scored["score"].to_numpy())
        common = self._commonest.head(count)
        rows = np.repeat(short, len(common))
        hashtags = common.gather(np.tile(np.arange(len(common)), len(short)))
        spare = {
            "row": rows,
            "hashtag": hashtags,
            "score": np.minimum(last[rows] - 1, _UNLIKELY),
            "reason_key": "popular",
        }
        both = pl.concat([scored, pl.DataFrame(spare, SCORED)])
        return both.unique(["row", "hashtag"], keep="first", maintain_order=True)

    @cached_property
    def _commonest(self) -> pl.Series:
        return self.memory.tags.spellings.gather(np.argsort(-np.bincount(self.memory.labels.indices), kind="stable"))

    def _learn_to_rank(self, asked: Ints, drafts: Drafts, rng: Generator) -> None:
        blocks = [(asked[at : at + _BLOCK], drafts[at : at + _BLOCK]) for at in range(0, len(asked), _BLOCK)]
        lessons = map_tasks(partial(lesson, self.memory), blocks, "Replaying tagged posts")
        features, used, sizes = (np.concatenate([getattr(each, part) for each in lessons]) for part in _PARTS)
        row = np.repeat(np.arange(len(asked)), sizes)
        held = rng.random(len(self.memory))[asked] < min(0.3, max(_HELD_OUT, _LEAST_HELD_OUT / len(asked)))
        self.ranker = Ranker.fit(lessons[0].names, features[~held[row]], used[~held[row]], rng)
        held |= self.ranker.trees is None
        checked = held[row]
        scores = {"row": row[checked], "score": self.ranker.score(features[checked]), "used": used[checked]}
        ranked = in_order(pl.DataFrame(scores), LISTED)
        self.calibration = Calibration.fit(ranked, ranked["used"].to_numpy())
        hits = np.zeros((len(asked), LISTED), bool)
        hits[ranked["row"].to_numpy(), ranked["rank"].to_numpy() - 1] = ranked["used"].to_numpy()
        wanted = self.memory.tag_counts[asked] - np.diff(drafts.given.indptr)
        self.validation = {"map": float(average_precision(hits, wanted)[held].mean())}


def _times(posts: pl.DataFrame) -> Floats | None:
    """Where most posts have a time. The others, which come first, count as the oldest."""
    times = seconds(posts["created_at"])
    return np.fmax(times, np.nanmin(times)) if 2 * np.isfinite(times).sum() > len(times) else None
