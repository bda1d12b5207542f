"""The corpus: a model's one source of data."""

from __future__ import annotations

import re
import tempfile
import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache, cached_property, lru_cache, partial, wraps
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from ripplecast.arrays import Bools, Floats, Ints
from ripplecast.corpus.keeping import kept
from ripplecast.errors import NotFound
from ripplecast.ids import UNKNOWN, Ids, or_null
from ripplecast.store.storage import DATA_TABLES, Storage
from ripplecast.tables.schema import COUNTERS, POSTS
from ripplecast.times import seconds

T = TypeVar("T")
Columns = Callable[[Sequence[str]], pl.DataFrame]
COUNTERS_SETTLE = timedelta(days=1)  # undated counters count as known this long after posting
_KEPT_ON_A_WORKER = 6  # views, so that one job's tasks share their columns and arrays
_BESIDE_POSTS = ("users", "follows", "readings")
_READING = (*COUNTERS, "counted_at", "counted_at_estimated")
_PROFILE_COUNTS = ("followers", "following", "post_count", "listed")


def derived(build: Callable[[Corpus], T]) -> Callable[[Corpus], T]:
    """Work `build(corpus)` out once for each corpus. Callers must not change the result."""

    @wraps(build)
    def once(corpus: Corpus) -> T:
        with corpus.lock:
            if build not in corpus.memo:
                corpus.memo[build] = build(corpus)
            return corpus.memo[build]

    return once


