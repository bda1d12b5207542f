"""Times that a file gives only in part, worked out from a post's id or from when it was crawled."""

from __future__ import annotations

import polars as pl

from ripplecast.tables.schema import TIME

BEIJING = "Etc/GMT-8"  # UTC+8: these names have the sign reversed
_WEIBO_EPOCH_SECONDS = 515_483_463
_TWITTER_EPOCH_MS = 1_288_834_974_657
_SEQUENCE = 2**22  # both platforms keep the time above an id's lowest 22 bits
_SECONDS = {"秒": 1, "分钟": 60, "小时": 3_600, "天": 86_400}
_DAYS_BACK = {"今天": 0, "昨天": 1, "前天": 2}


def time_in_id(post_id: pl.Expr, platform: pl.Expr) -> pl.Expr:
    """The time in a 16-digit Weibo mid or in a tweet's id since late 2010."""
    number = post_id.cast(pl.Int64, strict=False)
    return (
        pl.when(platform == "weibo", number.is_between(3 * 10**15, 10**16 - 1))
        .then((number // _SEQUENCE + _WEIBO_EPOCH_SECONDS) * 1_000_000)
        .when(platform == "twitter", number > 10**15)
        .then((number // _SEQUENCE + _TWITTER_EPOCH_MS) // 1_000 * 1_000_000)
        .cast(TIME)
    )


def before_crawl(text: pl.Series, crawled: pl.Series, zone: str) -> pl.Series:
    """`8分钟前`, `昨天 23:10` or `02月20日 17:22` as the latest such time that is not after `crawled`."""
    said, now = pl.col("said"), pl.col("crawled").dt.convert_time_zone(zone).dt.replace_time_zone(None)

    def number(pattern: str, group: int = 1) -> pl.Expr:
        return said.str.extract(pattern, group).cast(pl.Int64, strict=False)

    unit = said.str.extract(r"\d ?(秒|分钟|小时|天)前").replace_strict(_SECONDS, default=None, return_dtype=pl.Int64)
    ago = pl.when(said.str.contains("刚刚")).then(0).otherwise(number(r"(\d{1,4}) ?\p{Han}+前") * unit)
    clock = r"(\d{1,2})[:：](\d\d)"
    since_midnight = pl.duration(hours=number(clock), minutes=number(clock, 2)).fill_null(pl.duration(seconds=0))
    back = said.str.extract("([今昨前]天)").replace_strict(_DAYS_BACK, default=None, return_dtype=pl.Int64)
    day = said.str.extract(r"^\s*(\d{1,2}[月-]\d{1,2})(?:日|\s|$)").str.replace("月", "-")

    def in_year(year: pl.Expr) -> pl.Expr:
        return pl.format("{}-{}", year, day).str.to_datetime("%Y-%m-%d", time_unit="us", strict=False) + since_midnight

    local = pl.coalesce(
        now - pl.duration(seconds=ago),
        now.dt.truncate("1d") - pl.duration(days=back) + since_midnight,
        pl.when(in_year(now.dt.year()) <= now).then(in_year(now.dt.year())).otherwise(in_year(now.dt.year() - 1)),
    )
    aware = local.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null").dt.convert_time_zone("UTC")
    return pl.DataFrame({"said": text, "crawled": crawled}).select(aware).to_series()
