"""Small made-up files in each format, and the helpers that write them."""

import csv
import io
import json
import string
import zipfile
from datetime import UTC, datetime

import polars as pl


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def mid(time, serial=1):
    """A Weibo id made at this UTC time."""
    return str(((int(utc(time).timestamp()) - 515_483_463) << 22) + serial)


def bid(mid):
    digits = string.digits + string.ascii_letters
    groups = [int(mid[:-14]), int(mid[-14:-7]), int(mid[-7:])]
    return "".join(digits[group // 62**power % 62] for group in groups for power in (3, 2, 1, 0)).lstrip("0")


def table(*rows, separator=","):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(row.split(",") if isinstance(row, str) else row for row in rows)
    return out.getvalue()


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def workbook(**columns):
    pl.DataFrame(columns).write_excel(out := io.BytesIO())
    return out.getvalue()


ROOT, FIRST, SECOND = mid("2021-06-01T04:00:10"), mid("2021-06-01T04:05:20"), mid("2021-06-01T04:09:30")
SEARCH_HEADER = "id,bid,user_id,用户昵称,微博正文,话题,转发数,评论数,点赞数,发布时间,微博图片url,retweet_id"
SEARCH_ROWS = [
    [
        ROOT,
        bid(ROOT),
        "1001",
        "气象台",
        "#暴雨 预警##出行#注意,安全",
        "暴雨 预警,出行",
        "1.2万",
        "100万+",
        "赞",
        "2021-06-01 12:00",
        "['http://p.example/a.jpg']",
        "",
    ],
    [FIRST, bid(FIRST), "1002", "甲", "转发微博", "", "1", "0", "0", "2021-06-01 12:05", "", ROOT],
    [
        SECOND,
        bid(SECOND),
        "1003",
        "乙",
        "收到#平安#//@甲：快看#别的#//@丙:嗯",
        "平安,别的",
        "0",
        "0",
        "2",
        "2021-06-01 12:09",
        "",
        ROOT,
    ],
]
SEARCH = table(SEARCH_HEADER, *SEARCH_ROWS)

CRAWLER_HEADER = (
    "id,bid,正文,视频url,位置,日期,工具,点赞数,评论数,转发数,完整日期,是否原创,"
    "源用户id,源用户昵称,源微博id,源微博正文,源微博位置,源微博日期,源微博点赞数,源微博转发数"
)
CRAWLER = table(
    CRAWLER_HEADER,
    f"{FIRST}\t,{bid(FIRST)},同意,,,2021-06-01,网页,3,2,1,2021-06-01 12:05:20,False,"
    f"1001,气象台,{ROOT}\t,暴雨来了,,2021-06-01,90,70",
    f"{SECOND}\t,{bid(SECOND)},晴天,http://v.example/1,,2021-06-01,网页,6,5,4,,True",
)
NGHUYONG = lines(
    {"_id": FIRST, "mblogid": bid(FIRST), "content": "好", "created_at": "2021-06-01 12:05:20", "retweet_id": ROOT}
    | {"user": {"_id": "1002", "nick_name": "甲"}, "reads_count": 9, "crawl_time": 1622606400},
    {"follower_id": "1001", "fan_info": {"_id": "1002", "nick_name": "甲", "friends_count": 5}, "_id": "1001_1002"},
    {"fan_id": "1003", "follower_info": {"_id": "1001", "nick_name": "气象台"}, "_id": "1003_1001"},
    {"_id": "1003", "nick_name": "乙", "followers_count": 7, "verified": True},
)
MEDIACRAWLER = lines(
    {"note_id": ROOT, "content": "暴雨<br />来了<img alt=[雨] src=x>", "create_time": 1, "liked_count": "4"}
    | {"create_date_time": "2021-06-01 12:00:10+08:00", "creator_hash": "ab", "last_modify_ts": 1622606400000}
    | {"note_url": f"https://m.weibo.cn/detail/{ROOT}"}
)

TWEET, RETWEET, REPLY = "1400000000000000001", "1400000000000000002", "1400000000000000003"
WHEN = "Tue Jun 01 04:00:00 +0000 2021"


def v1(tweet_id, user, text, **more):
    user = {"id_str": user, "screen_name": f"user{user}", "friends_count": 3}
    return {"id_str": tweet_id, "created_at": WHEN, "user": user, "text": text, "retweet_count": 5, **more}


LONG_TWEET = v1(
    TWEET, "1", "Rain…", extended_tweet={"full_text": "Rain &amp; #Wind", "entities": {"hashtags": [{"text": "Wind"}]}}
)
V1 = lines(
    {"limit": {"track": 4}},
    v1(RETWEET, "2", "RT @user1: Rain…", retweeted_status=LONG_TWEET, timestamp_ms="1622520005000"),
    v1(REPLY, "3", "yes", in_reply_to_status_id_str=TWEET, quoted_status_id_str="7"),
)


def v2(tweet_id, author, text, **more):
    metrics = {"retweet_count": 5, "like_count": 8, "impression_count": 90}
    return {
        "id": tweet_id,
        "author_id": author,
        "text": text,
        "created_at": "2021-06-01T04:00:00.000Z",
        "public_metrics": metrics,
        **more,
    }


V2 = lines(
    {
        "data": [
            v2(
                RETWEET, "2", "RT @a: Rain", referenced_tweets=[{"type": "retweeted", "id": TWEET}], conversation_id="9"
            ),
            v2(REPLY, "3", "yes", referenced_tweets=[{"type": "replied_to", "id": "8"}], conversation_id=TWEET),
        ],
        "includes": {
            "tweets": [v2(TWEET, "1", "Rain", note_tweet={"text": "Rain all day"}, attachments={"media_keys": ["k"]})],
            "users": [{"id": "1", "username": "a", "public_metrics": {"followers_count": 12}}],
            "media": [{"media_key": "k", "type": "photo", "url": "http://p.example/a.jpg"}],
        },
        "__twarc": {"retrieved_at": "2021-06-02T00:00:00+00:00"},
    }
)
TWARC_CSV = table(
    "id,referenced_tweets.retweeted.id,author_id,retweeted_user_id,created_at,text,public_metrics.like_count,entities.hashtags",
    [RETWEET, TWEET, "2", "1", "2021-06-02T10:00:00.000Z", "Rain\\nand #Wind", "8", '["#Wind"]'],
)
SNSCRAPE = table(
    "_type,url,date,content,renderedContent,id,user,likeCount,inReplyToTweetId,quotedTweet",
    [
        "Tweet",
        f"https://twitter.com/c/status/{REPLY}",
        "2021-06-01 04:00:00+00:00",
        "yes",
        "yes",
        "1.4E+18",
        "{'id': 3, 'username': 'c', 'verified': False}",
        "2",
        "1.400000000000001e+18",
        "",
    ],
)


def web_tweet(tweet_id, author, text, **legacy):
    user = {"rest_id": author, "core": {"screen_name": f"user{author}"}, "legacy": {"followers_count": 4}}
    legacy = {"created_at": WHEN, "full_text": text, "user_id_str": author, "favorite_count": 8, **legacy}
    return {"rest_id": tweet_id, "legacy": legacy, "core": {"user_results": {"result": user}}, "views": {"count": "90"}}


NOTE = web_tweet(TWEET, "1", "Rain…") | {"note_tweet": {"note_tweet_results": {"result": {"text": "Rain all day"}}}}
ZEESCHUIMER = lines(
    {
        "source_platform": "twitter.com",
        "timestamp_collected": 1622592000000,
        "data": {"tweet": web_tweet(RETWEET, "2", "RT @a: R", retweeted_status_result={"result": {"tweet": NOTE}})},
    }
)


def script(name, *items):
    return f"window.YTD.{name}.part0 = {json.dumps(items, indent=2)}"


X_ARCHIVE = {
    "data/tweets.js": script(
        "tweets",
        {"tweet": {"id_str": TWEET, "created_at": WHEN, "full_text": "Rain", "favorite_count": "8"}},
        {"tweet": {"id_str": RETWEET, "created_at": WHEN, "full_text": "RT @a: Snow", "retweet_count": "5"}},
    ),
    "data/account.js": script("account", {"account": {"accountId": "1", "username": "a", "email": "SECRET"}}),
    "data/direct-messages.js": script(
        "direct_messages", {"id_str": "4", "user": {}, "created_at": WHEN, "text": "SECRET"}
    ),
    "data/deleted-tweets.js": script("deleted_tweets", {"tweet": {"id_str": "5", "full_text": "SECRET"}}),
    f"data/tweets_media/{TWEET}-abc.jpg": b"picture",
    f"data/direct_messages_media/{TWEET}-def.jpg": b"SECRET",
}


def status(status_id, content, **more):
    account = {"id": f"a{status_id}", "acct": "someone"}
    return {
        "id": status_id,
        "account": account,
        "content": content,
        "reblogs_count": 2,
        "created_at": "2021-06-01T04:00:00Z",
        **more,
    }


TOOT = '<p>It&#39;s <a href="x">#<span>Rain</span></a></p><p>1 &lt; 2</p>'
MASTODON = json.dumps(
    [status("2", "", reblog=status("1", TOOT, tags=[{"name": "rain"}])), status("3", "x", visibility="direct")]
)
PUBLIC = ["https://www.w3.org/ns/activitystreams#Public"]
ACTIVITY = {"actor": "https://m.example/a", "published": "2021-06-01T04:00:00Z", "type": "Create"}
ATTACHED = [{"mediaType": "image/png", "url": f"/site/media_attachments/files/1/{name}.png"} for name in "ab"]
OUTBOX = (
    '{"orderedItems": [], "orderedItems": '
    + json.dumps(
        [
            ACTIVITY
            | {"id": "x:1/activity", "to": PUBLIC, "object": {"id": "x:1", "content": TOOT, "attachment": ATTACHED}},
            ACTIVITY | {"id": "x:2/activity", "cc": PUBLIC, "type": "Announce", "object": "https://other.example/9"},
            ACTIVITY
            | {"id": "x:3/activity", "to": ["https://m.example/b"], "object": {"id": "x:3", "content": "SECRET"}},
        ]
    )
    + "}"
)

SKEET = "at://did:a/app.bsky.feed.post/1"
RECORD = {"text": "Rain #Wind", "createdAt": "2021-06-01T04:00:00Z", "facets": [{"features": [{"tag": "Wind"}]}]}
VIEW = {"uri": SKEET, "author": {"did": "did:a", "handle": "a.example"}, "record": RECORD, "likeCount": 8}
REASON = {"$type": "app.bsky.feed.defs#reasonRepost", "by": {"did": "did:b"}, "indexedAt": "2021-06-01T05:00:00Z"}
BLUESKY = json.dumps({"feed": [{"post": VIEW, "reason": REASON}]}, indent=1)


def event(collection, key, record, operation="create"):
    commit = {"operation": operation, "collection": f"app.bsky.{collection}", "rkey": key, "record": record}
    return {"did": "did:b", "time_us": 1622520000_000000, "commit": commit}


JETSTREAM = lines(
    event("feed.like", "0", {"subject": {"uri": SKEET}}),
    event("feed.post", "1", {"text": "old?", "createdAt": "1999-01-01T00:00:00Z", "embed": {"record": {"uri": SKEET}}}),
    event("feed.repost", "2", {"subject": {"uri": SKEET}, "createdAt": "2021-06-01T03:59:58Z"}),
    event("graph.follow", "3", {"subject": "did:a"}),
    event("feed.post", "4", None, "delete"),
)
CASFLOW = "7\t1\t1464739200\t5\t1:0 1/2/3:95 1/2:60 1/9/4:100 1/2:200\n"
PLAIN = table(
    "post_id,author_id,created_at,text,root_id,likes", "007,a,2021-06-01 04:00,Rain #Wind @b,,3", "8,b,,,007,"
)

ALL = {
    "search.csv": SEARCH,
    "1000000001.csv": CRAWLER,
    "spider.jsonl": NGHUYONG,
    "media.jsonl": MEDIACRAWLER,
    "own.csv": table("mid,昵称,内容,时间,转发,father_id", f"{FIRST},甲,好//@乙:嗯,06月01日 12:05,3,{ROOT}"),
    "v1.jsonl": V1,
    "v2.jsonl": V2,
    "twarc.csv": TWARC_CSV,
    "sns.csv": SNSCRAPE,
    "capture.ndjson": ZEESCHUIMER,
    "tweets.js": X_ARCHIVE["data/tweets.js"],
    "statuses.json": MASTODON,
    "outbox.json": OUTBOX,
    "feed.json": BLUESKY,
    "events.jsonl": JETSTREAM,
    "dataset.txt": CASFLOW,
    "cascades.txt": "1 2 30,3 45,\n4 5 10,1 20,2\n",
    "plain.csv": PLAIN,
}
