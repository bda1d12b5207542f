"""What requests may hold. Nothing here is a path: a picture is the id of an upload."""

from __future__ import annotations

from typing import Annotated, Any, Literal

import polars as pl
from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from ripplecast.learning.splits import Protocol
from ripplecast.questions.popularity.task import weights
from ripplecast.tables.times import parse_times
from ripplecast.times import duration

MOST_ROWS = 10_000
MOST_TOP = 1_000
MOST_CHARACTERS = 20_000
MOST_MEMBERS = 100_000  # of a cascade in a batch


def _checked(check: Any) -> AfterValidator:
    """Let one of the library's parsers vet a value here, where the field is known."""

    def passed(value: str) -> str:
        check(value)
        return value

    return AfterValidator(passed)


def _time(text: str) -> None:
    if parse_times(pl.Series([text]), "UTC")[0] is None:
        raise ValueError("it is not a time. Write one like 2024-05-01T12:00+08:00.")


def _short(longest: int, least: int = 1) -> StringConstraints:
    return StringConstraints(min_length=least, max_length=longest)


QuestionName = Literal["popularity", "spread", "influence", "search", "hashtags"]
Id = Annotated[str, _short(500)]
Name = Annotated[str, _short(100)]
Text = Annotated[str, _short(MOST_CHARACTERS, least=0)]
Top = Annotated[int, Field(ge=1, le=MOST_TOP, description="How many to list.")]
Span = Annotated[Name, _checked(duration), Field(description="A duration, such as 10m, 1h or 2d.")]
Moment = Annotated[Name, _checked(_time), Field(description="A time; UTC unless it names a zone.")]
Target = Annotated[Name, _checked(weights), Field(description="reposts, replies, likes, views or heat.")]
PostId = Annotated[Id, Field(description="A stored post's id.")]
Account = Annotated[Id, Field(description="An account's id, or a name that only one has.")]
Model = Annotated[Name, Field(description="A name from /api/models.")]
Pictures = Annotated[list[Name], Field(max_length=18, description="Ids from /api/uploads.")]
Members = Annotated[list[Id], Field(max_length=MOST_MEMBERS, description="The cascade so far, its author first.")]
Times = Annotated[list[Name], Field(max_length=MOST_MEMBERS, description="When each of `users` joined.")]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Rows = Field(min_length=1, max_length=MOST_ROWS)


class Body(BaseModel, extra="forbid", allow_inf_nan=False):
    def given(self, *but: str) -> dict[str, Any]:
        """As arguments of the Python API."""
        return {name: value for name, value in self if value is not None and name not in but}


class Forecast(Body):
    observe: Span | None = None
    horizon: Span | None = None
    target: Target | None = None


class Curve(Forecast):
    post: PostId
    model: Model = "auto"


class Draft(Body):
    author: Account | None = None
    at: Moment | None = None
    images: Pictures = []
    video: bool = False
    model: Model = "auto"


class Popularity(Forecast, Draft):
    post: PostId | None = None
    text: Text | None = None
    hot: Annotated[Name, Field(description="A total, such as 500, or a percentile, such as 90%.")] | None = None


class Wordings(Draft):
    first: Text
    second: Text
    target: Target | None = None


class Term(Body):
    hashtag: Id | None = None
    keyword: Id | None = None
    horizon: Span | None = None


class Ranked(Body):
    top: Top = 10
    model: Model = "auto"


class Spread(Ranked):
    post: PostId | None = None
    text: Text | None = None
    author: Account | None = None


class Influence(Ranked):
    post: PostId
    user: Account | None = None


class Search(Ranked):
    query: Text
    at: Moment | None = None
    since: Moment | None = None
    author: Account | None = None
    lang: Name | None = None
    links: bool | None = None
    recency: Span | None = None
    fold: bool = True
    why: bool = False


class Hashtags(Ranked):
    text: Text | None = None
    images: Pictures = []
    author: Account | None = None
    platform: Name | None = None
    top: Top = 5


class Judgment(Body):
    query: Text
    post_id: PostId
    grade: Annotated[int, Field(ge=0, le=2, description="0 not relevant, 1 relevant, 2 highly relevant.")]
    at: Moment | None = None


class DraftColumns(Body):
    text: Text | None = None
    author_id: Id | None = None
    created_at: Name | None = None
    images: Pictures | None = None


class HashtagsRow(DraftColumns):
    id: Id


class PopularityRow(DraftColumns):
    """A `post_id`; or with an `observe` of 0, a draft."""

    id: Id | None = None
    post_id: PostId | None = None


class SpreadRow(Body):
    id: Id
    users: Members | None = None
    times: Times | None = None
    text: Text | None = None


class InfluenceRow(SpreadRow):
    user_id: Id
    at: Name | None = None


class SearchRow(Body):
    id: Id
    text: Text
    at: Name | None = None


class PopularityBatch(Forecast):
    rows: Annotated[list[PopularityRow], Rows]
    model: Model = "auto"


class SpreadBatch(Ranked):
    rows: Annotated[list[SpreadRow], Rows]


class InfluenceBatch(Body):
    rows: Annotated[list[InfluenceRow], Rows]
    model: Model = "auto"


class SearchBatch(Ranked):
    rows: Annotated[list[SearchRow], Rows]


class HashtagsBatch(Ranked):
    rows: Annotated[list[HashtagsRow], Rows]


class Import(Body):
    upload: Annotated[Name, Field(description="An id from /api/uploads. The upload is used up.")]
    timezone: Name | None = None
    counted_at: Name | None = None
    encoding: Name | None = None
    map: Annotated[dict[Name, Id], Field(max_length=50, description="Our column: the table's heading.")] | None = None
    dry_run: bool = False


class Learning(Forecast):
    question: QuestionName
    options: Annotated[
        dict[Name, bool | int | float | Name],
        Field(max_length=50, description="The model's settings that are numbers, switches or fixed choices."),
    ] = {}


class Train(Learning):
    model: Model = "auto"
    seed: Seed = 0


class Evaluate(Learning):
    models: Annotated[list[Model], Field(min_length=1, max_length=50, description="Names, or `all`.")] = ["auto"]
    protocol: Protocol = "strict"
    ablate: bool = False
    seeds: Annotated[list[Seed], Field(min_length=1, max_length=10)] = [0]


class Report(Body):
    language: Literal["en", "zh"] | None = None
    anonymise: bool = False
