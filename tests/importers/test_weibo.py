import gzip
import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ripplecast.importers import reading, weibo
from tests.importers import samples
from tests.importers.samples import FIRST, ROOT, SEARCH, SEARCH_HEADER, SEARCH_ROWS, SECOND, bid, lines, mid, table, utc


@given(st.lists(st.integers(3 * 10**15, 10**16 - 1).map(str), min_size=1))
def test_a_bid_gives_back_its_mid(mids):
    assert weibo.mids(pl.Series([*map(bid, mids), *mids, None])).to_list() == [*mids, *mids, None]


def test_search_rows_become_a_tree(read):
    found = read({"暴雨.csv": SEARCH})
    found.check(ROOT, kind="original", created_at=utc("2021-06-01T04:00"), hashtags=["暴雨 预警", "出行"], images=None)
    found.check(ROOT, reposts=12_000, replies=1_000_000, likes=0, image_urls=["http://p.example/a.jpg"], views=None)
    found.check(FIRST, kind="repost", root_id=ROOT, parent_id=None, text=None)
    found.check(SECOND, text="收到#平安#", hashtags=["平安"], mentions=None, chain=["甲", "丙"], parent_id=FIRST)
    assert found.users["1002"]["name"] == "甲"


def test_an_original_that_the_search_wrote_for_a_repost_is_embedded(read):
    original, *reposts = SEARCH_ROWS
    other = [mid("2021-06-01T04:01:00"), "", *original[2:]]
    read({"a.csv": table(SEARCH_HEADER, other, original, *reposts)}).check(ROOT, origin="embedded")
    read({"b.csv": table(SEARCH_HEADER, original, other, *reposts)}).check(ROOT, origin="crawled")


def test_a_chain_names_the_latest_earlier_repost_across_parts(read, monkeypatch):
    monkeypatch.setattr(reading, "PART_BYTES", 1)
    ids = [mid(f"2021-06-01T05:0{minute}:00") for minute in range(4)]
    said = [("甲", "a"), ("甲", "b"), ("乙", "c//@甲:b"), ("甲", "d")]
    runs = [
        table(f"mid,昵称,内容,root_id,extra{n}", f"{ids[n]},{said[n][0]},{said[n][1]},{ROOT},") for n in (2, 0, 3, 1)
    ]
    found = read({"a.csv": "".join(runs)})
    assert len(found.files[0].parts["posts"]) > 1
    found.check(ids[2], parent_id=ids[1])
    found.check(ROOT, origin="stub", kind="original", author_id=None, created_at=utc("2021-06-01T04:00:10"))


def test_counters_are_dated_by_the_newest_post_unless_told(read):
    read({"a.csv": SEARCH}).check(ROOT, counted_at=utc("2021-06-01T04:09"), counted_at_estimated=True)
    told = read({"a.csv": SEARCH}, counted_at="2021-06-03 09:00", timezone="Asia/Tokyo")
    told.check(ROOT, counted_at=utc("2021-06-03T00:00"), counted_at_estimated=None, created_at=utc("2021-06-01T03:00"))


@pytest.mark.parametrize(
    "saved",
    [
        SEARCH.encode("gbk"),
        SEARCH.encode("utf-16"),
        gzip.compress(SEARCH.encode("utf-8-sig")),
        samples.zipped({"结果/a.csv": SEARCH}),
        table(SEARCH_HEADER.upper(), *SEARCH_ROWS, separator=";"),
        table(
            "搜索结果",
            "",
            SEARCH_HEADER,
            *SEARCH_ROWS[:2],
            "",
            "\ufeff" + SEARCH_HEADER,
            "Null," * 11,
            "中断",
            *SEARCH_ROWS,
        ),
        table(SEARCH_HEADER, SEARCH_ROWS[0], SEARCH_HEADER.split(",")[::-1], *(row[::-1] for row in SEARCH_ROWS[1:])),
        table(SEARCH_HEADER, *([f"{int(row[0]):.5E}", row[1], row[2] + ".0", *row[3:]] for row in SEARCH_ROWS)),
        table(SEARCH_HEADER, *([row[0][:15] + "0", *row[1:]] for row in SEARCH_ROWS)),
        SEARCH.replace("2021-06-01 ", "1/6/2021 "),
        SEARCH.replace("2021-06-01 ", "6/1/2021 "),
        samples.workbook(**dict(zip(SEARCH_HEADER.split(","), zip(*SEARCH_ROWS, strict=True), strict=True))),
    ],
    ids=lambda _: "",
)
def test_a_file_saved_another_way_reads_the_same(read, saved):
    assert read({"a.dat": saved}).posts == read({"a.csv": SEARCH}).posts


