"""Everything that a report shows, asked of the Python API."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

import orjson

from ripplecast.errors import InputError, TooLittleData
from ripplecast.jsonable import to_json
from ripplecast.learning.backtest import Backtest
from ripplecast.progress import track
from ripplecast.report.shapes import backtest_shape, tree_shape

if TYPE_CHECKING:
    from ripplecast.api import Store

CASCADES = 5
MOST_NODES = 8_000  # of each tree, which with `page.LONGEST` keeps any report under 10 MB
_LISTED = 10
_SEARCHED = 100_000  # leading posts, for those with the most reposts held
_PRIVATE = ("store", "models")  # of the status: they name folders on this computer
_FORECASTS: dict[str, dict[str, Any]] = {"under_way": {"observe": "1h", "horizon": "24h"}, "draft": {"observe": 0}}
Section = dict[str, Any]  # `answer`, or the `error` that says why there is none


def gather(store: Store, backtests: Sequence[Backtest]) -> dict[str, Any]:
    """As plain JSON values."""
    status = store.status()
    if not status["posts"]:
        raise TooLittleData("There is nothing to report on. Add posts with `ripplecast import FILE`.")
    leading = store.top_posts(_SEARCHED)
    largest = leading.filter(leading["held"] > 0).sort("held", descending=True, maintain_order=True).head(CASCADES)
    contents = {
        "written_at": datetime.now(UTC),
        "status": {name: value for name, value in status.items() if name not in _PRIVATE},
        "volume": _section(store.volume),
        "posts": {"answer": leading.head(_LISTED)},
        "hashtags": _section(partial(store.top_hashtags, _LISTED)),
        "rising": _section(partial(store.rising, _LISTED // 2)),
        "influencers": _section(partial(store.influencers, top=_LISTED)),
        "cascades": _cascades(store, largest["post_id"].to_list()),
        "accuracy": _accuracy(store, status["questions"], backtests),
    }
    return orjson.loads(to_json(contents))


def _section(ask: Callable[[], Any]) -> Section:
    try:
        return {"answer": ask()}
    except InputError as reason:
        return {"error": str(reason)}


def _cascades(store: Store, posts: list[str]) -> list[dict[str, Any]]:
    model = _section(partial(store.fitted, "popularity")) if posts else {}
    lacking = model if "error" in model else None  # so that it is not tried again for each post

    def cascade(post: str) -> dict[str, Any]:
        return {
            "tree": tree_shape(store.tree(post), MOST_NODES),
            "forecast": lacking or _section(lambda: store.popularity(post).row(0, named=True)),
            "curve": lacking or _section(partial(store.popularity_curve, post)),
        }

    return [cascade(post) for post in posts]


def _accuracy(store: Store, questions: list[dict[str, Any]], given: Sequence[Backtest]) -> list[Section]:
    def run(question: str, options: dict[str, Any]) -> dict[str, Any]:
        return backtest_shape(store.backtest(question, **options))

    sections = []
    for state in track(questions, "Checking accuracy"):
        question = state["question"]
        found: list[Section]
        if at_hand := [{"answer": backtest_shape(result)} for result in given if result.question == question]:
            found = at_hand
        elif not state["ready"]:
            found = [{"error": state["needs"]}]
        elif question == "popularity":
            found = [{"task": task, **_section(partial(run, question, how))} for task, how in _FORECASTS.items()]
        else:
            found = [_section(partial(run, question, {}))]
        sections += [{"question": question, **section} for section in found]
    return sections
