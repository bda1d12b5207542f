"""Uses of hashtags and keywords in equal steps of time, over the latest stretch that was crawled in full."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus.coverage import coverage
from ripplecast.corpus.view import Corpus, derived
from ripplecast.errors import InputError, TooLittleData
from ripplecast.ids import Ids
from ripplecast.times import DAY, HOUR, spell

_STEPS = HOUR * np.array([1, 2, 3, 4, 6, 12, 24])
_MOST_AHEAD, _MOST_BACK = 48, 672  # steps
_HISTORY = 3  # horizons that must have been crawled
_LEAST_BACK = 12  # steps
_MOST_TAGS = 300  # of the commonest, and as many of the lately commonest


@dataclass(frozen=True)
class Grid:
    """`back` steps that end at the newest post, and `ahead` steps after it."""

    now: float
    step: float
    back: int
    ahead: int

    @classmethod
    def of(cls, corpus: Corpus, horizon: float | None) -> Grid:
        """With no horizon: a day, or as much of one as the crawl supports."""
        covered = coverage(corpus)
        if not corpus.has_calendar or np.isinf(covered.end):
            raise TooLittleData("Volume needs posts with real dates, and these have none.")
        if horizon is not None and not HOUR <= horizon <= _MOST_AHEAD * DAY:
            raise InputError(f"A volume's horizon lies between 1h and {_MOST_AHEAD}d.")
        step = float(_STEPS[np.searchsorted(_STEPS, (horizon or DAY) / _MOST_AHEAD)])
        starts = covered.end - step * np.arange(1, _MOST_BACK + 1)
        back = int(np.cumprod(covered.crawled(starts, starts + step)).sum())
        ahead = round(horizon / step) if horizon else int(np.clip(back // _HISTORY, 1, DAY // HOUR))
        if back >= (needed := max(_HISTORY * ahead, _LEAST_BACK)):
            return cls(covered.end, step, back, ahead)
        why = " Its pattern would pass for the topic's. " + " ".join(covered.notes()[:2]) if not covered.whole else ""
        raise TooLittleData(
            f"A forecast needs the last {spell(needed * step)} crawled in full, and there is {spell(back * step)}."
            f"{why} Crawl without a break for longer{', or shorten --horizon' * (needed > _LEAST_BACK)}."
        )

    @property
    def ends(self) -> Floats:
        return self.now + self.step * np.arange(1 - self.back, self.ahead + 1)

    def count(self, times: Floats, series: Ints | int = 0, rows: int = 1) -> Floats:
        """A row of counts for each series."""
        place = self.back - 1 - np.floor((self.now - times) / self.step)
        inside = (place >= 0) & (place < self.back)
        cells = (series * self.back + place)[inside].astype(np.int64)
        return np.bincount(cells, minlength=rows * self.back).reshape(rows, self.back).astype(np.float64)

    def rhythm(self, corpus: Corpus) -> Floats:
        """How busy the platform is at each step's time of day, with a mean of 1. It takes two days to tell."""
        daily = int(DAY // self.step)
        days = self.back // daily
        if days < 2:
            return np.ones(self.back + self.ahead)
        counts = self.count(_own_times(corpus))[0, -days * daily :].reshape(days, daily)
        shape = (counts / np.sqrt(np.maximum(counts.mean(axis=1, keepdims=True), 1))).sum(axis=0) + 1
        shape = (np.roll(shape, 1) + 2 * shape + np.roll(shape, -1)) if daily > 12 else shape
        return (shape / shape.mean())[np.arange(-self.back, self.ahead) % daily]


def keyword_counts(corpus: Corpus, grid: Grid, keyword: str) -> Floats:
    """Whole words in any case; Chinese, which has no spaces, anywhere."""
    times = _own_times(corpus)
    rows = np.flatnonzero(times > grid.now - grid.back * grid.step)
    start, end = (r"(?-u:\b)" * (sign.isascii() and sign.isalnum()) for sign in (keyword[0], keyword[-1]))
    found = corpus.take(rows, "text").to_series().str.contains(f"(?i){start}{pl.escape_regex(keyword)}{end}")
    return grid.count(times[rows[found.fill_null(False).to_numpy()]])


def hashtag_counts(corpus: Corpus, grid: Grid, hashtag: str) -> Floats:
    return grid.count(_uses(corpus).filter(tag=hashtag.lower())["time"].to_numpy())


def leading_hashtags(corpus: Corpus, grid: Grid) -> tuple[pl.Series, Floats]:
    """The most used hashtags, overall and lately, each in its commonest spelling, with their counts."""
    uses = _uses(corpus).filter(pl.col("time") > grid.now - grid.back * grid.step)
    lately = pl.col("time") > grid.now - grid.ahead * grid.step
    totals = uses.group_by("tag").agg(all=pl.len(), lately=lately.sum())
    leaders = (totals.top_k(_MOST_TAGS, by=[count, "tag"])["tag"] for count in ("all", "lately"))
    tags = Ids.of(*leaders)
    uses = uses.filter(pl.col("tag").is_in(tags.values.implode()))
    spellings = uses.group_by("tag").agg(pl.col("hashtag").mode().min()).sort("tag")["hashtag"]
    return spellings, grid.count(uses["time"].to_numpy(), tags.index(uses["tag"]), len(tags))


@derived
def _own_times(corpus: Corpus) -> Floats:
    """NaN for a post that was only embedded in another, and so is no sample of its hour."""
    return np.where(corpus.posts("origin").to_series().fill_null("crawled") == "crawled", corpus.times, np.nan)


@derived
def _uses(corpus: Corpus) -> pl.DataFrame:
    posts = corpus.posts("hashtags").with_columns(time=_own_times(corpus)).with_row_index().drop_nulls().drop_nans()
    uses = posts.explode("hashtags", empty_as_null=False).drop_nulls().rename({"hashtags": "hashtag"})
    return uses.with_columns(tag=pl.col("hashtag").str.to_lowercase()).unique(["index", "tag"], keep="first")
