"""Hashtags, mentions and URLs in a post's text, as polars expressions. Null text gives null."""

from __future__ import annotations

import polars as pl

_URL = r"https?://[0-9A-Za-z\-._~:/?#@!$&*+,;=%]*[0-9A-Za-z\-_~/=]"
_TOPIC = r"#[^#\n]+#"
_NOT_A_TOPIC = r"^$|\[(?:超话|地点)\]$"  # a Weibo community or place
_TAG = r"[#＃]\w*\p{L}\w*"
_TAG_RUN = rf"(^|[^0-9A-Za-z&])(?:{_TAG})+"  # `#a#b` is two tags; `C#x` and `&#x27;` are none
_ADDRESS = r"[0-9A-Za-z_]@[0-9A-Za-z\-]+\.[A-Za-z]"
_HANDLE = r"@[0-9A-Za-z_\-]+(?:[.@][0-9A-Za-z\-]+)*"


def _paired(text: pl.Expr, platform: pl.Expr | str | None) -> pl.Expr:
    """Whether `#` signs come in pairs: on Weibo and, where the platform is unknown, in Chinese text."""
    platform = (platform if isinstance(platform, pl.Expr) else pl.lit(platform)).cast(pl.String)
    chinese = text.str.contains(r"\p{Han}") & ~text.str.contains(r"[\p{Hiragana}\p{Katakana}]")
    return (platform == "weibo").fill_null(chinese)


def _without_url_anchors(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(r"(https?://[!-\x22$-~]*/)[#@]", "$1")


def hashtags(text: pl.Expr, platform: pl.Expr | str | None = None) -> pl.Expr:
    """The tags without their `#`, in order and in their own case, repeats included."""
    paired = _paired(text, platform)
    name = pl.element().str.strip_chars("#＃ \t\r\u200b\u3000")
    # Each pattern sees only its own rows: polars works out both branches of a `when`.
    topics = pl.when(paired).then(text).str.extract_all(_TOPIC)
    runs = _without_url_anchors(pl.when(~paired).then(text)).str.extract_all(_TAG_RUN)
    found = pl.coalesce(topics, runs.list.join(" ").str.extract_all(_TAG))
    return found.list.eval(name).list.filter(~pl.element().str.contains(_NOT_A_TOPIC))


def mentions(text: pl.Expr) -> pl.Expr:
    """The names after `@`. E-mail addresses are left out."""
    found = _without_url_anchors(text).str.extract_all(rf"{_ADDRESS}|{_HANDLE}[\w\-]*|@\w[\w\-·]*")
    return found.list.filter(pl.element().str.starts_with("@")).list.eval(pl.element().str.slice(1))


def urls(text: pl.Expr) -> pl.Expr:
    return text.str.extract_all(_URL)


def without_hashtags(text: pl.Expr, platform: pl.Expr | str | None = None) -> pl.Expr:
    """The text with a space where each tag stood."""
    paired = _paired(text, platform)
    return pl.coalesce(
        pl.when(paired).then(text).str.replace_all(_TOPIC, " "),
        pl.when(~paired).then(text).str.replace_all(_TAG_RUN, "$1 "),
    )


def without_urls(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(_URL, " ")
