import numpy as np
import polars as pl
import pytest

from ripplecast.corpus import Corpus
from ripplecast.corpus.coverage import Coverage, coverage
from ripplecast.corpus.patterns import Cap
from ripplecast.corpus.summary import volume
from ripplecast.simulate import simulate
from ripplecast.times import DAY, HOUR
from tests.overview.posts import START, corpus_of, post

ZERO = START.timestamp()
RHYTHM = 0.55 + 0.45 * np.sin(np.arange(24) * np.pi / 12)


def stream(per_hour, days, seed=0, rhythm=RHYTHM):
    """Seconds of a Poisson stream with a daily rhythm."""
    rng = np.random.default_rng(seed)
    hours = np.repeat(np.arange(24 * days), rng.poisson(per_hour * np.tile(rhythm, days)))
    return np.sort((hours + rng.random(len(hours))) * HOUR)


def crawl(seconds, authors=10**9, extra=(), **more):
    return corpus_of([*(post(f"p{n}", f"u{n % authors}", at, **more) for n, at in enumerate(seconds)), *extra])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("per_hour", "days"), [(0.1, 300), (3, 30), (60, 5), (400, 1)])
@pytest.mark.parametrize("rhythm", [RHYTHM, np.ones(24), np.clip(RHYTHM - 0.3, 0, 1)], ids=["daily", "flat", "nights"])
def test_a_whole_stream_raises_no_alarm(per_hour, days, rhythm, seed):
    assert coverage(crawl(stream(per_hour, days, seed, rhythm))).notes() == []


@pytest.mark.parametrize("seed", range(4))
def test_simulated_cascades_raise_no_alarm(seed):
    posts = simulate(6000, seed).posts
    largest = posts.filter(kind="original").top_k(40, by="reposts")["post_id"].implode()
    for kept in (posts, posts.filter(pl.coalesce("root_id", "post_id").is_in(largest))):
        assert coverage(Corpus.of(posts=kept)).notes() == []


def test_one_account_may_keep_office_hours_and_take_holidays():
    seconds = stream(30, 30)
    kept = seconds[(seconds % DAY < 8 * HOUR) & (seconds // (10 * DAY) != 1)]
    assert coverage(crawl(kept, authors=1)).whole
    assert not coverage(crawl(kept)).whole


def test_an_evening_crawl_is_named_in_its_own_time_zone():
    seconds = stream(100, 10)
    corpus = crawl(seconds[(seconds % DAY) // (2 * HOUR) == 7], platform="weibo")
    found = coverage(corpus)
    assert found.notes() == ["The crawl covers only 22:00 to 24:00 (Beijing time) of each day."]
    starts = ZERO + DAY + np.array([14.5, 15.5, 3]) * HOUR
    assert found.crawled(starts, starts + HOUR).tolist() == [True, False, False]
    days = volume(corpus, DAY)
    assert days["start"].dt.hour().unique().to_list() == [16]
    assert days["crawled"].to_numpy() == pytest.approx(2 / 24, abs=0.01)


def test_a_short_crawl_has_no_blind_hours():
    seconds = stream(300, 1)
    found = coverage(crawl(seconds[seconds < 5 * HOUR]))
    assert found.whole
    assert found.crawled(ZERO + np.array([1, 4]) * HOUR, ZERO + np.array([2, 6]) * HOUR).tolist() == [True, False]


@pytest.mark.parametrize("strays", [[], [54 * HOUR, 60 * HOUR]])
def test_a_gap_is_found_and_its_volume_is_unknown_not_zero(strays):
    seconds = stream(60, 5)
    corpus = crawl(np.sort([*seconds[(seconds < 48 * HOUR) | (seconds > 72 * HOUR)], *strays]))
    ((start, end),) = coverage(corpus).gaps
    assert (start - ZERO, end - ZERO) == pytest.approx((48 * HOUR, 72 * HOUR), abs=600)
    hours = volume(corpus, HOUR)
    assert hours["posts"].null_count() == 24 - len(strays)
    assert hours["posts"].sum() == len(corpus)


@pytest.mark.parametrize(("period", "per_hour", "days", "cap"), [(HOUR, 300, 2, 200), (DAY, 30, 12, 150)])
def test_a_cap_is_found(period, per_hour, days, cap):
    times = pl.DataFrame({"at": stream(per_hour, days)}).with_columns(period=pl.col("at") // period)
    corpus = crawl(times.group_by("period").tail(cap)["at"].sort())
    found = coverage(corpus)
    assert (found.cap.posts, found.cap.seconds) == (cap, period)
    full = times.group_by("period").len().filter(pl.col("len") >= cap)["period"].to_numpy() * period + ZERO
    assert found.capped(full + 1, full + 2).all()
    assert not found.crawled(full + 1, full + 2).any()
    assert volume(corpus, None)["posts"].max() == cap
    assert volume(corpus, period / 24).filter("capped", posts=0).is_empty()


@pytest.mark.parametrize("origin", ["embedded", None])
def test_old_posts_carried_in_by_reposts_do_not_stretch_the_span(origin):
    old = [post(f"old{n}", "star", -DAY * (n + 1), origin=origin) for n in range(12)]
    reposts = [post(f"r{n}", f"fan{n}", HOUR + n, root_id=f"old{n}") for n in range(12)]
    found = coverage(crawl(stream(50, 1), extra=old + reposts))
    assert found.carried == 12
    assert found.start >= ZERO


def test_without_a_calendar_nothing_counts_as_missed():
    corpus = crawl(stream(50, 1), no_calendar=True)
    assert coverage(corpus).crawled(np.array([0.0]), np.array([1e10])).all()
    assert volume(corpus, None).is_empty()


def test_periods_agree_with_a_minute_by_minute_count():
    rng = np.random.default_rng(0)
    cap = Cap(50, HOUR, np.array([30, 31, 60]) * HOUR)
    found = Coverage(HOUR, 90 * HOUR, (3, 4, 23), ((2.5 * HOUR, 7 * HOUR), (40 * HOUR, 52 * HOUR)), cap)
    hour = (np.arange(6000) + 0.5) / 60
    seen = (hour > 1) & (hour < 90) & ~np.isin(hour // 1 % 24, [3, 4, 23])
    seen &= ~((hour > 2.5) & (hour < 7)) & ~((hour > 40) & (hour < 52))
    whole = seen & ~np.isin(hour // 1, [30, 31, 60])
    starts = rng.integers(5500, size=500)
    ends = starts + rng.integers(1, 500, 500)
    periods = list(zip(starts, ends, strict=True))
    assert found.share(starts * 60, ends * 60) == pytest.approx([seen[a:b].mean() for a, b in periods])
    assert found.crawled(starts * 60, ends * 60).tolist() == [whole[a:b].all() for a, b in periods]
