"""A report's contents without account names, or the ids and links that lead to them."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import polars as pl

_ACCOUNT_IDS = ("user_id", "author_id")
_POST_IDS = ("post_id", "largest_id")
_WRITTEN = ("text", "hashtag")
_LINK = r"(?:[a-z]+://|www\.|\b[a-z0-9.-]+\.[a-z]{2,}/)[!-~]*"
_MENTION = r"[@＠][\w·-]+(?:[.@][a-z0-9_-]+)*"
_SHORTEST = 2  # a name of one character would blank that character everywhere
_LONGEST_BY_CHANCE = 4  # letters
HIDDEN = "…"


def map_strings(value: Any, change: Callable[[str, str], str], key: str = "") -> Any:
    """A JSON value with `change(key, string)` in place of each string. A list's items have the list's key."""
    match value:
        case dict():
            return {name: map_strings(item, change, name) for name, item in value.items()}
        case list():
            return [map_strings(item, change, key) for item in value]
    return change(key, value) if isinstance(value, str) else value


def anonymised(contents: dict[str, Any], stored_names: pl.Series) -> dict[str, Any]:
    """Accounts become numbers, the same throughout. In posts and hashtags, names, mentions and links are blanked."""
    found: dict[str, list[str]] = {key: [] for key in ("name", *_WRITTEN, *_POST_IDS)}

    def collect(key: str, string: str) -> str:
        found.get(key, []).append(string)
        return string

    map_strings(contents, collect)
    names = pl.concat([stored_names, pl.Series(found["name"], dtype=pl.String)])
    telling = _telling([text for key in _WRITTEN for text in found[key]], names)
    numbers: dict[str, int] = {}

    def hide(key: str, string: str) -> str:
        if key == "name" or key in _ACCOUNT_IDS:
            return f"user-{numbers.setdefault(string, len(numbers) + 1)}"
        if key in _POST_IDS:
            return HIDDEN
        if key in _WRITTEN:
            return telling.sub(lambda match: "@" * (match[0][0] in "@＠") + HIDDEN, string)
        return re.sub("`([^`]*)`", lambda match: HIDDEN if match[1] in found["post_id"] else match[0], string)

    return {**map_strings(contents, hide), "anonymised": True}


def _telling(texts: list[str], names: pl.Series) -> re.Pattern[str]:
    """Matches links, mentions, and those of the names that occur in these texts."""
    names = names.drop_nulls().str.to_lowercase().unique()
    names = names.filter(names.str.len_chars() >= _SHORTEST)
    everything = pl.Series(["\n".join(texts).lower()])
    present = everything.str.extract_many(names.implode(), overlapping=True)[0].unique() if len(names) else []
    spelled = map(_spelled, sorted(present, key=len, reverse=True))
    return re.compile("|".join([_LINK, _MENTION, *spelled]), re.IGNORECASE)


def _spelled(name: str) -> str:
    """A name also gives its owner away inside a longer word, such as a hashtag, unless it could be there by chance."""
    is_slight = name.isascii() and len(name) <= _LONGEST_BY_CHANCE
    return rf"(?<![a-z]){re.escape(name)}(?![a-z])" if is_slight else re.escape(name)
