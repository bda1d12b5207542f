"""How much of a cascade's next reposts will come from people whom the store has never seen."""

from __future__ import annotations

import numpy as np

from ripplecast.arrays import Floats, Ints, offsets, owners, spans
from ripplecast.corpus.keeping import kept
from ripplecast.corpus.prefixes import Prefixes
from ripplecast.corpus.view import Corpus, derived
from ripplecast.ids import UNKNOWN
from ripplecast.questions.spread.chains import chains, last_times, now

_STORE_WINDOW = 0.1  # the share of the store's reposts that counts as "lately"
_OWN_WINDOW = 50  # a cascade's latest reposts
_STORE_WEIGHT = 8  # how many of them the store's rate is worth


def newcomer_share(corpus: Corpus, prefixes: Prefixes) -> Floats:
    """The share of first-timers among each row's latest reposts, drawn toward the store's share at that time."""
    first_seen, times, debuts = _debuts(corpus)
    window = max(int(len(times) * _STORE_WINDOW), _OWN_WINDOW)
    end = np.searchsorted(times, last_times(prefixes, now(corpus)), "right")
    end = np.maximum(end, min(window, len(times)))
    start = np.maximum(end - window, 0)
    lately = (debuts[end] - debuts[start] + 0.5) / (end - start + 1)

    counts = np.clip(prefixes.lengths - 1, 0, _OWN_WINDOW)
    entries, row = spans(prefixes.indptr[1:] - counts, counts), owners(offsets(counts))
    seen = first_seen[prefixes.user[entries]]
    new = np.where(prefixes.dated[row], seen >= prefixes.time[entries], np.where(seen == np.inf, 1, lately[row]))
    return (np.bincount(row, new, len(prefixes)) + _STORE_WEIGHT * lately) / (counts + _STORE_WEIGHT)


@derived
@kept
def _debuts(corpus: Corpus) -> tuple[Floats, Floats, Ints]:
    """When each user was first seen (last: a stranger), the reposts' times, and the running count of debuts."""
    from ripplecast.corpus.ties import follow_graph  # it loads numba, which `status` can do without

    first_row = np.full(len(corpus.people) + 1, len(corpus))
    np.minimum.at(first_row, corpus.authors, np.arange(len(corpus)))
    times = np.append(np.nan_to_num(corpus.times, nan=-np.inf), np.inf)
    first_seen = times[first_row]
    linked = np.flatnonzero(follow_graph(corpus).degrees + follow_graph(corpus).in_degrees)
    first_row[linked], first_seen[linked] = UNKNOWN, -np.inf
    first_seen[UNKNOWN] = np.inf

    found = chains(corpus)
    reposts = np.sort(np.delete(found.post, found.indptr[:-1]))
    return first_seen, times[reposts], offsets(first_row[corpus.authors[reposts]] == reposts)
