"""The exposures that a backtest asks about."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.arrays import Ints
from ripplecast.corpus import Corpus
from ripplecast.corpus.cascades import cascades, joins
from ripplecast.corpus.prefixes import prefix_rows
from ripplecast.corpus.ties import ties
from ripplecast.errors import TooLittleData
from ripplecast.graph.adjacency import Graph
from ripplecast.learning.question import Fold
from ripplecast.learning.splits import Plan, divide
from ripplecast.questions.influence.replay import cascade_of, exposed, exposures_of, time_at
from ripplecast.times import moment

CUT, CLOSE = 0.7, 0.8  # shares of the reposts; the rest are there to let the labels ripen
TEST_SHARE = 0.125  # of the cascades, where they are split whole
LEAST_TESTED = 10  # exposures with each label
MOST_ASKED = 40_000
MOST_MEMBERS = 20_000_000  # over all the asked rows


def held_out(corpus: Corpus, plan: Plan) -> Fold:
    """A user is exposed when someone whom they follow joins, by the ties that the models can see."""
    rng, by_time = np.random.default_rng(plan.seed), plan.protocol == "strict" and plan.split is None
    past, sources, split, how = _by_time(corpus) if by_time and corpus.has_calendar else _by_cascade(corpus, plan)
    known, number = ties(past).followers, corpus.people.index(past.people.values)
    followers = Graph.of(number[known.sources], number[known.indices], len(corpus.people))
    always = np.full(len(joins(corpus).time), np.inf)
    draws = exposed(corpus, followers, sources, always, rng)
    draws = draws[rng.permutation(len(draws))[:MOST_ASKED]]
    rows = exposures_of(corpus, draws, always[draws.join])
    fitting = np.cumsum(rows.sizes) <= MOST_MEMBERS
    draws, rows = draws[fitting], rows[fitting]
    if min(draws.label.sum(), (~draws.label).sum()) < LEAST_TESTED:
        raise TooLittleData(
            f"Split {how}, the store has {len(draws):,} exposures to test on, and {draws.label.sum():,} of them end "
            "in a repost. Import more cascades that share reposters, or a follow graph."
        )
    cascade = cascade_of(corpus, draws.join)
    truth = pl.DataFrame({"group": cascades(corpus).ids[cascade], "user_id": corpus.people[draws.user]})
    truth = truth.select(
        pl.int_range(pl.len()).cast(pl.String).alias("id"),
        pl.all(),
        at=corpus.take(joins(corpus).post[draws.join], "created_at").to_series(),
        joined=draws.label,
    )
    asked = truth.select("id", "user_id", "at").hstack(prefix_rows(corpus, cascade, rows.sizes))
    description = (
        f"{len(draws):,} exposures in {truth['group'].n_unique():,} cascades, of which {draws.label.mean():.1%} end in "
        f"a repost, split {how}. Ties come from {'earlier posts' if ties(past).inferred else 'the follow graph'}."
    )
    return Fold(past, past, asked, truth, split, description)


def _by_time(corpus: Corpus) -> tuple[Corpus, Ints, pl.DataFrame, str]:
    cut, close, times = time_at(corpus, CUT), time_at(corpus, CLOSE), joins(corpus).time
    sources = np.flatnonzero((times > cut) & (times <= close))
    tested = np.unique(cascade_of(corpus, sources))
    seen = np.union1d(tested, cascade_of(corpus, np.flatnonzero(times <= cut)))
    split = pl.DataFrame({"id": cascades(corpus).ids[seen], "part": np.where(np.isin(seen, tested), "test", "train")})
    how = f"by time at {moment(cut):%Y-%m-%d %H:%M} UTC, after which models see nothing"
    return corpus.as_of(moment(cut)), sources, split, how


def _by_cascade(corpus: Corpus, plan: Plan) -> tuple[Corpus, Ints, pl.DataFrame, str]:
    found, sizes = cascades(corpus), np.diff(joins(corpus).indptr)
    units = np.flatnonzero(sizes)
    split = divide(found.ids[units], np.full(len(units), np.nan), plan, TEST_SHARE)
    tested, hidden = np.zeros((2, len(found)), bool)
    tested[units], hidden[units] = split.test, ~split.train
    how = f"{split.how} into whole cascades, so that models learn from posts later than those they are tested on"
    return corpus.where(~found.posts_in(hidden)), np.flatnonzero(np.repeat(tested, sizes)), split.table(), how
