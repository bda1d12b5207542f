"""Tables from people's own scrapers, whose columns are told by the words in their headings."""

from __future__ import annotations

import re

import polars as pl

from ripplecast.importers import weibo
from ripplecast.importers.batches import Batch, Table
from ripplecast.importers.formats import plain
from ripplecast.importers.formats.base import Format
from ripplecast.importers.reading import Reading
from ripplecast.tables.casting import cast_rows, column_name
from ripplecast.tables.cells import parse_counts, parse_strings, parse_truths
from ripplecast.tables.grids import OVERFLOW, overflows
from ripplecast.tables.schema import COUNTERS, KINDS, POSTS

_SAMPLED = 500
_USER = "用户|博主|作者|发布者|发布人|user|author"
_OTHER_POST = {
    "parent_id": "^(?:father|parent|父|上级)",
    "root_id": "^(?:origin|root|source_.*id|源|原微博|原文id|原帖|被转发)",
}
_POST_ID = r"(?:微博|博文|帖子|weibo|wb|post|blog|mblog|tweet|status|note)?_?(?:[mb]?id|idstr|id_str)$"
_TIME = "时间|日期|time|date|created"
# In order: the first rule that fits a heading decides, and of two headings the one with the earlier rule wins.
_RULES: tuple[tuple[str | None, str], ...] = (
    ("root_id", r"^retweet(?:ed)?_(?:status_)?id$"),
    ("counted_at", rf"(?:crawl|scrap|collect|爬取|采集|抓取).*(?:{_TIME}|_at)"),
    (
        None,
        r"粉丝|关注|注册|头像|主页|简介|认证|编辑|更新|follower|avatar|profile|regist|update|edit|length|长度|^is_|是否",
    ),
    (None, rf"(?:评论|comment)s?_?(?:内容|文本|者|人|content|text|id|{_USER}|{_TIME}|点赞|like)"),
    (None, rf"(?:{_USER})_?(?:link|url|链接|created|desc|location|type)"),
    ("author_id", rf"(?:{_USER})_?u?id|(?:^|_)uid$"),
    ("name", rf"昵称|用户名|nick|(?:screen|{_USER})_?(?:name|名称?)|^(?:微博|发布)?(?:{_USER}|name|账号)$"),
    ("post_id", r"(?:微博|博文|帖子|weibo_?|blog_?|post_?|tweet_?|status_?)m?id$|(?:^|_)mid$|^微博编号$"),
    ("bid", r"(?:^|_|微博)bid$"),
    ("post_id", r"^_?id(?:_?str)?$|^编号$"),
    ("image_urls", r"图片|pic|image|img"),
    ("has_video", r"视频.*(?:url|链接)|video"),
    ("url", r"url|链接|link|网址|地址"),
    ("created_at", rf"(?:发布|发表|发博|创建|完整|pub|post|creat|full).*(?:{_TIME}|_at$)"),
    ("created_at", _TIME),
    ("text", r"正文|full_?text"),
    ("text", r"内容|文本|content|text|repost_reason|转发理由|^(?:微博|博文|weibo|tweet|post|body|message)$"),
    ("hashtags", r"^话题$|^topics$|^hashtags$"),
    ("likes", r"赞|like|thumb|attitude|favou?rite|^up_"),
    ("reposts", r"转发|分享|repost|share|retweet|forward|transmit"),
    ("replies", r"评论|回复|comment|repl(?:y|ies)"),
    ("views", r"阅读|浏览|^views?(?:_|$)|^reads?(?:_|$)"),
)
_PASSED = ("kind", "lang", "platform", "images", "mentions", "urls")  # taken under our own names only
_NESTED = {"user_id": ("user.id",), "user_name": ("user.screen_name",), "root_id": ("retweeted_status.id",)}
Guess = dict[str, list[str]]


def _meaning(heading: str) -> tuple[int, str | None]:
    name = column_name(re.sub(r"([a-z])([A-Z][a-z])", r"\1_\2", heading))
    if name in POSTS and name not in ("origin", "chain", "no_calendar", "counted_at_estimated"):
        return -1, name
    if re.search(r'["{]|: ', heading):  # a sentence or a piece of JSON
        return 0, None
    for column, prefix in _OTHER_POST.items():
        if re.search(prefix, name):
            return 0, column if re.search(_POST_ID, name) and not re.search(f"{_USER}|uid", name) else None
    return next(((rank, column) for rank, (column, rule) in enumerate(_RULES) if re.search(rule, name)), (0, None))


def _holds(column: str, values: pl.Series, linked: bool) -> bool:
    """Whether most values suit the column: a counter holds small numbers, an id long ones."""
    text = parse_strings(values).drop_nulls().str.strip_chars()
    if column in COUNTERS:
        fit = (parse_counts(text) < 10**9).fill_null(False) | text.str.contains(r"^\p{Han}{1,3}[\s\d\[\]:：.万+]*$")
    elif column == "post_id":
        fit = (text.str.len_bytes() >= 8) | linked
    elif column == "url":
        fit = text.str.contains(rf"{weibo.POST_URL}|/status(?:es)?/\d")
    elif column == "created_at":
        fit = text.str.contains(r"\d|刚|天")
    elif column == "text":
        fit = ~text.str.contains(r"^[\d.,\s]*$|^\{")
    elif column == "name":
        fit = ~text.str.starts_with("{")
    elif column == "image_urls":
        fit = text.str.contains(r"//|^\[\]$|^无$")
    else:
        return True
    return 2 * fit.sum() >= len(fit)


