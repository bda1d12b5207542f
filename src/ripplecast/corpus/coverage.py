"""What the crawl covered, so that a period nobody looked at is never taken for a period when nothing happened."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ripplecast.arrays import Array, Bools, Floats
from ripplecast.corpus.patterns import CROWD, Cap, find_blind_hours, find_cap, find_gaps
from ripplecast.corpus.view import Corpus, derived
from ripplecast.times import DAY, HOUR, moment, seconds

_COLUMNS = ("post_id", "author_id", "created_at", "kind", "root_id", "origin", "no_calendar", "platform")
Times = pl.Series | Array  # timestamps, or Unix seconds
_BEIJING = 8
_FEWEST_OLD_HITS = 10


@dataclass(frozen=True)
class Coverage:
    """Times are Unix seconds. With no dated post on a real calendar, nothing is known and all counts as crawled."""

    start: float = -np.inf
    end: float = np.inf
    blind_hours: tuple[int, ...] = ()  # hours of the UTC day that were never covered
    gaps: tuple[tuple[float, float], ...] = ()
    cap: Cap | None = None
    carried: int = 0  # posts that are present only because another post reposts, quotes or answers them
    zone: int = 0  # hours ahead of UTC in which notes give times

    @property
    def whole(self) -> bool:
        """Whether everything between the start and the end was crawled."""
        return not (self.blind_hours or self.gaps or self.cap)

    def crawled(self, starts: Times, ends: Times) -> Bools:
        """Whether each period was crawled in full: inside the span, and clear of blind hours, gaps and the cap."""
        starts, ends = _unix(starts), _unix(ends)
        return (starts >= self.start) & (ends <= self.end) & (_overlap(self._holes, starts, ends) == 0)

    def share(self, starts: Times, ends: Times) -> Floats:
        """The part of each period that was crawled at all. Periods at the cap count: they were seen, if not whole."""
        starts, ends = _unix(starts), _unix(ends)
        low, high = np.clip(starts, self.start, self.end), np.clip(ends, self.start, self.end)
        return np.clip((high - low - _overlap(self._unseen, low, high)) / np.maximum(ends - starts, 1e-6), 0, 1)

    def capped(self, starts: Times, ends: Times) -> Bools:
        """Whether each period touches one in which the crawler reached its cap."""
        return _overlap(self._at_cap, _unix(starts), _unix(ends)) > 0

    def notes(self) -> list[str]:
        """The crawl's patterns in plain words."""
        notes = []
        if self.blind_hours:
            notes.append(f"The crawl covers only {self.covered_hours()} ({self.zone_name}) of each day.")
        if gaps := self.unexplained_gaps():
            start, end = max(gaps, key=lambda gap: gap[1] - gap[0])
            which = f"has {len(gaps):,} gaps, the longest" if len(gaps) > 1 else "has a gap"
            notes.append(f"The crawl {which} from {self._clock(start)} to {self._clock(end)} ({self.zone_name}).")
        if self.cap:
            one, many = ("an hour", "hours") if self.cap.seconds == HOUR else ("a day", "days")
            notes.append(
                f"The crawl stops at about {self.cap.posts:,} posts {one}: {len(self.cap.starts):,} {many} reach that "
                "cap, and their true volume is higher."
            )
        if self.carried:
            notes.append(
                f"Posts present only because someone reposted, quoted or answered them: {self.carried:,}. "
                "They are hits by selection, not a sample."
            )
        return notes

    def unexplained_gaps(self) -> list[tuple[float, float]]:
        """The gaps that are more than the wait between one day's covered hours and the next's."""
        return [(start, end) for start, end in self.gaps if not self.blind_hours or end - start > DAY]

    def covered_hours(self) -> str:
        seen = {(hour + self.zone) % 24 for hour in range(24) if hour not in self.blind_hours}
        firsts = sorted(hour for hour in seen if (hour - 1) % 24 not in seen)
        ends = [next(end for end in range(first, first + 24) if end % 24 not in seen) for first in firsts]
        ranges = (f"{first:02}:00 to {(end - 1) % 24 + 1:02}:00" for first, end in zip(firsts, ends, strict=True))
        return ", ".join(ranges) or "00:00 to 24:00"

    @property
    def zone_name(self) -> str:
        return "Beijing time" if self.zone else "UTC"

    def _clock(self, unix_seconds: float) -> str:
        return f"{moment(unix_seconds + self.zone * HOUR):%Y-%m-%d %H:%M}"

    @cached_property
    def _unseen(self) -> Floats:
        periods = np.array(self.gaps).reshape(-1, 2)
        if self.blind_hours:
            days = np.arange(self.start // DAY, self.end // DAY + 1) * DAY
            starts = (days[:, None] + np.array(self.blind_hours) * HOUR).ravel()
            periods = np.concatenate([periods, np.column_stack([starts, starts + HOUR])])
        return _union(periods)

    @cached_property
    def _at_cap(self) -> Floats:
        return _union(self.cap.starts[:, None] + [0.0, self.cap.seconds]) if self.cap else np.empty((0, 2))

    @cached_property
    def _holes(self) -> Floats:
        return _union(np.concatenate([self._unseen, self._at_cap]))


@derived
def coverage(corpus: Corpus) -> Coverage:
    posts = corpus.posts(*_COLUMNS)
    own = pl.col("origin").fill_null("crawled") == "crawled"
    carried = posts.select((pl.col("origin") == "embedded").sum()).item()
    stream = (
        posts.lazy()
        .filter(own, pl.col("created_at").is_not_null(), ~pl.col("no_calendar").fill_null(False))
        .select(
            seconds=pl.col("created_at").dt.epoch("us") / 1e6,
            author=pl.coalesce("author_id", "post_id").hash(),
            cascade=pl.coalesce("root_id", "post_id").hash(),
            original=pl.col("kind") == "original",
            reposted=pl.col("post_id").is_in(posts["root_id"].drop_nulls().unique().implode()),
            weibo=pl.col("platform").eq_missing("weibo"),
        )
        .collect()
    )
    if stream.is_empty():
        return Coverage(carried=carried)
    old_hits = _old_hits(stream)
    times, authors, cascades = (stream[name].to_numpy()[old_hits:] for name in ("seconds", "author", "cascade"))
    crowd = pl.Series(authors).n_unique() >= CROWD
    starts, ends = find_gaps(times, authors, cascades)
    return Coverage(
        start=float(times[0]),
        end=float(times[-1]),
        blind_hours=find_blind_hours(times) if crowd else (),
        gaps=tuple(zip(starts.tolist(), ends.tolist(), strict=True)),
        cap=find_cap(times) if crowd else None,
        carried=carried + old_hits,
        zone=_BEIJING if 2 * stream["weibo"].sum() > stream.height else 0,
    )


def _old_hits(stream: pl.DataFrame) -> int:
    """How many posts at the start are there only for being reposted later, where the file did not say so.

    A crawl by time finds untouched originals from its first hour on, so a long opening run without one predates it.
    """
    untouched = stream["original"] & ~stream["reposted"]
    run = (~stream["reposted"]).arg_max() or 0
    by_time = 10 * untouched.sum() > stream.height and untouched.head(run + 100).any()
    early = run >= _FEWEST_OLD_HITS and stream["seconds"][run] - stream["seconds"][0] > DAY
    return run if by_time and early else 0


def _unix(times: Times) -> Floats:
    return seconds(times) if isinstance(times, pl.Series) else np.asarray(times, np.float64)


def _union(periods: Floats) -> Floats:
    """Sorted periods that do not touch, covering the same time."""
    starts, ends = np.sort(periods, axis=0).T
    apart = starts[1:] > ends[:-1]
    return np.column_stack([np.r_[starts[:1], starts[1:][apart]], np.r_[ends[:-1][apart], ends[-1:]]])


def _overlap(periods: Floats, starts: Floats, ends: Floats) -> Floats:
    if not len(periods):
        return np.zeros(np.broadcast_shapes(starts.shape, ends.shape))
    totals = np.concatenate([[0], np.cumsum(periods[:, 1] - periods[:, 0])])
    elapsed = np.column_stack([totals[:-1], totals[1:]]).ravel()
    return np.interp(ends, periods.ravel(), elapsed) - np.interp(starts, periods.ravel(), elapsed)
