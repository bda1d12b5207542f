from datetime import UTC, date, datetime

import pandas as pd
import polars as pl
import pytest

from ripplecast.errors import InputError
from ripplecast.tables.casting import as_frame, cast
from ripplecast.tables.cells import parse_counts, parse_lists
from ripplecast.tables.schema import POSTS, TIME
from ripplecast.tables.times import parse_times
from ripplecast.text import entities

MOMENT = datetime(2023, 10, 13, 10, 28, tzinfo=UTC)


@pytest.mark.parametrize(
    "spelled",
    [
        "2023-10-13T10:28:00.000Z",
        "2023-10-13 15:58:00+05:30",
        "2023/10/13 18:28",
        "2023年10月13日 下午6:28",
        "2023-10-13 18:28 转赞人数超过10",
        "Fri Oct 13 10:28:00 +0000 2023",
        "13.10.2023 18:28",
        "10/13/23 6:28 PM",
        "Oct 13, 2023 6:28 PM",
        "45212.76944444",
        "1697192880",
        1697192880000,
        datetime(2023, 10, 13, 18, 28),
    ],
)
def test_times(spelled):
    assert parse_times(pl.Series([spelled, None]), "Asia/Shanghai").to_list() == [MOMENT, None]


def test_what_names_no_day_is_no_time():
    assert parse_times(pl.Series(["12", "1323", "03月08日 09:15", "5分钟前", "soon"])).is_null().all()


def test_counts():
    spelled = {
        "1.2万": 12_000,
        "3亿": 3 * 10**8,
        "100万+": 10**6,
        "210.0": 210,
        "1,234": 1234,
        "3.4K": 3400,
        "１２": 12,
        "1.5": None,
    }
    assert parse_counts(pl.Series(list(spelled))).to_list() == list(spelled.values())


def test_lists():
    spelled = ['["a", "b"]', "['a', 'b']", "['a' 'b']", "a, b", "a|b", "[a, b]", "['a', \"b\"]"]
    assert parse_lists(pl.Series([*spelled, "[]", None, "[[1]]"])).to_list() == [["a", "b"]] * 7 + [[], None, None]


def test_cast_gives_exactly_the_schema(tmp_path):
    frame = pl.DataFrame({" Post ID": [7.0], "TEXT": [""], "likes": ["n/a"], "images": ["p\\a.jpg"], "other": [1]})
    typed = cast(frame, POSTS, tmp_path)
    assert typed.schema == POSTS
    assert typed.select("post_id", "text", "likes", "images").row(0) == (
        "7",
        None,
        None,
        [(tmp_path / "p/a.jpg").as_posix()],
    )


def test_cast_names_what_it_cannot_read():
    with pytest.raises(InputError, match=r"Row 2: `many` in column `likes`"):
        cast(pl.DataFrame({"likes": ["1", "many"]}), POSTS)
    with pytest.raises(InputError, match="`times`"):
        cast(pl.DataFrame({"times": ['["2023-10-13", "soon"]']}), pl.Schema({"times": pl.List(TIME)}))


def test_pandas_frames_and_dicts():
    rows = [{"post_id": 2**60 + 1, "created_at": MOMENT, "hashtags": ["a"], "likes": 1}, {"post_id": "x"}]
    assert cast(as_frame(pd.DataFrame(rows)), POSTS).equals(typed := cast(as_frame(rows), POSTS))
    assert typed.select("post_id", "created_at").rows() == [(str(2**60 + 1), MOMENT), ("x", None)]
    assert cast(as_frame([{"created_at": date(2023, 10, 13)}]), POSTS)["created_at"][0].day == 13


@pytest.mark.parametrize(
    ("text", "platform", "tags"),
    [
        ("#暴雨 预警##出行#注意 #没完", None, ["暴雨 预警", "出行"]),
        ("#one #two#", "weibo", ["one"]),
        ("#一 #二", "twitter", ["一", "二"]),
        ("#a#B C#x #12 (#Café) http://x.example/#top &#x27;", None, ["a", "B", "Café"]),
        ("#摄影[超话]# #换\n行#", "weibo", []),
        (None, None, None),
    ],
)
def test_hashtags(text, platform, tags):
    assert pl.select(entities.hashtags(pl.lit(text, pl.String), platform)).to_series().to_list() == [tags]


def test_mentions_urls_and_their_removal():
    text = pl.lit("问@张三：a@b.example @c.bsky.social http://t.cn/A6x看 #雨#")
    found = pl.select(
        m=entities.mentions(text), u=entities.urls(text), t=entities.without_hashtags(entities.without_urls(text))
    )
    assert found.row(0) == (["张三", "c.bsky.social"], ["http://t.cn/A6x"], "问@张三：a@b.example @c.bsky.social  看  ")
