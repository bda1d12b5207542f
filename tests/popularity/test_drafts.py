"""Drafts, from one crawl of counters."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from PIL import Image

from ripplecast.errors import InputError, NotFound, TooLittleData, has_extra
from ripplecast.questions.popularity.ranges import Errors, chance_of
from tests.tiny_bert import write_tiny_bert


def storms_spread(text, time):
    return 400 if "storm" in text else 40


def test_wording_that_matters_is_found_and_other_edits_are_not(imported, timeline):
    store = imported(timeline(mean=storms_spread))
    row = store.popularity(text="storm river paper").row(0, named=True)
    assert row["low"] < 400 < row["high"] and row["forecast"] == pytest.approx(400, rel=0.3)
    assert row["reason_keys"][0] == "wording.up" and row["model"] == "auto" and row["note"] is None
    assert store.compare_drafts("lunch river paper", "storm river paper").key == "second"
    assert store.compare_drafts("lunch river paper", "music river paper").key == "no_difference"


def test_pure_luck_gives_no_best_wording_or_hour_and_an_honest_range(imported, timeline):
    store = imported(timeline(600))
    assert store.compare_drafts("lunch river paper", "storm garden train!!").key == "no_difference"
    assert store.best_hours().key == "no_difference"
    later = timeline(1_000, seed=1)
    found = store.batch("popularity", later.select("text", id="post_id"), observe=0)
    assert later["reposts"].is_between(found["low"], found["high"]).mean() == pytest.approx(0.8, abs=0.07)
    assert found["p_hot"].mean() == pytest.approx((later["reposts"] >= found["hot"]).mean(), abs=0.05)


def test_best_hours_are_the_planted_ones_on_the_platforms_clock(imported, timeline):
    posts = timeline(mean=lambda _, time: 100 if 11 <= time.hour <= 13 else 40, platform=pl.lit("weibo"))
    hours = imported(posts).best_hours()
    assert (hours.key, hours.utc_offset, hours.best) == ("found", 8, [19, 20, 21])


def test_best_hours_are_withheld_where_the_crawl_saw_only_some(imported, timeline):
    posts = timeline(6_000, hours=0.1, author_id=pl.col("post_id")).filter(pl.col("created_at").dt.hour() >= 22)
    hours = imported(posts).best_hours()
    assert (hours.key, hours.best) == ("crawl", [])


def test_young_posts_are_not_taken_for_flops(imported, timeline):
    posts = timeline(mean=lambda *_: 200, hours=0.03)
    now = posts["created_at"].max() + timedelta(minutes=5)
    age = (now - pl.col("created_at")).dt.total_seconds() / 3600
    store = imported(posts.with_columns(reposts=(pl.col("reposts") * age / (age + 4)).round(), counted_at=now))
    assert store.popularity(text="lunch")["forecast"].item() == pytest.approx(200, rel=0.15)
    assert store.popularity(text="lunch", horizon="4h")["forecast"].item() == pytest.approx(100, rel=0.15)


def test_embedded_hits_neither_train_nor_score(imported, timeline):
    hits = timeline(200, lambda *_: 90_000, post_id=pl.format("hit{}", "post_id"), origin=pl.lit("embedded"))
    store = imported(hits)
    with pytest.raises(TooLittleData, match="hits by selection"):
        store.train("popularity", observe=0)
    store.import_(timeline(60))
    assert store.popularity(text="lunch").select(pl.col("high") < 200, "examples").row(0) == (True, 60)
    assert not store.backtest("popularity", observe=0).split["id"].str.starts_with("hit").any()


def test_a_mostly_zero_counter_gets_a_chance_and_a_better_counter(imported, timeline):
    posts = timeline(90, reposts=(pl.int_range(pl.len()) % 5 == 0).cast(int))
    row = imported(posts).popularity(text="lunch").row(0, named=True)
    assert row["p_any"] == pytest.approx(0.2, abs=0.08) and row["low"] == 0
    assert "--target likes" in row["note"] and row["model"] == "auto (log-count)"


def test_a_mostly_capped_counter_is_a_lower_bound(imported, timeline):
    capped = pl.when(pl.int_range(pl.len()) % 4 > 0).then(1_000_000).otherwise(pl.col("reposts") * 5_000)
    row = imported(timeline(90, reposts=capped, platform=pl.lit("weibo"))).popularity(text="lunch").row(0, named=True)
    assert row["high"] == 1_000_000 and row["p_capped"] == pytest.approx(0.75, abs=0.1)
    assert {"capped", "cap"} <= set(row["note_keys"]) and "--target likes" in row["note"]


def test_heat_is_a_weighted_sum_and_a_missing_counter_names_the_others(imported, timeline):
    store = imported(timeline(50, reposts=10, likes=30))
    assert store.popularity(text="lunch", target="2*reposts+likes")["forecast"].item() == pytest.approx(50)
    with pytest.raises(TooLittleData, match="--target reposts or likes"):
        store.popularity(text="lunch", target="views")
    with pytest.raises(NotFound):
        store.popularity(text="lunch", author="nobody")


def test_undated_posts_still_teach_wording(imported, timeline):
    store = imported(timeline(mean=storms_spread).drop("created_at", "author_id"))
    assert store.compare_drafts("storm river paper", "lunch river paper").key == "first"
    assert store.best_hours().key == "too_few"


def test_pictures_count(imported, timeline, tmp_path):
    paths = [str(tmp_path / name) for name in ("dark.png", "bright.png")]
    for path, colour in zip(paths, ("black", "white"), strict=True):
        Image.new("RGB", (16, 16), colour).save(path)
    bright = np.random.default_rng(0).integers(2, size=300)
    store = imported(
        timeline(300, images=pl.Series([[paths[n]] for n in bright]), reposts=pl.col("reposts") * (1 + 7 * bright))
    )
    dark, light = (store.popularity(text="lunch", images=[path]).row(0, named=True) for path in paths)
    assert light["forecast"] > 4 * dark["forecast"] and light["reason_keys"][0] == "look.up"
    with pytest.raises(InputError, match="missing"):
        store.popularity(text="lunch", images=[tmp_path / "none.png"])


@pytest.mark.skipif(not has_extra("semantic"), reason="needs the semantic extra")
def test_the_encoder_adds_sentiment(imported, simulation, tmp_path):
    store = imported(simulation.posts.filter(kind="original").head(300))
    options = {"observe": 0, "target": "likes"}
    store.train("popularity", semantic=True, encoder=str(write_tiny_bert(tmp_path)), without="author,time", **options)
    assert "content.tone.sentiment" in store.fitted("popularity", **options).model.scaler.names
    assert store.popularity(text="暴雨", **options)["forecast"].is_finite().all()


def test_the_chance_of_any_repost_stays_true_where_most_get_none():
    rng = np.random.default_rng(0)
    guess = rng.exponential(0.7, 240)
    truth = (rng.random(240) < 0.25 + 0.05 * guess) * (1 + 2 * guess)
    errors = Errors.fit(guess, truth)
    assert chance_of(errors.outcomes(np.array([2.0])), np.ones(1)) == pytest.approx(0.35, abs=0.12)


def test_the_walk_through_runs_as_written(walk, timeline, tmp_path):
    said = (
        pl.when(pl.col("text").str.contains("storm"))
        .then(pl.lit("今晚暴雨，请注意安全 #天气# "))
        .otherwise(pl.lit("午饭吃了面条 #日常# "))
    )
    local = pl.col("created_at") + timedelta(hours=8)
    timeline(mean=storms_spread).select(
        id=pl.int_range(pl.len()) + 5_100_000_000_000_000,
        bid=pl.col("post_id"),
        正文=said + pl.col("text"),
        **dict.fromkeys(("头条文章url", "原始图片url", "视频url", "位置"), pl.lit("")),
        日期=local.dt.strftime("%Y-%m-%dT%H:%M:%S"),
        工具=pl.lit(""),
        点赞数="likes",
        评论数=0,
        转发数="reposts",
        **dict.fromkeys(("话题", "@用户"), pl.lit("")),
        完整日期=local.dt.strftime("%Y-%m-%d %H:%M:%S"),
    ).write_csv(tmp_path / "1234567890.csv", include_bom=True)
    outcomes = walk("draft")
    expected = ("400", "80% range", "(500 or more)", "like the first", "log-count", "#天气#")
    assert all(words in outcome.out for words, outcome in zip(expected, outcomes, strict=True))
