from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import ripplecast

START = datetime(2025, 1, 1, tzinfo=UTC)


@pytest.fixture
def imported(tmp_path):
    def make(*frames):
        store = ripplecast.open(tmp_path / "own")
        for frame in frames:
            store.import_(frame)
        return store

    return make


@pytest.fixture(scope="session")
def timeline():
    """One account's posts, one every `hours` on average. `mean(text, time)` plants what their counters depend on."""

    def make(size=400, mean=lambda text, time: 50, hours=7, seed=0, **columns):
        rng = np.random.default_rng(seed)
        times = [START + timedelta(hours=at) for at in np.sort(rng.uniform(0, size * hours, size)).round(2)]
        words = ["storm", "lunch", "train", "music", "paper", "garden", "coffee", "river"]
        texts = [" ".join(rng.choice(words, 3, replace=False)) for _ in times]
        means = np.array([mean(*post) for post in zip(texts, times, strict=True)])
        posts = {"post_id": [f"p{n}" for n in range(size)], "author_id": "me", "created_at": times, "text": texts}
        counts = {name: rng.poisson(means * rng.lognormal(0, 0.4, size)) for name in ("reposts", "likes")}
        return pl.DataFrame(posts | counts).with_columns(**columns)

    return make
