"""The volume of hashtags and keywords, and what is rising."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import ripplecast
from ripplecast.errors import TooLittleData
from ripplecast.questions.popularity.volume.levels import Forecaster

START = datetime(2025, 1, 1, tzinfo=UTC)
HOURS = np.arange(14 * 24)
RHYTHM = 1 + 0.7 * np.cos(2 * np.pi * (HOURS - 15) / 24)


def burst(at):
    return 40 * np.exp(-(HOURS - at) / 20) * (at <= HOURS)


@pytest.fixture(scope="module")
def stream():
    rng = np.random.default_rng(0)
    rates = {"#Steady 下雨": 5, "#Old": burst(220), "#New": burst(332), "#Past": burst(60), "steadying": 10}
    rates |= {f"#small{n}": 0.3 for n in range(10)}
    frames = []
    for text, rate in rates.items():
        hours = np.repeat(HOURS, rng.poisson(rate * RHYTHM))
        times = [START + timedelta(hours=hour) for hour in hours + rng.random(len(hours))]
        frames.append(pl.DataFrame({"created_at": times, "text": text}))
    number = pl.int_range(pl.len()).cast(pl.String)
    return pl.concat(frames).with_columns(post_id=number, author_id=number, platform=pl.lit("twitter"))


@pytest.fixture(scope="module")
def topics(stream, tmp_path_factory):
    store = ripplecast.open(tmp_path_factory.mktemp("topics"))
    store.import_(stream)
    return store


def test_a_steady_tag_keeps_its_rate_and_its_daily_rhythm(topics):
    found = topics.volume_forecast(hashtag="#steady")
    assert found.low < found.forecast < found.high and found.forecast == pytest.approx(120, rel=0.2)
    assert found.reason_keys == ["steady"] and 13 <= found.busiest_at.hour <= 17
    assert found.curve["forecast"].count() == 24
    assert found.curve["forecast"].sum() == pytest.approx(found.forecast, abs=0.2)
    assert topics.volume_forecast(hashtag="steady", horizon="3d").forecast == pytest.approx(360, rel=0.25)


def test_ranges_hold_for_steady_series_and_forecasts_beat_yesterday():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.uniform(2, 20, (400, 1)) * RHYTHM).astype(float)
    past, truth = counts[:, :-24], counts[:, -24:].sum(axis=1)
    found = Forecaster.fit(past, RHYTHM).totals(past, RHYTHM)
    assert np.mean((found["low"] <= truth) & (truth <= found["high"])) == pytest.approx(0.8, abs=0.07)
    assert np.abs(found["forecast"] - truth).mean() < 0.8 * np.abs(past[:, -24:].sum(axis=1) - truth).mean()


def test_keywords_are_whole_words_but_chinese_is_found_anywhere(topics):
    counts = {topics.volume_forecast(keyword=word).observed for word in ("STEADY", "雨")}
    assert counts == {topics.volume_forecast(hashtag="steady").observed}


def test_a_spent_burst_has_peaked(topics):
    found = topics.volume_forecast(hashtag="old")
    assert found.peak_passed and found.forecast < 20
    assert timedelta(hours=220) <= found.peak_at - START <= timedelta(hours=236)


def test_the_new_burst_rises_and_the_big_steady_tag_does_not(topics, cli):
    found = topics.rising()
    assert found.hashtags["hashtag"][0] == "New" and not {"Steady", "Old"} & set(found.hashtags["hashtag"])
    assert found.posts.is_empty() and "posts" in found.notes
    assert "New" in cli("rising", store=topics).out
    assert cli("popularity", "--hashtag", "new", "--json", store=topics).json["reason_keys"] == ["surge.up"]
    assert "80% range" in cli("popularity", "--keyword", "new", store=topics).out


@pytest.mark.parametrize(
    ("kept", "why"),
    [
        (pl.col("created_at").dt.hour().is_between(14, 15), "covers only"),
        (pl.col("created_at").rank().over(pl.col("created_at").dt.truncate("1h")) <= 21, "stops at about"),
    ],
)
def test_volume_is_withheld_where_the_crawl_explains_it(imported, stream, kept, why):
    store = imported(stream.filter(kept))
    with pytest.raises(TooLittleData, match=why):
        store.volume_forecast(hashtag="steady")
    assert why in store.rising().notes["hashtags"]


def test_a_rare_term_is_refused(topics):
    with pytest.raises(TooLittleData, match="is in 0 posts"):
        topics.volume_forecast(keyword="(.*")


def test_a_fresh_lively_post_rises_above_a_larger_spent_one(imported, simulation):
    now, posts = simulation.posts["created_at"].max(), []
    for name, hours, reposts in (("fresh", 0.5, 25), ("spent", 40, 80)):
        times = [now - timedelta(hours=hours - 0.5 * n / reposts) for n in range(reposts + 1)]
        posts += [
            {"post_id": name + f"-{n}" * bool(n), "root_id": name if n else None, "created_at": time}
            for n, time in enumerate(times)
        ]
    found = imported(simulation.posts, posts).rising(50).posts
    assert "fresh" in found["post_id"][:2] and found["growth"].is_sorted(descending=True)
    assert found.filter(post_id="spent")["growth"].sum() < found.filter(post_id="fresh")["growth"].item() / 3


def test_one_crawl_of_counters_is_ranked_by_pace_and_says_so(imported, timeline):
    posts = timeline(40, hours=1, reposts=100)
    found = imported(posts.with_columns(counted_at=posts["created_at"].max() + timedelta(hours=1))).rising(3)
    assert found.posts["post_id"].to_list() == ["p39", "p38", "p37"] and found.posts["per_hour"][0] == 100
    assert "no forecast" in found.notes["posts"]
