"""Features of the user alone: how often, how lately and at what stage they join cascades."""

from __future__ import annotations

import numpy as np

from ripplecast.arrays import Floats, Ints
from ripplecast.graph.walks import find
from ripplecast.kernels import kernel
from ripplecast.questions.influence.exposures import Exposures
from ripplecast.questions.influence.history import History

RECALLED = 128  # a user's latest joins; earlier ones are only counted
_FADES = (1024.0, 128.0, 32.0, 8.0, 2.0)  # parts of the store's span
HABITS = (
    *("joins", "since_last_join", "since_first_join", "share_as_author", "usual_place", "usual_age", "usual_size"),
    *("usual_lateness", "joins_this_deep", "joins_this_late", "joins_at_this_place", "joins_at_this_age"),
    *(f"joins_faded_{part:.0f}" for part in _FADES),
)


def habits(past: History, rows: Exposures, age: Floats, span: float) -> Floats:
    found = np.zeros((len(rows), len(HABITS)), np.float32)
    _habits(past, rows.user, rows.horizon, np.log1p(rows.sizes), np.log1p(age), span, found)
    return found


@kernel
def recalled(indptr: Ints, time: Floats, user: int, horizon: float) -> tuple[int, int, int]:
    """The user's first join, the first one recalled, and the end of those made by the horizon."""
    first = indptr[user if user >= 0 else -1]
    end = find(time, first, indptr[user + 1], horizon)
    return first, max(first, end - RECALLED), end


@kernel
def size_by(indptr: Ints, time: Floats, cascade: int, horizon: float) -> int:
    start, end = indptr[cascade], indptr[cascade + 1]
    return (end if time[end - 1] <= horizon else find(time, start, end, horizon)) - start


@kernel
def _habits(
    past: History, user: Ints, horizon: Floats, log_size: Floats, log_age: Floats, span: float, out: Floats
) -> None:
    for row in range(len(user)):
        first, start, end = recalled(past.indptr, past.time, user[row], horizon[row])
        out[row, 0] = end - first
        out[row, 1] = (horizon[row] - past.time[end - 1]) / span if end > first else 1
        out[row, 2] = (horizon[row] - past.time[first]) / span if end > first else 0
        for join in range(start, end):
            place, age = np.log(np.float32(1 + past.place[join])), past.log_age[join]
            size = size_by(past.cascade_indptr, past.cascade_time, past.cascade[join], horizon[row])
            for column, value in enumerate(
                (1.0 * (place == 0), 1.0 * place, 1.0 * age, np.log(size), past.place[join] / size)
            ):
                out[row, 3 + column] += value / (end - start)
            ago = (horizon[row] - past.time[join]) / span
            weight = 1 / (1 + 4 * ago) ** 2
            out[row, 8] += weight * (place >= log_size[row])
            out[row, 9] += weight * (age >= log_age[row])
            out[row, 10] += weight / (1 + (place - log_size[row]) ** 2)
            out[row, 11] += weight / (1 + (age - log_age[row]) ** 2)
            for column, part in enumerate(_FADES):
                out[row, 12 + column] += 1 / (1 + ago * part / 2) ** 3
