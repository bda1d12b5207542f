"""Posts as a model sees them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ripplecast.arrays import Bools, Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.questions.popularity.events import Events
from ripplecast.questions.popularity.growth import growth

if TYPE_CHECKING:
    from ripplecast.questions.popularity.features import Features
    from ripplecast.questions.popularity.history import History

POST_COLUMNS = ("post_id", "author_id", "created_at", "text", "images", "image_urls", "has_video")
HELD_OUT = 0.15
LEAST_EXAMPLES = 20
MOST_EXAMPLES = 200_000  # the newest are kept


@dataclass(frozen=True)
class Examples:
    """A row for each post. Training examples are oldest first; only they have a `total`."""

    corpus: Corpus  # for profiles and follows. Its posts hold the future of asked rows: never read them in `estimate`
    posts: pl.DataFrame  # `POST_COLUMNS`
    time: Floats  # Unix seconds; NaN where there is no date or no calendar
    cascade: Ints  # as numbered in `Cascades`; UNKNOWN for a draft
    window: Floats  # seconds that were seen; 0 for a draft
    horizon: Floats  # the age that `total` is for
    events: Events  # up to the window
    by_readings: Bools  # whether the events stand for counter readings
    total: Floats
    history: History | None = None  # the model adds what it froze in training

    def __len__(self) -> int:
        return len(self.window)

    @property
    def is_draft(self) -> bool:
        return not self.window.any()

    @property
    def observed(self) -> Floats:
        return self.events.counts

    @property
    def log_growth(self) -> Floats:
        """The label: log2(1 + growth between the window and the horizon)."""
        return np.log2(1 + np.maximum(self.total - self.observed, 0))

    @property
    def text(self) -> pl.Series:
        return self.posts["text"].fill_null("")

    @cached_property
    def users(self) -> pl.Series:
        """The id of each event's user, or null. Unlike `events.user`, it means the same in every corpus."""
        return self.corpus.people[self.events.user]

    @cached_property
    def features(self) -> Features:
        from ripplecast.questions.popularity.features import features_of

        return features_of(self)

    def whole(self) -> Events:
        """The reposts up to the horizon, which only training cascades have."""
        assert np.isfinite(self.total).all() and not self.is_draft
        return growth(self.corpus).reposts.take(self.cascade, self.horizon)

    def take(self, rows: Ints) -> Examples:
        names = ("time", "cascade", "window", "horizon", "by_readings", "total")
        columns = {name: getattr(self, name)[rows] for name in names}
        part = replace(self, posts=self.posts[rows], events=self.events.take(rows), **columns)
        if "features" in vars(self):
            vars(part)["features"] = self.features.take(rows)
        return part

    def older(self, held: float = HELD_OUT) -> int:
        """How many rows come before the `held` share. A post that has several rows is never on both sides."""
        return int(np.flatnonzero(self.posts["post_id"] == self.posts["post_id"][int(len(self) * (1 - held))])[0])

    def split(self) -> tuple[Examples, Examples]:
        """The older rows, and the newest 15%."""
        rows, cut = np.arange(len(self)), self.older()
        return self.take(rows[:cut]), self.take(rows[cut:])


def calendar_times(corpus: Corpus, times: Floats) -> Floats:
    return times if corpus.has_calendar else np.full(len(times), np.nan)