def _guess(frame: pl.DataFrame, reading: Reading) -> Guess:
    """Our columns, each with the headings that may fill it, best first."""
    meanings = sorted(
        (*_meaning(name), name) for name in frame.columns if not name.startswith(OVERFLOW) and _meaning(name)[1]
    )
    linked = any(column in _OTHER_POST for _, column, _ in meanings)
    guess: Guess = {}
    for rank, column, heading in sorted(meanings, key=lambda found: (found[0], frame.get_column_index(found[2]))):
        if column and (rank < 0 or _holds(column, frame[heading].head(_SAMPLED), linked)):
            guess.setdefault(column, []).append(heading)
    return {
        name: found if name in ("text", "created_at") and name not in reading.options.map else found[:1]
        for name, found in guess.items()
    }


def fits(table: Table, reading: Reading) -> bool:
    guess = _guess(table.frame, reading)
    signs = len(guess.keys() & {"created_at", "author_id", "name", "url", "bid", "post_id", *COUNTERS})
    if "text" not in guess:
        linked = "post_id" in guess and not guess.keys().isdisjoint({*_OTHER_POST, *COUNTERS})
        return not table.has("post_id") and linked and signs >= 3
    if set(map(column_name, table.names)) == {"id", "text"}:  # queries
        return False
    surely = reading.chosen or table.has("post_id") or bool(re.search("(?i)微博|博文|weibo", " ".join(table.names)))
    return signs >= (1 if surely else 2)


def _flattened(batch: Batch) -> pl.DataFrame:
    """Scrapers that save Weibo's own JSON keep the author and the original in objects."""
    nested = {name: batch.get(*paths) for name, paths in _NESTED.items() if not batch.has(name)}
    return batch.table().with_columns(**{name: column for name, column in nested.items() if column.count()})


def _platform(frame: pl.DataFrame, guess: Guess) -> str | None:
    def sample(*columns: str) -> str:
        headings = [heading for column in columns for heading in guess.get(column, [])]
        return " ".join(parse_strings(frame[heading].head(_SAMPLED)).str.join(" ").item() for heading in headings)

    if stated := sample("platform").lower().split():
        return stated[0]
    if re.search(r"(?:twitter|\bx)\.com/", sample("url")) or re.search(r"\b\d{18,19}\b", sample("post_id")):
        return "twitter"
    chinese = re.search(r"(?i)[\u4e00-\u9fff]|weibo", " ".join([*frame.columns, sample("text", "url")]))
    return "weibo" if chinese or re.search(r"\b[3-9]\d{15}\b", sample("post_id")) else None


def _read(batch: Batch, reading: Reading) -> None:
    frame = plain.renamed(_flattened(batch), reading)
    if (long := overflows(frame)).any():
        frame = frame.filter(reading.reject(Table(frame), {"it has more cells than headings": long}))
    key = tuple(name for name in frame.columns if not name.startswith(OVERFLOW))
    if key not in reading.memory:
        guess = _guess(frame, reading)
        reading.memory[key] = guess, _platform(frame, guess)
        shown = (f"{name}={reading.options.map.get(name) or '/'.join(found)}" for name, found in guess.items())
        reading.remark(f"columns read as {', '.join(shown)} (--map ours=theirs corrects one)")
    guess, platform = reading.memory[key]
    table = Table(frame)
    given = {name: _merged(frame, name, headings) for name, headings in guess.items() if name not in _PASSED}
    given |= _passed(frame, reading)
    weibo.add_posts(reading, table, "crawled", platform, **given)


def _merged(frame: pl.DataFrame, name: str, headings: list[str]) -> pl.Series:
    """Whichever of the headings is filled. A date and a clock time in two columns are put together."""
    first, *others = (frame[heading] for heading in headings)
    if name == "has_video":
        return parse_truths(first).fill_null(parse_strings(first).str.contains("//", literal=True))
    if name == "created_at" and others:
        texts = [parse_strings(frame[heading]).str.strip_chars() for heading in headings]
        clocks = [text for text in texts if text.count() and text.str.contains(r"^(?:1899-\S+ )?\d\d?:[\d:]+$").all()]
        days = sorted(
            (text for text in texts if not any(text is clock for clock in clocks)),
            key=lambda t: not t.str.contains(":").any(),
        )
        if clocks and days:
            day = days[0].str.replace(" 00:00:00$", "")
            return (day + " " + clocks[0].str.replace(r"^1899-\S+ ", "")).fill_null(day)
        return days[0] if days else first
    for other in others:
        first = parse_strings(first).str.strip_chars().replace("", None).fill_null(parse_strings(other))
    return first


def _passed(frame: pl.DataFrame, reading: Reading) -> dict[str, pl.Series]:
    present = pl.Schema(
        {name: POSTS[name] for name in _PASSED if name != "platform" and name in map(column_name, frame.columns)}
    )
    given = cast_rows(frame, present)[0].to_dict()
    if "kind" in given:
        kind = given["kind"].str.to_lowercase()
        given["kind"] = kind.set(~kind.is_in(KINDS), None)
    if "images" in given and given["images"].explode().str.contains("//", literal=True).any():
        given["image_urls"] = given.pop("images")
    elif "images" in given:
        given["images"] = plain.picture_files(given["images"], reading)
    return given


FORMAT = Format("home-made table", _read)
