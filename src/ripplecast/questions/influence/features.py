"""What `auto` sees of an exposure. Every feature reads the store only up to the row's horizon."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ripplecast.arrays import Array, Floats, Ints, offsets, owners, spans
from ripplecast.corpus import Corpus
from ripplecast.corpus.ties import ties
from ripplecast.questions.influence.exposures import Exposures, places_after
from ripplecast.questions.influence.habits import HABITS, habits
from ripplecast.questions.influence.history import count_by, followees, followers, history, recruits
from ripplecast.questions.influence.likeness import CROWD, PAIRS, SIMILAR, likeness
from ripplecast.saved import saved

Columns = dict[str, Array]
_LAST_JOINS = (1, 4, 16, 64)
_FOLLOWEES_COUNTED = 48
_WINDOWS = (256, 32, 4, 1)  # parts of the patience


@saved
@dataclass(frozen=True)
class Scales:
    """Seconds. They come from the store, so that the same features fit a day of tweets and years of book reviews."""

    span: float
    patience: float  # nine in ten of those who join do so within this time of their exposure


@dataclass(frozen=True)
class Features:
    table: Floats  # nothing in it is negative
    names: list[str]
    groups: list[str]  # of each column: the reason that it gives


def features(corpus: Corpus, rows: Exposures, scales: Scales, without: str | None = None) -> Features:
    """The cascade is pictured at its latest join. The group `without` is left out."""
    now = rows.time_of(rows.end - 1)
    age, active = now - rows.time_of(rows.start), rows.active(ties(corpus).followees)
    crowd, pairs, similar = likeness(history(corpus), rows, active, scales.span, scales.patience)
    groups = {
        "activity": _named(HABITS, habits(history(corpus), rows, age, scales.span)),
        "cascade": _cascade(corpus, rows, now, age, scales) | _named(CROWD, crowd),
        "neighbours": _neighbours(corpus, rows, now, active, scales),
        "history": _named(PAIRS, pairs),
        "similar": _named(SIMILAR, similar),
    }
    kept = [(group, *column) for group, columns in groups.items() if group != without for column in columns.items()]
    table = np.maximum(np.array([values for *_, values in kept], np.float32).T, 0, order="C")
    return Features(table, [name for _, name, _ in kept], [group for group, *_ in kept])


def _named(names: tuple[str, ...], table: Floats) -> Columns:
    return dict(zip(names, table.T, strict=True))


def _cascade(corpus: Corpus, rows: Exposures, now: Floats, age: Floats, scales: Scales) -> Columns:
    columns = {"size": rows.sizes, "age": age, "unseen_time": np.maximum(now - rows.horizon, 0)}
    for count in _LAST_JOINS:
        columns[f"time_for_{count}"] = now - rows.time_of(rows.end - 1 - count)
    for part in _WINDOWS:
        columns[f"joins_within_{part}"] = rows.end - places_after(
            rows.times, rows.start, rows.end, now - scales.patience / part
        )
    columns["late_share"] = (rows.end - places_after(rows.times, rows.start, rows.end, now - age / 2)) / (
        rows.sizes + 1
    )
    for name, place in (("author", rows.start), ("latest", rows.end - 1)):
        member = np.full(len(rows), -1)
        member[rows.sizes > 0] = rows.members[place[rows.sizes > 0]]
        columns[f"{name}_joins"] = count_by(history(corpus), member, rows.horizon)
        columns[f"{name}_followers"] = count_by(followers(corpus), member, rows.horizon)
    return columns


def _neighbours(corpus: Corpus, rows: Exposures, now: Floats, active: tuple[Ints, Ints], scales: Scales) -> Columns:
    row, place = owners(active[0]), active[1]
    member, ago, behind = rows.members[place], now[row] - rows.times[place], rows.end[row] - 1 - place
    back_indptr, back_place = rows.active(ties(corpus).followers)
    back = owners(back_indptr) << 32 | rows.members[back_place]
    summed = {
        "active": np.ones(len(row)),
        "active_latest": behind == 0,
        "active_recent": 1 / (1 + behind / 8) ** 2,
        "active_author": place == rows.start[row],
        "active_mutual": np.isin(row << 32 | member, back, assume_unique=True),
        **{f"active_faded_{part}": np.exp(-ago * part / scales.patience) for part in _WINDOWS},
        **_pull(corpus, member, rows.horizon[row], 1 / (1 + behind / 4) ** 2, scales),
    }
    columns = {name: np.bincount(row, values, len(rows)) for name, values in summed.items()}
    first = np.zeros(len(rows))
    np.maximum.at(first, row, ago)
    heeded, heeding = (count_by(side(corpus), rows.user, rows.horizon) for side in (followees, followers))
    shown = _joins_of_followees(corpus, rows, heeded)
    return columns | {
        "since_first_active": first,
        "followees": heeded,
        "followers": heeding,
        "followees_joins": shown,
        "response_rate": (count_by(history(corpus), rows.user, rows.horizon) + 0.5) / (shown + 20),
        "active_share": columns["active"] / (heeded + 1),
        "active_density": columns["active"] / (rows.sizes + 1),
        "active_followers": np.diff(back_indptr),
        "active_followers_share": np.diff(back_indptr) / (heeding + 1),
    }


def _pull(corpus: Corpus, member: Ints, horizon: Floats, newness: Floats, scales: Scales) -> Columns:
    """How well each active followee's own followers respond. The constants keep thin histories near zero."""
    audience, joined, brought = (count_by(side(corpus), member, horizon) for side in (followers, history, recruits))
    lately = brought - count_by(recruits(corpus), member, horizon - scales.span / 8)
    return {
        "active_close": 1 / np.sqrt(1 + audience),
        "active_choosy": 1 / (1 + joined),
        "pull": newness * brought / (joined + 2),
        "pull_per_follower": newness * brought / (joined + 2) / (audience + 5),
        "pull_again": newness * np.maximum(brought - audience, 0) / (joined + 1) / (audience + 20),
        "pull_lately": newness * lately / (audience + 5),
    }


def _joins_of_followees(corpus: Corpus, rows: Exposures, heeded: Ints) -> Floats:
    """Estimated from the first few."""
    known, some = followees(corpus), np.minimum(heeded, _FOLLOWEES_COUNTED)
    row, followee = owners(offsets(some)), known.other[spans(known.indptr[rows.user], some)]
    joined = np.bincount(row, count_by(history(corpus), followee, rows.horizon[row]), len(rows))
    return joined * heeded / np.maximum(some, 1)
