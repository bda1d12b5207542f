"""What the store holds, and one repost tree."""

from __future__ import annotations

from datetime import timedelta
from typing import Any

import polars as pl

from ripplecast.api.base import Workspace, check_count
from ripplecast.corpus import Corpus, summary
from ripplecast.corpus.trees import Tree, repost_tree
from ripplecast.corpus.view import derived
from ripplecast.learning.catalogue import QUESTIONS, find_question
from ripplecast.store.models import read_cards
from ripplecast.times import duration

NO_POSTS = "The store has no posts. Add some with `ripplecast import FILE`."


class OverviewApi(Workspace):
    def status(self) -> dict[str, Any]:
        """What the store holds, what the crawl covered, its saved models, and which questions it can answer."""
        exists = self.storage.exists()
        corpus = self.corpus if exists else Corpus.of()
        lacks = _lacks(corpus)
        return {
            "store": self.storage.location,
            "exists": exists,
            **summary.contents(corpus),
            "judged_queries": corpus.judgments["id"].n_unique(),
            "coverage": summary.crawl(corpus),
            "questions": [{"question": name, "ready": not lack, "needs": lack} for name, lack in lacks.items()],
            "models": [{**card.model_dump(), "stale": self.is_stale(card)} for card in read_cards(self.storage)],
        }

    def volume(self, every: str | float | timedelta | None = None) -> pl.DataFrame:
        """Posts in each period, with the share of it that was `crawled`. Counts are null where none of it was."""
        return summary.volume(self.corpus, None if every is None else duration(every))

    def top_posts(self, top: int = 10) -> pl.DataFrame:
        """The most reposted posts, with their counters and the reposts `held`."""
        return summary.top_posts(self.corpus, check_count("top", top))

    def top_hashtags(self, top: int = 10) -> pl.DataFrame:
        """The most used hashtags."""
        return summary.hashtag_counts(self.corpus).head(check_count("top", top))

    def tree(self, post: str, top: int = 10) -> Tree:
        """The repost tree that holds this post, with its `top` key spreaders."""
        return repost_tree(self.corpus, post, check_count("top", top))


@derived
def _lacks(corpus: Corpus) -> dict[str, str | None]:
    return {name: find_question(name).lacks(corpus) if len(corpus) else NO_POSTS for name in QUESTIONS}
