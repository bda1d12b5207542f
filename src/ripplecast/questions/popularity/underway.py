"""Examples of posts under way: those whose outcome is known, to learn from, and those that are asked about."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.random import Generator

from ripplecast.arrays import Bools, Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.corpus.cascades import cascades
from ripplecast.errors import InputError, TooLittleData
from ripplecast.ids import UNKNOWN
from ripplecast.questions.popularity.events import Events
from ripplecast.questions.popularity.examples import (
    LEAST_EXAMPLES,
    MOST_EXAMPLES,
    POST_COLUMNS,
    Examples,
    calendar_times,
)
from ripplecast.questions.popularity.growth import STEPS, growth, readings
from ripplecast.questions.popularity.task import Task
from ripplecast.times import DAY, MINUTE, spell

_USUAL_HORIZONS = np.array([1, 3, 7, 30]) * DAY
_YOUNGEST, _OLDEST = 2 * MINUTE, 14 * DAY  # the windows that a model for every age learns from
_WANTED_CUTS, _MOST_CUTS = 20_000, 8  # in all, and of one post
_MOST_EVENTS = 6_000_000  # over all the cuts
_NEAR = 1.5  # a reading stands for a horizon if their ages differ by less than this factor


@dataclass(frozen=True)
class Cuts:
    """Cascades, each with the age up to which it is seen and the age that is forecast."""

    cascade: Ints
    window: Floats
    horizon: Floats
    by_readings: Bools

    def __getitem__(self, rows: Ints | Bools) -> Cuts:
        return Cuts(self.cascade[rows], self.window[rows], self.horizon[rows], self.by_readings[rows])


def labelled(corpus: Corpus, task: Task, rng: Generator, *, with_readings: bool = True) -> Examples:
    """The posts whose outcome is known. Where the task names no window, each is cut at several ages."""
    cuts = known_cuts(corpus, task, rng, with_readings=with_readings)
    examples = examples_of(corpus, task, cuts[np.arange(len(cuts.cascade))[-MOST_EXAMPLES:]], known=True)
    if (count := len(np.unique(examples.cascade[examples.total > 0]))) < LEAST_EXAMPLES:
        span = f"for {spell(task.end)}" if task.observe else "over time"
        sources = ["their repost lists"] * (task.target == "reposts") + ["repeated, dated crawls"] * with_readings
        raise TooLittleData(
            f"Forecasting a post under way needs {LEAST_EXAMPLES} posts whose {task.target} were followed {span}, and "
            f"there are {count}. Import more posts with {' or '.join(sources) or 'their reposts, and ask for those'}. "
            "One crawl of counters is enough for drafts: pass --text DRAFT, or --observe 0 to `train` and `evaluate`."
        )
    return examples


def known_cuts(corpus: Corpus, task: Task, rng: Generator, *, with_readings: bool = True) -> Cuts:
    grown = growth(corpus)
    read = readings(corpus, task).lengths > 2 * STEPS
    whole = grown.whole & (task.target == "reposts")
    rows: Ints = np.flatnonzero(np.isfinite(grown.start) & (whole | (read & with_readings)))
    if task.observe is None:
        cuts = _random_cuts(rows[-MOST_EXAMPLES:], len(grown.reposts.age), rng)
    else:
        cuts = Cuts(rows, np.full(len(rows), task.observe), np.full(len(rows), task.end), np.zeros(len(rows), bool))
    rows, wanted = cuts.cascade, cuts.horizon
    followed = whole[rows] & (wanted <= grown.seen[rows]) & grown.unbroken(rows, wanted)

    curves = readings(corpus, task)
    window = _reading_before(curves, rows, cuts.window)
    before, after = _reading_before(curves, rows, wanted), _reading_after(curves, rows, wanted)
    horizon = np.where(np.isinf(after) | ((before > window) & (before / wanted >= wanted / after)), before, after)
    near = np.abs(np.log(np.maximum(horizon, 1) / wanted)) < np.log(_NEAR)
    usable = with_readings & (window > 0) & (horizon > window) & (near | (task.observe is None))
    found = Cuts(rows, np.where(followed, cuts.window, window), np.where(followed, wanted, horizon), ~followed)
    distinct = pl.DataFrame([rows, found.window, found.horizon]).select(pl.struct(pl.all()).is_first_distinct())
    return found[(followed | usable) & distinct.to_series().to_numpy()]


def asked_cuts(corpus: Corpus, task: Task, ids: pl.Series, observe: Floats, horizon: Floats) -> Cuts:
    """How each post is seen. A window or horizon that is NaN is chosen here, from the post's age."""
    rows, grown, curves = cascade_numbers(corpus, ids), growth(corpus), readings(corpus, task)
    limit = np.fmin(np.fmin(observe, horizon), np.inf)
    read = _reading_before(curves, rows, limit)
    seen = np.where(np.isinf(grown.seen[rows]), grown.reposts.age[grown.reposts.indptr[rows + 1] - 1], grown.seen[rows])
    by_readings = (task.target != "reposts") | (~grown.whole[rows] & (read > 0))
    window = np.where(by_readings, read, np.where(np.isnan(observe), np.fmin(seen, horizon), observe))
    window = np.maximum(np.nan_to_num(window), 1)
    ladder = np.append(_USUAL_HORIZONS, np.inf)[np.searchsorted(_USUAL_HORIZONS, _NEAR * window)]
    usual = np.where(np.isinf(ladder), np.ceil(window / DAY) * DAY + _USUAL_HORIZONS[-1], ladder)
    return Cuts(rows, window, np.where(np.isnan(horizon), usual, horizon), by_readings)


