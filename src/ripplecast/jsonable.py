"""Results as JSON, for `--json`, the HTTP API and the report."""

from __future__ import annotations

from datetime import timedelta
from pathlib import PurePath
from typing import Any

import orjson
import polars as pl
from pydantic import BaseModel


def to_json(value: Any) -> bytes:
    """Frames become lists of objects, times ISO 8601, durations seconds, and NaN null."""
    return orjson.dumps(value, default=_plain, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)


def _plain(value: Any) -> Any:
    match value:
        case pl.DataFrame():
            return value.to_dicts()
        case pl.Series():
            return value.to_list()
        case BaseModel():
            return value.model_dump()
        case timedelta():
            return value.total_seconds()
        case PurePath():
            return str(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")
