import json
from pathlib import Path

import pytest

from tests.importers import samples
from tests.importers.samples import FIRST, REPLY, RETWEET, ROOT, SECOND, SKEET, TWEET, bid, lines, utc, zipped

BARE_RETWEET = {"kind": "repost", "root_id": TWEET, "parent_id": None, "text": None, "reposts": None, "likes": None}
V1_RECORDS = [json.loads(line) for line in samples.V1.splitlines()]


@pytest.mark.parametrize("saved", [samples.V1, json.dumps(V1_RECORDS, indent=2), json.dumps({"statuses": V1_RECORDS})])
def test_v1(read, saved):
    found = read({"a.json": saved})
    found.check(RETWEET, author_id="2", **BARE_RETWEET)
    found.check(TWEET, text="Rain & #Wind", hashtags=["Wind"], reposts=5, counted_at=utc("2021-06-01T04:00:05"))
    found.check(REPLY, kind="reply", parent_id=TWEET, created_at=utc("2021-06-01T04:00"))
    assert (len(found.posts), found.users["1"]["following"]) == (3, 3)


def test_v2_pages_streams_and_flat_lines(read):
    found = read({"a.jsonl": samples.V2})
    found.check(RETWEET, **BARE_RETWEET)
    found.check(REPLY, kind="reply", parent_id="8", root_id=TWEET, counted_at=utc("2021-06-02T00:00"))
    found.check(TWEET, text="Rain all day", views=90, origin="embedded", image_urls=["http://p.example/a.jpg"])
    assert found.users["1"]["followers"] == 12
    read({"a.jsonl": lines({"data": samples.v2(TWEET, "1", "Rain")})}).check(TWEET, likes=8)
    inline = [{"type": "quoted"} | samples.v2(TWEET, "1", "Rain")]
    flat = read({"a.jsonl": lines(samples.v2(REPLY, "3", "see", referenced_tweets=inline))})
    flat.check(REPLY, kind="quote", parent_id=TWEET, root_id=None)
    flat.check(TWEET, text="Rain")


def test_twarc_csv_gives_the_original_back_its_text_and_counters(read):
    found = read({"a.csv": samples.TWARC_CSV})
    found.check(RETWEET, author_id="2", hashtags=None, **BARE_RETWEET)
    found.check(TWEET, author_id="1", text="Rain\nand #Wind", hashtags=["Wind"], likes=8, kind="original")
    found.check(TWEET, created_at=utc("2021-06-02T08:03:05"))  # (id >> 22) + 1288834974657 ms


def test_snscrape_saved_by_pandas_and_excel(read):
    read({"a.csv": samples.SNSCRAPE}).check(REPLY, author_id="3", kind="reply", parent_id=None, likes=2)


def test_zeeschuimer_unwraps_results_and_fails_aloud(read):
    found = read({"a.ndjson": samples.ZEESCHUIMER})
    found.check(RETWEET, views=None, **BARE_RETWEET)
    found.check(TWEET, text="Rain all day", views=90, likes=8, counted_at=utc("2021-06-02T00:00"))
    assert found.users["1"]["name"] == "user1"
    assert "layout" in read({"a.ndjson": samples.ZEESCHUIMER.replace("legacy", "moved")}).errors


@pytest.mark.parametrize(
    "files", [samples.X_ARCHIVE, {"twitter.zip": zipped(samples.X_ARCHIVE)}], ids=["folder", "zip"]
)
def test_an_x_archive_gives_pictures_and_nothing_private(read, files):
    found = read(files)
    found.check(TWEET, author_id="1", likes=8)
    found.check(RETWEET, **BARE_RETWEET | {"root_id": None})
    assert [Path(image).read_bytes() for image in found.posts[TWEET]["images"]] == [b"picture"]
    assert len(found.posts) == 2 and "SECRET" not in f"{found.posts}{found.users}{found.notes}"


def test_private_files_of_an_archive_are_not_read_alone_either(read):
    assert not read(
        {name: samples.X_ARCHIVE[name] for name in ("data/direct-messages.js", "data/deleted-tweets.js")}
    ).posts


def test_mastodon_statuses(read):
    found = read({"a.json": samples.MASTODON})
    found.check("1", text="It's #Rain\n1 < 2", hashtags=["rain"], reposts=2, platform="mastodon")
    found.check("2", kind="repost", root_id="1", reposts=None)
    assert len(found.posts) == 2


