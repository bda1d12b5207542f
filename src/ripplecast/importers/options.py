"""What a user can say about the files to import."""

from __future__ import annotations

from datetime import datetime

from pydantic import BaseModel


class ReadOptions(BaseModel, frozen=True, extra="forbid"):
    timezone: str | None = None  # of times that name none; by default the platform's
    counted_at: datetime | None = None  # when the counters were read, for files that don't say
    encoding: str | None = None
    map: dict[str, str] = {}  # our column: their heading
