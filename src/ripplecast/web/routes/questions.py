"""The five questions, singly and in batches."""

from __future__ import annotations

from typing import Any

from fastapi import APIRouter, Response

from ripplecast.api import Store
from ripplecast.web import bodies
from ripplecast.web.faults import Refusal
from ripplecast.web.jobs import Job
from ripplecast.web.service import Ask

MOST_ANSWERS = 500_000  # rows times `top`
_TRAINING = "Only with `Prefer: respond-async`: the job that is training the model. Ask again when it ends."
router = APIRouter(tags=["Questions"], responses={202: {"model": Job, "description": _TRAINING}})


async def _call(ask: Ask, method: Any, body: bodies.Body) -> Response:
    given = body.given()
    if "images" in given:
        given["images"] = ask.service.uploads.paths(given["images"], "images")
    first = {name: given.get(name) for name in ("post", "query", "text") if name in type(body).model_fields}
    pictures = {"images": None} if given.get("images") else {}
    return await ask(lambda store: method(store, **given), pictures | first | given)


@router.post("/popularity")
async def popularity(ask: Ask, body: bodies.Popularity) -> Response:
    """The total that a stored `post` or a draft's `text` will reach, with its 80% range and the reasons."""
    return await _call(ask, Store.popularity, body)


@router.post("/popularity/curve")
async def popularity_curve(ask: Ask, body: bodies.Curve) -> Response:
    """A post's growth so far, then its forecast and range up to the horizon."""
    return await _call(ask, Store.popularity_curve, body)


@router.post("/popularity/compare")
async def compare_drafts(ask: Ask, body: bodies.Wordings) -> Response:
    """Which of two wordings will do better, or that there is no detectable difference."""
    return await _call(ask, Store.compare_drafts, body)


@router.post("/popularity/volume")
async def volume_forecast(ask: Ask, body: bodies.Term) -> Response:
    """How many posts will use a hashtag or a keyword, and when it peaks."""
    return await _call(ask, Store.volume_forecast, body)


@router.get("/popularity/hours")
async def best_hours(ask: Ask, target: bodies.Target = "reposts") -> Response:
    """The hours at which posts did best, or why none can be named."""
    return await ask(lambda store: store.best_hours(target), {"target": target})


@router.post("/spread")
async def spread(ask: Ask, body: bodies.Spread) -> Response:
    """The likely next reposters of a stored `post`, or the first audience of a draft."""
    return await _call(ask, Store.spread, body)


@router.post("/influence")
async def influence(ask: Ask, body: bodies.Influence) -> Response:
    """Exposed users, by their chance of joining. With `user`: that user's chance, reasons and ego network."""
    return await _call(ask, Store.influence, body)


@router.post("/search")
async def search(ask: Ask, body: bodies.Search) -> Response:
    """The posts that matter for a query. `spans` locate the matches, in code points; `why` adds reasons."""
    return await _call(ask, Store.search, body)


@router.get("/judgments")
async def judgments(ask: Ask, query: bodies.Text | None = None, at: bodies.Moment | None = None) -> Response:
    """The verdicts kept in the store, on one query or on all."""
    return await ask(lambda store: store.judgments(query, at=at), {"query": query})


@router.post("/judgments")
async def judge(ask: Ask, body: bodies.Judgment) -> Response:
    """Keep a verdict on a search result. Training search learns from them."""
    return await _call(ask, Store.judge, body)


@router.post("/hashtags")
async def hashtags(ask: Ask, body: bodies.Hashtags) -> Response:
    """Hashtags for a draft, best first. Those worth using have `fits`."""
    return await _call(ask, Store.hashtags, body)


async def _batch(ask: Ask, question: str, body: bodies.Body) -> Response:
    options = body.given()
    rows = [dict(row) for row in options.pop("rows")]
    if len(rows) * options.get("top", 1) > MOST_ANSWERS:
        raise Refusal(413, f"`rows` times `top` is over {MOST_ANSWERS:,}. Send fewer rows at a time.", "rows")
    for number, row in enumerate(rows):
        if row.get("images"):
            row["images"] = ask.service.uploads.paths(row["images"], f"rows.{number}.images")
    return await ask(lambda store: store.batch(question, rows, **options), {"rows": None, **options})


@router.post("/popularity/batch")
async def popularity_batch(ask: Ask, body: bodies.PopularityBatch) -> Response:
    """A forecast for each stored post or, with an `observe` of 0, for each draft."""
    return await _batch(ask, "popularity", body)


@router.post("/spread/batch")
async def spread_batch(ask: Ask, body: bodies.SpreadBatch) -> Response:
    """The likely next users of each cascade."""
    return await _batch(ask, "spread", body)


@router.post("/influence/batch")
async def influence_batch(ask: Ask, body: bodies.InfluenceBatch) -> Response:
    """The chance that each `user_id` joins their row's cascade after `at`."""
    return await _batch(ask, "influence", body)


@router.post("/search/batch")
async def search_batch(ask: Ask, body: bodies.SearchBatch) -> Response:
    """The best posts for each query."""
    return await _batch(ask, "search", body)


@router.post("/hashtags/batch")
async def hashtags_batch(ask: Ask, body: bodies.HashtagsBatch) -> Response:
    """The best hashtags for each draft."""
    return await _batch(ask, "hashtags", body)
