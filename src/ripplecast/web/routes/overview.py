"""What the store holds."""

from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter, Query, Response

from ripplecast.report.shapes import tree_shape
from ripplecast.web.bodies import MOST_TOP, Id, PostId, Span, Top
from ripplecast.web.service import Ask

MOST_NODES = 200_000
router = APIRouter(tags=["Store"])


@router.get("/status")
async def status(ask: Ask) -> Response:
    """What the store holds, what the crawl covered, its saved models, and which questions it can answer."""
    return await ask(lambda store: store.status())


@router.get("/volume")
async def volume(ask: Ask, every: Span | None = None) -> Response:
    """Posts in each period, with the share of it that was crawled."""
    return await ask(lambda store: store.volume(every), {"every": every})


@router.get("/top/posts")
async def top_posts(ask: Ask, top: Top = 10) -> Response:
    """The most reposted posts."""
    return await ask(lambda store: store.top_posts(top))


@router.get("/top/hashtags")
async def top_hashtags(ask: Ask, top: Top = 10) -> Response:
    """The most used hashtags."""
    return await ask(lambda store: store.top_hashtags(top))


@router.get("/rising")
async def rising(ask: Ask, top: Top = 10, horizon: Span | None = None) -> Response:
    """The recent posts and hashtags with the most growth to come."""
    return await ask(lambda store: store.rising(top, horizon=horizon), {"horizon": horizon})


@router.get("/influencers")
async def influencers(
    ask: Ask,
    top: Top = 10,
    hashtag: Id | None = None,
    seeds: Annotated[int | None, Query(ge=1, le=MOST_TOP, description="Pick this many for their joint reach.")] = None,
) -> Response:
    """Accounts by the number of others that they are expected to bring in."""
    return await ask(lambda store: store.influencers(hashtag, top=top, seeds=seeds), {"hashtag": hashtag})


@router.get("/tree")
async def tree(ask: Ask, post: PostId, top: Top = 10) -> Response:
    """The repost tree that holds a post: its figures, growth, key spreaders, and nodes as a list for each column."""
    return await ask(lambda store: tree_shape(store.tree(post, top), MOST_NODES), {"post": post})