def test_rounded_ids_never_merge_posts(read):
    found = read({"a.csv": table("id,昵称,正文,root_id", "4.64E+15,甲,一,", "4.64E+15,甲,二,4.64E+15")})
    assert sorted((post["text"], post["kind"], post["root_id"]) for post in found.posts.values()) == [
        ("一", "original", None),
        ("二", "repost", None),
    ]
    assert "rounded" in found.notes


def test_likes_copied_from_the_original_are_dropped(read):
    found = read({"a.csv": table(SEARCH_HEADER, *([*row[:8], "77", *row[9:]] for row in SEARCH_ROWS))})
    assert [found.posts[post]["likes"] for post in (ROOT, FIRST)] == [77, None]


def test_crawler_originals_keep_their_own_counters(read):
    found = read({"weibo/某人/1000000001.csv": samples.CRAWLER})
    found.check(FIRST, author_id="1000000001", kind="repost", root_id=ROOT, likes=3, reposts=1, text="同意")
    found.check(ROOT, author_id="1001", origin="embedded", likes=90, reposts=70, created_at=utc("2021-06-01T04:00:10"))
    found.check(SECOND, kind="original", has_video=True)
    assert found.users["1000000001"]["name"] == "某人"


def test_crawler_cells_without_a_heading_are_passed_over(read):
    slipped = samples.CRAWLER.replace(",,2021-06-01,", ",http://live.example,,2021-06-01,")
    assert read({"1000000001.csv": slipped}).posts == read({"1000000001.csv": samples.CRAWLER}).posts


def test_crawler_json_and_profiles(read):
    original = {
        "id": int(ROOT),
        "user_id": 1001,
        "text": "暴雨 &amp; <a href='x'>#大风#</a>...全文",
        "reposts_count": 70,
    }
    document = {
        "user": {"id": 1002, "follow_count": 6},
        "weibo": [{"id": int(FIRST), "text": "好", "retweet": original}],
    }
    found = read(
        {"a.json": json.dumps(document, indent=2), "users.csv": table("用户id,昵称,微博数,粉丝数", "5,丁,2,3.1万")}
    )
    found.check(FIRST, author_id="1002", root_id=ROOT, reposts=None)
    found.check(ROOT, text="暴雨 & #大风#", hashtags=["大风"], reposts=70)
    assert (found.users["1002"]["following"], found.users["5"]["followers"]) == (6, 31_000)


def test_spider_reposts_have_no_root_and_the_collectors_zone_is_mended(read):
    row = [
        bid(FIRST),
        "转发理由:对\n原始用户: 气象台\n转发内容: #暴雨#",
        "False",
        "2021-06-01 04:05",
        "无",
        "3",
        "2",
        "1",
    ]
    found = read(
        {"1000000001.csv": table("微博id,微博正文,是否为原创微博,发布时间,发布工具,点赞数,转发数,评论数", row)}
    )
    found.check(FIRST, kind="repost", root_id=None, text="对", reposts=2, created_at=utc("2021-06-01T04:05:20"))
    document = {"user": {"id": "7", "nickname": "丁"}, "weibo": [{"id": bid(ROOT), "content": "晴", "up_num": 4}]}
    read({"a.json": json.dumps(document)}).check(ROOT, author_id="7", likes=4)


def test_nghuyong_lines_are_told_by_their_keys(read):
    found = read(
        {"a.jsonl": samples.NGHUYONG, "comment_1.jsonl": lines({"_id": 1, "content": "x", "comment_user": {}})}
    )
    found.check(FIRST, author_id="1002", root_id=ROOT, views=9, counted_at=utc("2021-06-02T04:00"))
    assert sorted(found.table("follows").rows()) == [("1002", "1001"), ("1003", "1001")]
    assert (found.users["1002"]["following"], found.users["1003"]["verified"], len(found.posts)) == (5, True, 2)


