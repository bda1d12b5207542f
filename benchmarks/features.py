"""Every answer, as the same request through Python, the command line and HTTP."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import polars as pl

import ripplecast
from benchmarks.measure import Cost, warm
from ripplecast.store.storage import Storage

BATCH_ROWS = 200
_POSITIONAL = {"post", "query"}


@dataclass(frozen=True)
class Feature:
    command: str
    arguments: dict = field(default_factory=dict)  # named alike in Python and HTTP
    method: str | None = None  # in Python, where it is not the command's name
    route: str | None = None  # likewise
    is_get: bool = False

    def call(self, store):
        return getattr(store, self.method or self.command)(**self.arguments)

    def tokens(self, folder: Path) -> list[str]:
        positional = _POSITIONAL | ({"text"} if self.command == "hashtags" else set())
        given = (value if name in positional else f"--{name}={value}" for name, value in self.arguments.items())
        return [self.command, *given]

    def request(self, client):
        path = f"/api/{self.route or self.command}"
        return client.get(path, params=self.arguments) if self.is_get else client.post(path, json=self.arguments)


@dataclass(frozen=True)
class Batch:
    command: str
    rows: pl.DataFrame

    def call(self, store):
        return store.batch(self.command, self.rows)

    def tokens(self, folder: Path) -> list[str]:
        self.rows.write_parquet(folder / "rows.parquet")
        return [self.command, f"--input={folder / 'rows.parquet'}", f"--output={folder / 'answers.parquet'}"]

    def request(self, client):
        body = f'{{"rows": {self.rows.write_json()}}}'
        return client.post(f"/api/{self.command}/batch", content=body, headers={"content-type": "application/json"})


def features(location: Path) -> dict[str, Feature | Batch]:
    """Requests about the newest posts. Those that the store has nothing to ask with are left out."""
    posts = Storage(location).table("posts").scan()
    return {
        "status": Feature("status", is_get=True),
        "rising": Feature("rising", is_get=True),
        **_about_cascades(posts),
        **_about_texts(posts),
    }


def through_python(location: Path, asked: dict[str, Feature | Batch]) -> dict[str, Cost]:
    store = ripplecast.open(location)
    return {name: warm(partial(feature.call, store)) for name, feature in asked.items()}


def _about_cascades(posts: pl.LazyFrame) -> dict[str, Feature | Batch]:
    sizes = posts.filter(kind="repost").group_by("root_id").agg(pl.len(), pl.col("created_at").min())
    roots = sizes.filter(pl.col("len") >= 10).top_k(10 * BATCH_ROWS, by=("created_at", "root_id")).collect()
    ids = roots.sort("created_at", "root_id")["root_id"].head(BATCH_ROWS)
    if ids.is_empty():
        return {}
    cascade = pl.coalesce("root_id", "post_id")
    members = posts.filter(cascade.is_in(ids.implode())).sort("created_at", "post_id").drop_nulls("author_id")
    prefixes = members.group_by(id=cascade).agg(users=pl.col("author_id").head(6), times=pl.col("created_at").head(6))
    prefixes = prefixes.sort("id").collect()
    exposures = prefixes.with_columns(pl.col("users", "times").list.head(5), user_id=pl.col("users").list.last())
    post = {"post": ids[0]}
    return {
        "tree": Feature("tree", post, is_get=True),
        "popularity": Feature("popularity", post),
        "spread": Feature("spread", post),
        "influence": Feature("influence", post),
        "influencers": Feature("influencers", is_get=True),
        "popularity batch": Batch("popularity", ids.to_frame("post_id")),
        "spread batch": Batch("spread", prefixes),
        "influence batch": Batch("influence", exposures),
    }


def _about_texts(posts: pl.LazyFrame) -> dict[str, Feature | Batch]:
    written = posts.filter(pl.col("text").str.len_chars() > 20, kind="original")
    newest = written.select("created_at", "hashtags", "text", id="post_id").top_k(BATCH_ROWS, by=("created_at", "id"))
    drafts = newest.sort("id").collect()
    if drafts.is_empty():
        return {}
    tags = drafts["hashtags"].list.first().drop_nulls().mode().sort()
    drafts = drafts.select("id", text=pl.col("text").str.replace_all(r"#\S*|^\W+", ""))
    queries = drafts.with_columns(pl.col("text").str.extract(r"\p{Han}{4}|\w{4,} \w{4,}", 0)).drop_nulls()
    text = {"text": drafts["text"][0]}
    volume = {"hashtag": tags.first()}
    return {
        "draft": Feature("popularity", text),
        **({"volume": Feature("popularity", volume, "volume_forecast", "popularity/volume")} if len(tags) else {}),
        "search": Feature("search", {"query": queries["text"][0]}),
        "hashtags": Feature("hashtags", text),
        "search batch": Batch("search", queries),
        "hashtags batch": Batch("hashtags", drafts),
    }
