from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from ripplecast.learning import training
from ripplecast.learning.catalogue import find_entry
from ripplecast.questions.spread.question import QUESTION
from ripplecast.settings import Settings

START = datetime(2024, 1, 1, tzinfo=UTC)


class Planter:
    """Written cascades: each starts on its own day, and its users join a minute apart."""

    @staticmethod
    def at(day, minute=0):
        return START + timedelta(days=day, minutes=minute)

    def posts(self, cascades, texts=None, first_day=0, dated=True):
        return [
            {
                "post_id": f"c{day:04}-{place:03}",
                "root_id": f"c{day:04}-000" if place else None,
                "author_id": user,
                "created_at": self.at(day, place) if dated else None,
                "text": texts[day - first_day] if texts and not place else None,
            }
            for day, users in enumerate(cascades, first_day)
            for place, user in enumerate(users)
        ]

    @staticmethod
    def fit(corpus, name="auto", **options):
        return training.fit(find_entry("spread", name), corpus, Settings(), options).model

    def ask(self, model, corpus, users, day=None, text=None, top=5):
        times = None if day is None else [self.at(day, place) for place in range(len(users))]
        row = pl.DataFrame({"id": ["q"], "users": [users], "times": [times], "text": [text]})
        return QUESTION.answer(model, corpus, QUESTION.prepare(corpus, None, row), top)


@pytest.fixture(scope="session")
def plant():
    return Planter()