def test_mediacrawler_posts_comments_and_other_sites(read):
    comments = table("id,comment_id,note_id,content,create_date_time", f"1,{FIRST},{ROOT},好,2021-06-01 12:05:20+08:00")
    other = lines({"note_id": "6a", "note_url": "https://other.example/6a", "last_modify_ts": 1, "content": "x"})
    found = read({"a.jsonl": samples.MEDIACRAWLER, "b.csv": comments, "c.jsonl": other})
    found.check(ROOT, author_id="ab", text="暴雨\n来了[雨]", created_at=utc("2021-06-01T04:00:10"), likes=4)
    found.check(FIRST, kind="reply", parent_id=ROOT)
    assert len(found.posts) == 2


def test_a_home_made_repost_list_follows_fathers_to_the_root(read):
    found = read(
        {
            "a.csv": table(
                ",weibo_id,father_weibo_id,father_weibo_user_id,repost_user_id,repost_num,content,repost_reason,pub_time",
                f"0,{bid(SECOND)},{bid(FIRST)},1002,1003,0,,转发理由: 好  ? 12:09 ?举报?收藏?操作,今天",
                f"1,{bid(FIRST)},{bid(ROOT)},1001,1002,转发[1],,转发理由:转发微博,5分钟前",
                f"2,{bid(ROOT)},ROOT,,1001,2,:#摄影[超话]##雨#大 #未完...展开,,06月01日 12:00",
            )
        }
    )
    found.check(
        SECOND, author_id="1003", parent_id=FIRST, root_id=ROOT, text="好", created_at=utc("2021-06-01T04:09:30")
    )
    found.check(FIRST, reposts=1, text=None)
    found.check(ROOT, kind="original", hashtags=["雨"], text="#摄影[超话]##雨#大 #未完")
    assert "parent_id=father_weibo_id" in found.notes


def test_a_loop_of_parents_gives_no_root(read):
    found = read({"a.csv": table("mid,parent_mid,内容,昵称", f"{FIRST},{SECOND},一,甲", f"{SECOND},{FIRST},二,乙")})
    assert [post["root_id"] for post in found.posts.values()] == [None, None]


def test_posts_without_ids_get_one_that_ignores_counters_and_row_numbers(read):
    rows = ["1,甲,下雨,2021/6/1,12:00,1", "2,甲,下雨,2021/6/1,12:00,5", "3,乙,下雨,2021/6/1,12:00,2"]
    posts = read({"a.csv": table("id,用户名,内容,日期,时间,点赞", *rows)}).posts.values()
    assert [(post["author_id"], post["likes"]) for post in posts] == [("甲", 5), ("乙", 2)]
    assert {post["created_at"] for post in posts} == {utc("2021-06-01T04:00")}


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("刚刚", "2022-01-02T02:00"),
        ("8分钟前", "2022-01-02T01:52"),
        ("昨天 23:10 来自iPhone", "2022-01-01T15:10"),
        ("12月31日 08:00", "2021-12-31T00:00"),
    ],
)
def test_a_partial_time_needs_a_known_crawl_time(read, said, meant):
    file = {"a.csv": table("昵称,内容,时间", f"甲,下雨,{said}")}
    assert read(file, counted_at="2022-01-02T10:00+08:00").table("posts")["created_at"].to_list() == [utc(meant)]
    assert read(file).table("posts")["created_at"].to_list() == [None]


def test_unknown_headings_are_shown_and_can_be_mapped(read):
    file = {"a.csv": table("甲列,乙列,丙列", f"{bid(ROOT)},下雨,2021-06-01 12:00")}
    unknown = read(file)
    assert not unknown.formats and "甲列, 乙列, 丙列" in unknown.notes and "--map text=" in unknown.notes
    mapped = read(file, map={"post_id": "甲列", "text": "乙列", "created_at": "丙列"})
    mapped.check(ROOT, text="下雨", created_at=utc("2021-06-01T04:00"))


def test_an_english_table_is_not_taken_for_weibo(read):
    found = read({"a.csv": table("id,username,content,date", "post00001,a,#one and #two,2021-06-01 12:00")})
    found.check("post00001", platform=None, hashtags=["one", "two"], created_at=utc("2021-06-01T12:00"))


def test_weibos_own_json_is_read_as_a_home_made_table(read):
    post = {"mid": FIRST, "text": "好", "user": {"id": 1002, "screen_name": "甲"}, "retweeted_status": {"id": ROOT}}
    read({"a.jsonl": lines(post | {"attitudes_count": 3})}).check(FIRST, author_id="1002", root_id=ROOT, likes=3)
