"""Full dates and times, however they are spelled. What names no certain day becomes null."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime

import polars as pl

from ripplecast.errors import InputError
from ripplecast.tables.cells import parse_strings
from ripplecast.tables.schema import TIME

API_FORM = "%a %b %d %H:%M:%S %z %Y"  # Twitter's and Weibo's
_ISO = (
    "%Y-%m-%dT%H:%M:%S%.f%#z",
    "%Y-%m-%d %H:%M:%S%.f%#z",
    "%Y-%m-%dT%H:%M:%S%.f",
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y-%m-%d %H:%M%#z",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%d",
)
_CLOCKS = ("%H:%M:%S%.f%#z", "%H:%M:%S%.f", "%H:%M%#z", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p")
_NAMED_DAYS = ("%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y", "%d-%b-%y", "%d-%b-%Y")
_REWRITES = (
    (r"[\s,]+", " "),
    (r"^'|^ | $", ""),
    (r"^(\d{4}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,2})日?[T ]?", "$1-$2-$3 "),
    (r"(\d)[时点](\d{1,2})分(\d{1,2})秒", "$1:$2:$3"),
    (r"(\d)[时点](\d{1,2})分?", "$1:$2"),
    ("：", ":"),
    (r"上午 ?([\d:]+)", "$1 AM"),
    (r"(?:下午|晚上) ?([\d:]+)", "$1 PM"),
    (r" ?(?:UTC|GMT)$", "Z"),
    (r" ?(?:UTC|GMT)?([+-]\d\d:?\d\d)$", "$1"),
    (r"(\d) ?\p{Han}.*$| $", "$1"),  # page furniture, such as 来自iPhone
)
_NUMERIC_DAY = r"^(\d{1,2})([-/.])(\d{1,2})[-/.](\d{4}|\d\d)\b(.*)$"
_PROBED = 50  # a format is tried on a whole column only if it fits one of this many values
_MAX_FREE_FORM = 1_000  # dateparser takes 4 ms a value
_EXCEL_UNIX_EPOCH = 25_569


class AmbiguousDates(InputError):
    """A column of dates such as 01/02/2024, with nothing to tell the day from the month."""


def parse_times(values: pl.Series, zone: str = "UTC") -> pl.Series:
    """The values as UTC times. Those that name no zone are taken to be in `zone`."""
    if values.dtype == pl.Date:
        values = values.cast(pl.Datetime("us"))
    if isinstance(values.dtype, pl.Datetime):
        return _in_utc(values, zone)
    if values.dtype.is_numeric():
        return _from_unix(values.cast(pl.Float64))
    return _first_that_fits(parse_strings(values), zone, [_common, _from_numbers, _respelled, _free_form])


def _first_that_fits(text: pl.Series, zone: str, parsers: Sequence[Callable[[pl.Series, str], pl.Series]]) -> pl.Series:
    times = _unknown(text)
    for parser in parsers:
        left = (times.is_null() & text.is_not_null()).arg_true()
        if left.is_empty():
            break
        times = parser(text, zone) if len(left) == len(text) else times.scatter(left, parser(text.gather(left), zone))
    return times.alias(text.name)


def _unknown(like: pl.Series) -> pl.Series:
    return pl.Series(like.name, dtype=TIME).extend_constant(None, len(like))


def _in_utc(times: pl.Series, zone: str) -> pl.Series:
    if isinstance(times.dtype, pl.Datetime) and times.dtype.time_zone is None:
        times = times.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
    return times.dt.convert_time_zone("UTC").dt.cast_time_unit("us")


def _with_formats(text: pl.Series, zone: str, formats: Sequence[str], probed: bool = False) -> pl.Series:
    def parser(form: str) -> Callable[[pl.Series, str], pl.Series]:
        def parse(left: pl.Series, zone: str) -> pl.Series:
            if probed and left.head(_PROBED).str.to_datetime(form, strict=False).is_null().all():
                return _unknown(left)
            times = left.str.to_datetime(form, time_unit="us", strict=False)
            # %Y would also take the 02 of 02-10-23 for a year.
            return _in_utc(times.zip_with(times.dt.year().is_between(1000, 9998), times.clear(len(times))), zone)

        return parse

    return _first_that_fits(text, zone, [parser(form) for form in formats])


def _common(text: pl.Series, zone: str) -> pl.Series:
    starts_with_weekday = str(text[0])[:1].isalpha()
    return _with_formats(text, zone, (API_FORM, *_ISO) if starts_with_weekday else (*_ISO, API_FORM), probed=True)


def _from_unix(numbers: pl.Series) -> pl.Series:
    """Seconds, or milli-, micro- or nanoseconds where that many seconds would lie past the year 5000."""
    number = pl.first()
    scale = pl.when(number < 1e11).then(1e6).when(number < 1e14).then(1e3).when(number < 1e17).then(1.0).otherwise(1e-3)
    micros = pl.when(number.is_between(-1e10, 9e18)).then((number * scale).round()).cast(pl.Int64, strict=False)
    return numbers.to_frame().select(micros.cast(TIME)).to_series().alias(numbers.name)


def _from_numbers(text: pl.Series, zone: str) -> pl.Series:
    text = text.str.strip_chars()
    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    if numbers.is_null().all():
        return _unknown(text)
    number = pl.first()
    seconds = ((number - _EXCEL_UNIX_EPOCH) * 86_400).round().cast(pl.Int64, strict=False)
    serial, unix = numbers.to_frame().select(
        serial=pl.when(number.is_between(30_000, 70_000)).then(seconds * 1_000_000).cast(pl.Datetime("us")),
        unix=pl.when(number >= 1e8).then(number),
    )
    packed = text.str.extract(r"^(20\d{6}(?:\d{6})?)$").str.pad_end(14, "0")
    return _with_formats(packed, zone, ["%Y%m%d%H%M%S"]).fill_null(_in_utc(serial, zone)).fill_null(_from_unix(unix))


def _respelled(text: pl.Series, zone: str) -> pl.Series:
    text = year_first(text.str.strip_chars())
    for pattern, replacement in _REWRITES:
        text = text.str.replace_all(pattern, replacement)
    formats = [f"{day} {clock}".strip() for day in ("%Y-%m-%d", *_NAMED_DAYS) for clock in (*_CLOCKS, "")]
    return _with_formats(text, zone, (*formats, API_FORM, "%a %d %b %Y %H:%M:%S%#z"))


def _is_day_first(text: pl.Series) -> bool:
    parts = text.str.extract_groups(_NUMERIC_DAY).struct.unnest().drop_nulls()
    first, second = parts["1"].cast(pl.Int8, strict=False), parts["3"].cast(pl.Int8, strict=False)
    month_first = (second > 12).any()
    day_first = (first > 12).any() or (not month_first and ((parts["2"] == ".") | (first == second)).all())
    if day_first == month_first:
        raise AmbiguousDates(
            f"In column `{text.name}`, `{text.filter(text.str.contains(_NUMERIC_DAY))[0]}` could have the day or the "
            "month first. Save the dates with the year first, as in 2024-02-01."
        )
    return day_first


def year_first(text: pl.Series, day_first: bool | None = None) -> pl.Series:
    """Turn 13/02/2023 or 02/13/2023 into 2023-02-13. By default the column itself must show which order it has."""
    if day_first is None:
        day_first = _is_day_first(text)
    ordered = text.str.replace(_NUMERIC_DAY, "$4-$3-$1$5" if day_first else "$4-$1-$3$5")
    return ordered.str.replace(r"^(\d\d-\d{1,2}-\d{1,2}\b)", "20$1")


def _free_form(text: pl.Series, zone: str) -> pl.Series:
    worded = text.str.contains(r"\b(?:19|20)\d\d\b") & text.str.contains(r"[A-Za-z]{3}") & (text.str.len_chars() < 60)
    distinct = text.filter(worded).unique()
    if not 0 < len(distinct) <= _MAX_FREE_FORM:
        return _unknown(text)
    times = pl.Series([_with_dateparser(value, zone) for value in distinct], dtype=TIME)
    return text.replace_strict(distinct, times, default=None, return_dtype=TIME)


def _with_dateparser(value: str, zone: str) -> datetime | None:
    import dateparser

    settings = {"TIMEZONE": zone, "TO_TIMEZONE": "UTC", "RETURN_AS_TIMEZONE_AWARE": True, "STRICT_PARSING": True}
    return dateparser.parse(value, languages=["en"], settings={**settings, "PARSERS": ["absolute-time"]})