class Corpus:
    """Posts are ordered by time (undated first), then id. A post's row in that order is its number in every array.

    Columns are loaded when first asked for. `cache` is a folder for files keyed by content. `version` names the
    stored posts, for caches keyed by them, and is None for any other view; `stamp` names all the data likewise.
    `recipe` makes the same corpus again, and is all that travels to a cluster's worker.
    """

    def __init__(
        self,
        recipe: Callable[[], Corpus],
        load: Columns,
        tables: Mapping[str, pl.LazyFrame],
        cache: Path,
        version: str | None = None,
    ) -> None:
        self._recipe = _Recipe(uuid.uuid4().hex, recipe)
        self.cache, self.version = cache, version
        self.stamp: str | None = None
        self.cut: datetime | None = None
        self.lock = threading.RLock()
        self.memo: dict[object, Any] = {}
        self._load, self._tables = load, tables
        self._columns: dict[str, pl.Series] = {}

    @classmethod
    def of(cls, cache: Path | None = None, **tables: pl.DataFrame) -> Corpus:
        """A corpus in memory, from `posts=`, `users=`, `follows=`... that have their table's schema."""
        scans = {name: tables.get(name, schema.to_frame()).lazy() for name, schema in DATA_TABLES.items()}
        return cls(
            partial(cls.of, None, **tables), _in_order(scans.pop("posts")), scans, cache or Path(_scratch().name)
        )

    @classmethod
    def open(cls, storage: Storage, at: Mapping[str, int] | None = None) -> tuple[Corpus, dict[str, int]]:
        """All that is stored, and the version of each table. Posts are read first, since they are written last."""
        tables = {name: storage.table(name, at[name] if at else None) for name in DATA_TABLES}
        scans = {name: table.scan() for name, table in tables.items()}
        versions = {name: table.version for name, table in tables.items()}
        posts = tables["posts"].delta
        version = f"{posts.metadata().id}-{posts.version()}" if posts else None
        recipe = partial(_reopen, storage.location, versions)
        corpus = cls(recipe, _in_order(scans.pop("posts")), scans, storage.cache, version)
        corpus.stamp = version and "-".join([version, *(str(versions[name]) for name in _BESIDE_POSTS)])
        return corpus, versions

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (self._recipe,)

    def posts(self, *columns: str) -> pl.DataFrame:
        """These columns of every post; all of them where none is named."""
        columns = columns or tuple(POSTS)
        with self.lock:
            if missing := [name for name in columns if name not in self._columns]:
                self._columns.update(self._load(missing).rechunk().to_dict())
        return pl.DataFrame([self._columns[name] for name in columns])

    def take(self, rows: Ints, *columns: str) -> pl.DataFrame:
        """These rows of `posts`; nulls for `UNKNOWN`."""
        return self.posts(*columns)[or_null(rows)]

    def __len__(self) -> int:
        return self.posts("created_at").height

    @cached_property
    def post_ids(self) -> Ids:
        return Ids(self.posts("post_id").to_series())

    @cached_property
    def times(self) -> Floats:
        """Each post's time in Unix seconds; NaN where undated."""
        return seconds(self.posts("created_at").to_series())

    @cached_property
    def newest(self) -> datetime | None:
        """The time of the newest post, which is "now" for every answer."""
        return self.posts("created_at").item(-1, 0) if len(self) else None

    @cached_property
    def has_calendar(self) -> bool:
        """Whether times can be compared across cascades, and hours and weekdays mean something."""
        return self.newest is not None and not self.posts("no_calendar").to_series().any()

    @cached_property
    @kept
    def people(self) -> Ids:
        """Everyone who posts, has a profile or is in the follow graph."""
        return Ids.of(self.posts("author_id").to_series(), self.users["user_id"], *self.follows)

    @cached_property
    @kept
    def authors(self) -> Ints:
        """Each post's author, as a number in `people`."""
        return self.people.index(self.posts("author_id").to_series())

    @cached_property
    def users(self) -> pl.DataFrame:
        return self._sorted("users", "user_id")

    @cached_property
    def follows(self) -> pl.DataFrame:
        return self._tables["follows"].collect()

    @cached_property
    def readings(self) -> pl.DataFrame:
        """The dated readings of counters, by post and time."""
        return self._tables["readings"].drop_nulls("counted_at").sort("post_id", "counted_at").drop("source").collect()

    @cached_property
    def queries(self) -> pl.DataFrame:
        return self._sorted("queries", "id")

    @cached_property
    def judgments(self) -> pl.DataFrame:
        return self._sorted("judgments", "id", "post_id")

    def profiles(self, user_ids: pl.Series) -> pl.DataFrame:
        """A row of `users` for each id, in order; nulls where there is no profile."""
        rows = or_null(self._profiled.index(user_ids))
        return self.users[rows].replace_column(0, user_ids.cast(pl.String).alias("user_id"))

    def find_post(self, post_id: str) -> int:
        """A post's row, given its id, its Weibo bid, or a link that ends in either."""
        wanted = str(post_id).strip()
        row = int(self.post_ids.index(pl.Series([wanted]))[0])
        if row == UNKNOWN:
            from ripplecast.importers.weibo import mids

            ending = re.split("[?#]", wanted)[0].rstrip("/").rpartition("/")[2] if "://" in wanted else wanted
            row = int(self.post_ids.index(mids(pl.Series([ending])))[0])
        if row == UNKNOWN:
            raise NotFound(f"There is no post `{post_id}` in the store. Find its id with `ripplecast search WORDS`.")
        return row

    def find_user(self, id_or_name: str) -> str:
        """A user's id, given that or a display name that only one user has."""
        wanted = str(id_or_name).strip()
        if self.people.index(pl.Series([wanted]))[0] != UNKNOWN:
            return wanted
        named = self.users.filter(name=wanted.removeprefix("@"))["user_id"]
        if len(named) > 1:
            raise NotFound(f"Several users are named `{wanted}`. Give one of their ids: {', '.join(named[:5])}.")
        if named.is_empty():
            raise NotFound(f"There is no user `{wanted}` in the store. `ripplecast export users` lists the profiles.")
        return named.item()

    def where(self, keep: Bools) -> Corpus:
        """Only the posts marked in `keep`, with their readings."""
        mask = pl.Series(keep)
        ids = self.posts("post_id").filter(mask).lazy()
        tables = {**self._tables, "readings": self._tables["readings"].join(ids, on="post_id", how="semi")}
        view = Corpus(partial(self.where, keep), lambda columns: self.posts(*columns).filter(mask), tables, self.cache)
        view.cut = self.cut
        return view

    def as_of(self, cut: datetime) -> Corpus:
        """What could be known at `cut`, inclusive. Undated posts, profiles and follows are always visible."""
        earlier = self.where(self.posts("created_at").to_series().le(cut).fill_null(True).to_numpy())
        readings = earlier._tables["readings"].filter(pl.col("counted_at") <= cut)
        counters = cache(lambda: _counters_at(earlier.posts("post_id", "created_at", *_READING), readings, cut))

        def load(columns: Sequence[str]) -> pl.DataFrame:
            return pl.DataFrame([(counters() if name in _READING else earlier._load([name]))[name] for name in columns])

        known = (pl.col("observed_at") <= cut).fill_null(True)
        users = self._tables["users"].filter((pl.col("created_at") <= cut).fill_null(True))
        users = users.with_columns(pl.when(known).then(pl.col(*_PROFILE_COUNTS, "observed_at")))
        tables = {**self._tables, "readings": readings, "users": users}
        view = Corpus(partial(self.as_of, cut), load, tables, self.cache)
        view.cut = cut
        return view

    def with_tables(self, **tables: pl.DataFrame) -> Corpus:
        """The same posts beside other `queries=`, `judgments=`, `users=` or `follows=`."""
        scans = {**self._tables, **{name: table.lazy() for name, table in tables.items()}}
        recipe = partial(self.with_tables, **tables)
        view = Corpus(recipe, lambda columns: self.posts(*columns), scans, self.cache, self.version)
        view.cut = self.cut
        if tables.keys() <= {"queries", "judgments"}:  # nothing `derived` may depend on these two
            own = {"_recipe", "_tables", "queries", "judgments"}
            vars(view).update({name: value for name, value in vars(self).copy().items() if name not in own})
        return view

    @cached_property
    def _profiled(self) -> Ids:
        return Ids(self.users["user_id"])

    def _sorted(self, table: str, *key: str) -> pl.DataFrame:
        return self._tables[table].sort(key).collect().rechunk()


