"""What an answer should be read with: thin data, a partial crawl, a counter that says little."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.arrays import Bools, Floats
from ripplecast.errors import TooLittleData
from ripplecast.questions.popularity.drafts import MOSTLY, Counting
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.growth import growth
from ripplecast.questions.popularity.model import PopularityModel

Doubts = dict[str, tuple[Bools | bool, str]]  # a stable key -> the rows that it holds for, and its words
BLIND = ("undated", "unread", "fragment", "hole", "young")  # the forecast would take the unknown for zero
_FEW = 200
_STRETCH = 2  # a factor by which an age may lie outside those of training


def notes(model: PopularityModel, examples: Examples, asked: pl.DataFrame, high: Floats) -> pl.DataFrame:
    """`note` and `note_keys`."""
    doubts = _of_drafts(model, model.counting, examples, asked, high) if model.counting else _of_posts(examples)
    if not model.counting:
        beyond = (examples.window * _STRETCH < model.ages[0]) | (examples.horizon > _STRETCH * model.ages[1])
        doubts["ages"] = beyond, "No post in training was followed at such ages."
        doubts["over"] = examples.horizon <= examples.window, "It is past the horizon, so its total is known."
    doubts["few"] = model.examples < _FEW, f"It rests on only {model.examples} posts."

    marks = np.column_stack([np.broadcast_to(rows, len(examples)) for rows, _ in doubts.values()])
    kinds, kind = np.unique(marks @ (1 << np.arange(len(doubts))), return_inverse=True)
    keys = [[key for bit, key in enumerate(doubts) if mark >> bit & 1] for mark in kinds]
    words = [" ".join(doubts[key][1] for key in some) or None for some in keys]
    return pl.DataFrame({"note": words, "note_keys": keys}, {"note": pl.String, "note_keys": pl.List(pl.String)})[kind]


def refuse_if_blind(examples: Examples) -> None:
    for rows, words in _of_posts(examples).values():
        if np.any(rows):
            raise TooLittleData(f"There is no forecast for post `{examples.posts['post_id'][0]}`. {words}")


def _of_posts(examples: Examples) -> Doubts:
    grown, rows, listed = growth(examples.corpus), examples.cascade, ~examples.by_readings
    dated = np.isfinite(grown.start[rows])
    return {
        "undated": (~dated, "The original has no time, so its reposts have no age: import it with its time."),
        "unread": (
            dated & ~listed & (examples.events.lengths == 1),
            "It has no dated reading of this counter by then: import each crawl with --counted-at.",
        ),
        "fragment": (
            dated & listed & ~grown.whole[rows],
            "Few or none of its reposts were collected: import its repost list, or crawls with --counted-at.",
        ),
        "hole": (
            dated & listed & ~grown.unbroken(rows, examples.window),
            "Part of its life so far was not crawled, so reposts are missing: import its repost list.",
        ),
        "young": (
            listed & (examples.window > grown.seen[rows] + 1),
            "The data ends before the window does, so reposts may be missing: leave out --observe, or crawl again.",
        ),
    }


def _of_drafts(
    model: PopularityModel, counting: Counting, examples: Examples, asked: pl.DataFrame, high: Floats
) -> Doubts:
    target, authors = model.task.target, model.history.authors
    better = f" --target {counting.better} says more." if counting.better else ""
    stranger = authors.index(examples.posts["author_id"]) < 0
    return {
        "zero": (counting.zero > MOSTLY, f"{counting.zero:.0%} of past posts got no {target}: go by `p_any`.{better}"),
        "capped": (
            counting.capped > MOSTLY,
            f"{counting.capped:.0%} of past posts reached the platform's cap on {target}: go by `p_capped`.{better}",
        ),
        "cap": (high >= counting.cap, f'{counting.cap:,.0f} is the cap, and means "at least".'),
        "stranger": (
            stranger & (len(authors) > 0),
            "No earlier post of its author is known, so they are taken to be like the others here.",
        ),
        "ageless": (
            asked["horizon"].is_not_null().to_numpy() & (counting.half_life == 0),
            "The counters do not show growth with age, so this is the final total.",
        ),
    }