def test_a_mastodon_archive_leaves_out_private_posts(read):
    found = read(
        {"archive.zip": zipped({"outbox.json": samples.OUTBOX, "media_attachments/files/1/a.png": b"picture"})}
    )
    found.check("x:2/activity", kind="repost", root_id="https://other.example/9", author_id="https://m.example/a")
    assert [Path(image).read_bytes() for image in found.posts["x:1"]["images"]] == [b"picture"]
    assert "x:3" not in found.posts
    assert "private posts skipped: 1" in found.notes and "picture files not found: 1" in found.notes


def test_bluesky_views(read):
    found = read({"a.json": samples.BLUESKY})
    found.check(SKEET, likes=8, hashtags=["Wind"], author_id="did:a")
    (repost,) = found.posts.keys() - {SKEET}
    found.check(repost, kind="repost", root_id=SKEET, author_id="did:b", likes=None, created_at=utc("2021-06-01T05:00"))
    read({"a.json": json.dumps([samples.VIEW])}).check(SKEET, origin="crawled", likes=8)


def test_jetstream(read):
    found = read({"a.jsonl": samples.JETSTREAM})
    found.check("at://did:b/app.bsky.feed.post/1", kind="quote", parent_id=SKEET, created_at=utc("2021-06-01T04:00"))
    found.check("at://did:b/app.bsky.feed.repost/2", root_id=SKEET, created_at=utc("2021-06-01T03:59:58"))
    assert (len(found.posts), found.table("follows").rows()) == (3, [("did:b", "did:a")])


def test_ced(read):
    name = f"3_{bid(ROOT)}_1001.json"
    reposts = [
        {"mid": bid(FIRST), "uid": "1002", "text": "", "parent": "", "date": "06月01日 12:05"},
        {"mid": bid(SECOND), "uid": "1003", "text": "假的", "parent": bid(FIRST), "date": "2021-06-01 12:09:30"},
    ]
    original = {"text": "传闻", "time": 1622520010, "reposts": 9, "user": {"friends": 4, "description": True}}
    found = read({f"original-microblog/{name}": json.dumps(original), f"rumor-repost/{name}": json.dumps(reposts)})
    found.check(ROOT, author_id="1001", reposts=9, created_at=utc("2021-06-01T04:00:10"))
    found.check(FIRST, parent_id=ROOT, created_at=utc("2021-06-01T04:05:20"))
    found.check(SECOND, parent_id=FIRST, root_id=ROOT)
    assert (found.formats, found.users["1001"]["following"], found.users["1001"]["description"]) == (["CED"], 4, None)


def test_casflow_paths_give_parents(read):
    found = read({"dataset.txt": samples.CASFLOW + "broken line\n"})
    found.check("7-1", author_id="3", parent_id="7-2", root_id="7", created_at=utc("2016-06-01T00:01:35"))
    found.check("7-2", parent_id="7", no_calendar=None)
    found.check("7-3", parent_id=None, chain=["9"])
    assert (len(found.posts), found.table("rejected").height) == (5, 1)


@pytest.mark.parametrize(
    ("text", "no_calendar"),
    [
        ("1 2 30,3 45,\n", True),
        ("1 1.284967588e+9,2 1284967618,3 1284967633,4 1.28", None),
        ("1,1284967588 2,1284967618 3,1284967633 4\n", None),
    ],
)
def test_cascade_lines(read, text, no_calendar):
    found = read({"cascades.txt": text, "edges.txt": "2,1\n3,1\n"})
    root, *reposts = found.posts.values()
    delays = [
        (post["author_id"], (post["created_at"] - root["created_at"]).seconds, post["root_id"]) for post in reposts
    ]
    assert delays == [("2", 30, root["post_id"]), ("3", 45, root["post_id"])]
    assert (root["author_id"], root["no_calendar"]) == ("1", no_calendar)
    assert found.table("follows").rows() == [("2", "1"), ("3", "1")]


def test_the_files_of_a_split_set_keep_their_cascades_apart(read):
    assert len(read({"cascade.txt": "1 5,2 6\n", "cascadetest.txt": "3 5,4 6\n"}).posts) == 4