@dataclass(frozen=True)
class _Recipe:
    token: str
    make: Callable[[], Corpus] = field(compare=False)


@lru_cache(maxsize=_KEPT_ON_A_WORKER)
def _rebuild(recipe: _Recipe) -> Corpus:
    return recipe.make()


def _reopen(location: str, versions: Mapping[str, int]) -> Corpus:
    return Corpus.open(Storage(location), versions)[0]


def _in_order(posts: pl.LazyFrame) -> Columns:
    order = cache(lambda: posts.select(pl.arg_sort_by("created_at", "post_id")).collect().to_series())
    return lambda columns: posts.select(columns).collect().rechunk()[order()]


def _counters_at(posts: pl.DataFrame, readings: pl.LazyFrame, cut: datetime) -> pl.DataFrame:
    """The latest dated reading by `cut`; else undated counters, if the post had had a day to gather them."""
    undated = pl.col("counted_at").is_null() | pl.col("counted_at_estimated").fill_null(False)
    settled = undated & (pl.col("created_at") <= cut - COUNTERS_SETTLE).fill_null(True)
    known = settled | (pl.col("counted_at") <= cut)
    latest = (
        readings.sort("counted_at").group_by("post_id").agg(pl.col(*COUNTERS, "counted_at").last(ignore_nulls=True))
    )
    joined = posts.lazy().join(latest, on="post_id", how="left", maintain_order="left", suffix="_then")
    return joined.select(
        *(pl.when(known).then(name).otherwise(f"{name}_then").alias(name) for name in COUNTERS),
        counted_at=pl.when(known).then(pl.col("counted_at").clip(upper_bound=cut)).otherwise("counted_at_then"),
        counted_at_estimated=pl.when(known).then("counted_at_estimated"),
    ).collect()


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="ripplecast-cache-", ignore_cleanup_errors=True)