def examples_of(corpus: Corpus, task: Task, cuts: Cuts, *, known: bool = False) -> Examples:
    grown, read = growth(corpus), cuts.by_readings
    sources = (grown.reposts, cuts[~read]), (readings(corpus, task), cuts[read])
    order = np.argsort(np.argsort(read, kind="stable"))
    parts = [source.take(some.cascade, some.window) for source, some in sources]
    examples = Examples(
        corpus,
        corpus.take(grown.post[cuts.cascade], *POST_COLUMNS).with_columns(post_id=cascades(corpus).ids[cuts.cascade]),
        calendar_times(corpus, grown.start[cuts.cascade]),
        cuts.cascade,
        cuts.window,
        cuts.horizon,
        Events.joined(*parts).take(order) if read.any() else parts[0],
        read,
        np.full(len(read), np.nan),
    )
    if not known:
        return examples
    totals = np.concatenate([source.counts_at(some.cascade, some.horizon) for source, some in sources])
    return replace(examples, total=totals[order])


def cascade_numbers(corpus: Corpus, ids: pl.Series) -> Ints:
    rows = cascades(corpus).ids.index(ids)
    if (rows == UNKNOWN).any():
        stranger = ids[int(np.argmax(rows == UNKNOWN))]
        found, kind, root = corpus.take(np.array([corpus.find_post(stranger)]), "post_id", "kind", "root_id").row(0)
        wanted = root or (found if kind == "original" else None)
        raise InputError(f"`{stranger}` is not the id of an original." + f" Ask about `{wanted}`." * bool(wanted))
    return rows


def _random_cuts(rows: Ints, events: int, rng: Generator) -> Cuts:
    """Windows are spread evenly in log age. Half the horizons are the usual ones, and half anything later."""
    rows = np.repeat(
        rows, np.clip(min(_WANTED_CUTS // max(len(rows), 1), _MOST_EVENTS // max(events, 1)), 1, _MOST_CUTS)
    )
    window = _YOUNGEST * (_OLDEST / _YOUNGEST) ** rng.random(len(rows))
    usual = _USUAL_HORIZONS[np.searchsorted(_USUAL_HORIZONS, _NEAR * window)]
    later = 1.1 * window * (2 * _USUAL_HORIZONS[-1] / window) ** rng.random(len(rows)) ** 1.5
    return Cuts(rows, window, np.where(rng.random(len(rows)) < 0.5, usual, later), np.zeros(len(rows), bool))


def _reading_before(curves: Events, rows: Ints, ages: Floats) -> Floats:
    """The age of the last reading up to each age; 0 where there is none."""
    return curves.age[curves.indptr[rows] + (curves.lengths_at(rows, ages) - 1) // STEPS * STEPS]


def _reading_after(curves: Events, rows: Ints, ages: Floats) -> Floats:
    """The age of the first reading past each age; infinite where there is none."""
    entry = curves.indptr[rows] + ((curves.lengths_at(rows, ages) - 1) // STEPS + 1) * STEPS
    return np.where(entry < curves.indptr[rows + 1], curves.age[np.minimum(entry, len(curves.age) - 1)], np.inf)
