"""The cost of importing simulated posts written as crawler CSV, Twitter JSON Lines and Parquet, and of twarc-csv.

python -m benchmarks.importing [POSTS] [A_PYTHON_THAT_HAS_TWARC_CSV]
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.measure import COMMAND, run, simulated_tables, timed
from ripplecast.importers import ReadOptions, find_sources, stage_source
from ripplecast.tables.times import API_FORM

# Its library, since the twarc2 command wants an API key even to convert a file.
TWARC_CSV = """
import sys, twarc_csv
with open(sys.argv[1], encoding="utf-8") as infile, open(sys.argv[2], "w", encoding="utf-8") as outfile:
    twarc_csv.CSVConverter(infile, outfile, hide_progress=True).process()
"""
FIRST_MID = 4_650_000_000_000_001
PAGE = 100  # tweets in a v2 response
# Real tweets are mostly fields that nobody reads; these bring ours to the usual 2 to 5 kB.
UNREAD = {f"profile_setting_{n}": f"https://example.org/{n:020}" if n % 3 == 0 else False for n in range(36)}

# twarc2 asks for every field, so real pages have these too.
V2_TWEET = {
    "source": "Twitter for iPhone",
    "reply_settings": "everyone",
    "possibly_sensitive": False,
    "context_annotations": [
        {
            "domain": {"id": "10", "name": "Topic", "description": "A simulated topic"},
            "entity": {"id": "1", "name": "Rain"},
        }
    ],
}
V2_USER = {
    **dict.fromkeys(("name", "description", "location"), "A simulated account"),
    **dict.fromkeys(("url", "profile_image_url"), "https://example.org/profile"),
    **dict.fromkeys(("protected", "verified"), False),
    "created_at": "2017-10-02T18:28:00.000Z",
    "entities": {"url": {"urls": [{"start": 0, "end": 23, "url": "https://example.org/profile"}]}},
}


def numbered(posts: pl.DataFrame, first: int) -> pl.DataFrame:
    """The posts with long numeric ids, as the platforms give."""
    ids = pl.Series(range(first, first + 7 * posts.height, 7)).cast(pl.String)
    return posts.with_columns(
        pl.col("post_id", "root_id").replace_strict(posts["post_id"], ids, default=None),
        author_id=(pl.col("author_id").rank("dense").cast(pl.Int64) + 10**9).cast(pl.String),
        text=pl.col("text").fill_null("转发微博"),
    ).with_columns(pl.col("reposts", "replies", "likes").fill_null(0), name="user" + pl.col("author_id"))


def write_crawler_csv(posts: pl.DataFrame, path: Path) -> None:
    posts = numbered(posts, FIRST_MID)
    chain = "//@" + pl.col("name").shift(3, fill_value="user") + ":" + pl.col("text").shift(3, fill_value="")
    is_repost = pl.col("root_id").is_not_null()
    posts.select(
        id="post_id",
        bid=pl.lit(None, pl.String),
        user_id="author_id",
        用户昵称="name",
        微博正文=pl.col("text") + pl.when(is_repost).then(chain).otherwise(pl.lit("，今天的情况就是这样。" * 6)),
        话题=pl.col("hashtags").list.join(","),
        转发数="reposts",
        评论数="replies",
        点赞数="likes",
        发布时间=pl.col("created_at").dt.to_string("%Y-%m-%d %H:%M"),
        发布工具=pl.lit("iPhone客户端"),
        微博图片url=pl.when(~is_repost).then("['http://example.org/large/" + pl.col("post_id") + ".jpg']"),
        retweet_id="root_id",
    ).write_csv(path, include_bom=True)


def write_v1(posts: pl.DataFrame, path: Path) -> None:
    rows = {row["post_id"]: row for row in numbered(posts, 10**18 + 1).iter_rows(named=True)}

    def tweet(row):
        user = {"id_str": row["author_id"], "screen_name": row["name"], "followers_count": 10, **UNREAD}
        return {
            "created_at": row["created_at"].strftime(API_FORM),
            "id_str": row["post_id"],
            "full_text": row["text"],
            "entities": {"hashtags": [{"text": tag, "indices": [0, 9]} for tag in row["hashtags"] or ()], "urls": []},
            "user": user | {"description": row["text"], "created_at": "Mon Oct 02 18:28:00 +0000 2017"},
            "retweet_count": row["reposts"],
            "favorite_count": row["likes"],
            "lang": row["lang"],
            **({"retweeted_status": tweet(rows[row["root_id"]])} if row["root_id"] else {}),
        }

    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(tweet(row)) + "\n" for row in rows.values())


def write_v2(posts: pl.DataFrame, path: Path) -> None:
    rows = list(numbered(posts, 10**18 + 1).iter_rows(named=True))
    by_id = {row["post_id"]: row for row in rows}

    def tweet(row):
        return {
            "id": row["post_id"],
            "author_id": row["author_id"],
            "conversation_id": row["post_id"],
            "created_at": row["created_at"].strftime("%Y-%m-%dT%H:%M:%S.000Z"),
            "text": row["text"],
            "lang": row["lang"],
            "entities": {"hashtags": [{"start": 0, "end": 9, "tag": tag} for tag in row["hashtags"] or ()]},
            "public_metrics": {"retweet_count": row["reposts"], "reply_count": 0, "like_count": row["likes"]},
            **V2_TWEET,
            **({"referenced_tweets": [{"type": "retweeted", "id": row["root_id"]}]} if row["root_id"] else {}),
        }

    with path.open("w", encoding="utf-8") as file:
        for start in range(0, len(rows), PAGE):
            page = rows[start : start + PAGE]
            roots = [by_id[root] for root in dict.fromkeys(row["root_id"] for row in page) if root]
            names = {row["author_id"]: row["name"] for row in page + roots}
            users = [
                {"id": id, "username": name, "public_metrics": {"followers_count": 10}, **V2_USER}
                for id, name in names.items()
            ]
            includes = {"tweets": [*map(tweet, roots)], "users": users}
            file.write(json.dumps({"data": [*map(tweet, page)], "includes": includes}) + "\n")


# Each file with its writer and its share of the posts.
FILES = {"search.csv": (write_crawler_csv, 1), "v1.jsonl": (write_v1, 5), "v2.jsonl": (write_v2, 10)}


def write_files(source: Path, folder: Path) -> None:
    posts = pl.read_parquet(source)
    for name, (write, share) in FILES.items():
        write(posts.head(posts.height // share), folder / name)


def read(path: Path, folder: Path) -> None:
    staged = stage_source(find_sources([path])[0], folder / "parts", folder, ReadOptions())
    assert staged.parts, staged


def main(count: int, twarc: str | None) -> None:
    parquet = simulated_tables(count) / "posts.parquet"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_files(parquet, folder)
        sizes = {parquet: count} | {folder / name: count // share for name, (_, share) in FILES.items()}
        imports = {path: run(*COMMAND, "import", path, "--store", folder / f"store-{path.stem}") for path in sizes}
        for path, posts in sizes.items():
            print(f"{path.name}: {posts:,} posts, {path.stat().st_size / 2**20:,.0f} MB")
            for step, cost in (("reading", timed(partial(read, path, folder))), ("import", imports[path])):
                print(f"  {step}: {posts / cost.wall:,.0f} posts/s, {posts / cost.cpu:,.0f} per CPU s ({cost})")
        if twarc:
            theirs = run(twarc, "-W", "ignore", "-c", TWARC_CSV, folder / "v2.jsonl", folder / "v2.csv")
            print(
                f"twarc-csv on v2.jsonl: {theirs.cpu / imports[folder / 'v2.jsonl'].cpu:.1f} times our CPU ({theirs})"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000, sys.argv[2] if len(sys.argv) > 2 else None)
