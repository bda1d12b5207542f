"""What a user can say about the files to import."""

from __future__ import annotations

from datetime import datetime

import polars as pl
from pydantic import ValidationInfo, field_validator

from ripplecast.settings import Settings
from ripplecast.tables.schema import PLAIN_TABLES
from ripplecast.tables.times import parse_times

MAPPABLE = tuple(dict.fromkeys(name for table in PLAIN_TABLES.values() for name in table))


class ReadOptions(Settings):
    timezone: str | None = None  # of times that name none; by default the platform's
    counted_at: datetime | None = None  # when the counters were read, for files that don't say
    encoding: str | None = None
    map: dict[str, str] = {}  # noqa: RUF012  # our column: their heading

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str | None) -> str | None:
        try:
            pl.Series([datetime(2020, 1, 1)]).dt.replace_time_zone(zone)
        except pl.exceptions.PolarsError:
            raise ValueError(f"there is no time zone `{zone}`. Give a name such as Asia/Shanghai or UTC.") from None
        return zone

    @field_validator("counted_at", mode="before")
    @classmethod
    def _in_utc(cls, given: object, info: ValidationInfo) -> datetime | None:
        time = parse_times(pl.Series("counted_at", [given]), info.data.get("timezone") or "UTC")[0]
        if given is not None and time is None:
            raise ValueError(f"`{given}` is not a time. Write it like 2024-05-01T12:00+08:00.")
        return time

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"there is no encoding `{encoding}`. Give a name such as utf-8, gbk or big5.") from None
        return encoding

    @field_validator("map")
    @classmethod
    def _known_columns(cls, headings: dict[str, str]) -> dict[str, str]:
        if unknown := [name for name in headings if name not in MAPPABLE]:
            raise ValueError(f"`{unknown[0]}` is not one of our columns, which go first: {', '.join(MAPPABLE)}.")
        return headings
