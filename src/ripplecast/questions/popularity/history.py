"""What a model freezes in training: each author's record, and the platform's daily rhythm."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ripplecast.arrays import Floats, Ints, offsets
from ripplecast.ids import UNKNOWN, Ids
from ripplecast.questions.popularity.events import places
from ripplecast.questions.popularity.examples import Examples
from ripplecast.saved import saved
from ripplecast.times import DAY, HOUR

_LONG_AGO = -1e12  # undated examples take their order from here on
_RHYTHM_POSTS = 5_000
_NEARLY_ALL = 0.9
_RECENT = 5  # posts
_PRIOR_POSTS = 2  # an author's mean is shrunk as if they had this many more average posts


@saved
@dataclass(frozen=True)
class History:
    """Author a's outcomes are `indptr[a]:indptr[a + 1]`, in the order in which they became known."""

    authors: Ids
    indptr: Ints
    posted: Floats  # sorted within each author
    known: Floats
    outcomes: (
        Floats  # running sums over all entries, from 0, of log size and of growth beyond the early count's promise
    )
    level: float  # the mean log size
    rhythm: Floats  # activity in each hour of the UTC day, with a mean of 1
    now: float  # the time of the newest example

    @classmethod
    def of(cls, examples: Examples) -> History:
        first = np.flatnonzero(examples.posts["post_id"].is_first_distinct())
        authors = Ids.of(examples.posts["author_id"])
        author, time, known = authors.index(examples.posts["author_id"]), clock(examples), known_at(examples)
        size = np.log2(1 + examples.total)
        outcomes = np.column_stack([size - size.mean(), _surprise(examples)])

        rows = first[author[first] != UNKNOWN]
        by_known, by_posted = (rows[np.lexsort((key[rows], author[rows]))] for key in (known, time))
        return cls(
            authors,
            offsets(np.bincount(author[rows], minlength=len(authors))),
            time[by_posted],
            known[by_known],
            np.vstack([np.zeros(2), np.cumsum(outcomes[by_known], axis=0)]),
            float(size.mean()),
            _rhythm(examples),
            float(np.fmax.reduce(examples.time)),
        )

    def records(self, examples: Examples) -> dict[str, Floats]:
        """Each author's record, from the outcomes that were known when the example was posted."""
        author, time = self.authors.index(examples.posts["author_id"]), clock(examples)
        start, end = (np.where(author == UNKNOWN, 0, self.indptr[author + side]) for side in (0, 1))
        stop = places(self.known, start, end, time)
        since = np.maximum(start, stop - _RECENT)
        sums, recent = self.outcomes[stop] - self.outcomes[start], self.outcomes[stop] - self.outcomes[since]
        posted = places(self.posted, start, end, time - 1e-3)
        previous = np.where(posted > start, np.append(self.posted, np.nan)[posted - 1], np.nan)
        dated = np.isfinite(examples.time) & (previous > _LONG_AGO / 2)
        return {
            "posts": stop - start,
            "level": self.level + sums[:, 0] / (stop - start + _PRIOR_POSTS / 2),
            "recent": np.where(stop > start, self.level + recent[:, 0] / np.maximum(stop - since, 1), np.nan),
            "surprise": sums[:, 1] / (stop - start + _PRIOR_POSTS),
            "gap": np.where(dated, np.minimum(time, self.now + DAY) - previous, np.nan),
        }

    @cached_property
    def owner(self) -> str | None:
        """The author of nearly all the posts, as in someone's own archive."""
        posts = np.diff(self.indptr)
        return self.authors.values[int(posts.argmax())] if posts.max(initial=0) > _NEARLY_ALL * posts.sum() else None

    def activity(self, start: Floats, end: Floats) -> Floats:
        """The mean of the rhythm over each period."""
        return (self._elapsed(end) - self._elapsed(start)) / np.maximum(end - start, 1e-3)

    def _elapsed(self, times: Floats) -> Floats:
        return np.floor(times / DAY) * DAY + np.interp(times % DAY, np.arange(25) * HOUR, self._running)

    @cached_property
    def _running(self) -> Floats:
        return np.concatenate([[0], np.cumsum(self.rhythm) * HOUR])


def clock(examples: Examples) -> Floats:
    """Undated training examples know of those before them in order; an undated question knows of all."""
    order = _LONG_AGO + examples.posts["post_id"].rle_id().to_numpy().astype(np.float64)
    return np.where(np.isfinite(examples.time), examples.time, np.where(np.isnan(examples.total), np.inf, order))


def known_at(examples: Examples) -> Floats:
    """When each training example's outcome became known, on the `clock`."""
    return clock(examples) + np.where(np.isnan(examples.time), 0.5, examples.horizon)


def _surprise(examples: Examples) -> Floats:
    """How far each example's growth lies above a line through its early count and pace."""
    early = np.log1p(examples.observed), examples.events.heat(examples.window, 0.15)
    design = np.column_stack([np.ones(len(examples)), *early, np.log1p(examples.window), np.log(examples.horizon)])
    return examples.log_growth - design @ np.linalg.lstsq(design, examples.log_growth)[0]


def _rhythm(examples: Examples) -> Floats:
    times = examples.time
    if not examples.is_draft:
        some = examples.take(np.arange(0, len(examples), len(examples) // _RHYTHM_POSTS + 1))
        whole = some.whole()
        times = some.time[whole.owner] + whole.age
    counts = np.bincount((times[np.isfinite(times)] % DAY // HOUR).astype(np.int64), minlength=24) + 5.0
    return counts / counts.mean()
