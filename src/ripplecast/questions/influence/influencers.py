"""Accounts ranked by how many others they bring in, and a backtest of that ranking."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.arrays import Array, Bools, Floats, Ints
from ripplecast.corpus.cascades import cascades, joins
from ripplecast.corpus.keeping import kept
from ripplecast.corpus.ties import follow_graph, ties
from ripplecast.corpus.view import Corpus, derived
from ripplecast.errors import NotFound, TooLittleData
from ripplecast.graph.pagerank import pagerank
from ripplecast.ids import UNKNOWN
from ripplecast.questions.influence.credit import AHEAD, Credit
from ripplecast.questions.influence.question import NO_REPOSTS, QUESTION
from ripplecast.questions.influence.reasons import NOTES
from ripplecast.questions.influence.replay import time_at
from ripplecast.times import moment

_FORECAST = {"expected": pl.Float64, "brought_in": pl.Int64, "direct_reposts": pl.Int64}


def ranking(corpus: Corpus, top: int, hashtag: str | None = None) -> pl.DataFrame:
    if QUESTION.lacks(corpus):
        counted = _counted_reposts(corpus, hashtag)
        if not counted.any():
            raise TooLittleData(NO_REPOSTS)
        table = _accounts(corpus, _best(counted, top), hashtag)
        return _noted(
            table.with_columns(**{name: pl.lit(None, kind) for name, kind in _FORECAST.items()}), "counters_only"
        )
    credit = _credit(corpus, hashtag)
    return _noted(_credited(corpus, credit, _best(credit.expected, top), hashtag), "not_causal")


def seed_set(corpus: Corpus, count: int, hashtag: str | None = None) -> pl.DataFrame:
    credit = _credit(corpus, hashtag)
    seeds, gains = credit.seeds(count)
    table = _credited(corpus, credit, seeds, hashtag).with_columns(adds=gains, joint_reach=np.cumsum(gains))
    return _noted(table, "not_causal")


def backtest(corpus: Corpus, count: int, hashtag: str | None = None) -> pl.DataFrame:
    """Pick accounts in each way from the older reposts, and count whom they bring in through the newer ones."""
    cut = time_at(corpus, 1 / (1 + AHEAD))
    past = corpus.as_of(moment(cut))
    credit, later = (
        _credit(past, hashtag),
        Credit.of(corpus, (joins(corpus).time > cut) & _joins_under(corpus, hashtag)),
    )
    if not len(later.join):
        raise TooLittleData("No repost is later than the cut, so there is nothing to test on. Import a longer period.")
    seeds, gains = credit.seeds(count)
    rivals = {"followers": _followers(past), "degree": ties(past).followers.degrees, "pagerank": _pagerank(past)}
    eligible = (
        True if hashtag is None else np.bincount(joins(past).user, _joins_under(past, hashtag), credit.people) > 0
    )
    picks = {"seeds": seeds, "ranking": _best(credit.expected, count)}
    picks |= {name: _best(np.nan_to_num(scores) * eligible, count) for name, scores in rivals.items()}
    rows = [
        {"picked_by": name, "accounts": len(chosen), "reached": later.reached(corpus.people.index(past.people[chosen]))}
        for name, chosen in picks.items()
        if len(chosen)
    ]
    everyone = len(np.unique(later.user[later.join]))
    table = pl.DataFrame(rows).with_columns(
        share=pl.col("reached") / everyone,
        expected=pl.when(picked_by="seeds").then(pl.lit(gains.sum())),
        cut=moment(cut),
    )
    return _noted(table, "not_causal")


def _best(scores: Floats, count: int) -> Ints:
    some = np.flatnonzero(scores > 0)
    return some[np.argsort(-scores[some], kind="stable")[:count]]


def _credited(corpus: Corpus, credit: Credit, accounts: Ints, hashtag: str | None) -> pl.DataFrame:
    return _accounts(corpus, accounts, hashtag).with_columns(
        expected=credit.expected[accounts],
        brought_in=credit.audience.degrees[accounts],
        direct_reposts=np.bincount(credit.account[credit.direct], minlength=credit.people)[accounts],
    )


def _accounts(corpus: Corpus, accounts: Ints, hashtag: str | None) -> pl.DataFrame:
    counted = _counted_reposts(corpus, hashtag)[accounts]
    return corpus.profiles(corpus.people[accounts]).select(
        pl.Series("rank", np.arange(len(accounts)) + 1),
        "user_id",
        "name",
        followers=pl.Series(_followers(corpus)[accounts], nan_to_null=True).cast(pl.Int64),
        pagerank=_pagerank(corpus)[accounts],
        counted_reposts=pl.Series(counted).cast(pl.Int64).replace(0, None),
        inferred_ties=ties(corpus).inferred,
    )


def _noted(table: pl.DataFrame, key: str) -> pl.DataFrame:
    return table.with_columns(note_key=pl.lit(key), note=pl.lit(NOTES[key]))


def _credit(corpus: Corpus, hashtag: str | None) -> Credit:
    return _all_credit(corpus) if hashtag is None else Credit.of(corpus, _joins_under(corpus, hashtag))


@derived
def _all_credit(corpus: Corpus) -> Credit:
    return Credit.of(corpus)


def _posts_under(corpus: Corpus, hashtag: str) -> Bools:
    wanted = hashtag.strip().strip("#＃").lower()
    tagged = corpus.posts("hashtags").to_series().list.eval(pl.element().str.to_lowercase()).list.contains(wanted)
    if not tagged.any():
        raise NotFound(
            f"No post has the hashtag `{wanted}`. `ripplecast hashtags WORDS` suggests some that are in use."
        )
    return tagged.fill_null(False).to_numpy()


def _joins_under(corpus: Corpus, hashtag: str | None) -> Bools:
    """The joins of the cascades in which some post has the hashtag."""
    chosen = np.full(len(cascades(corpus)) + 1, hashtag is None)
    if hashtag is not None:
        chosen[cascades(corpus).of_post[_posts_under(corpus, hashtag)]] = True
    return np.repeat(chosen[:-1], np.diff(joins(corpus).indptr))


def _counted_reposts(corpus: Corpus, hashtag: str | None) -> Array:
    """The platform's repost counters, summed over each account's own posts. A repost may carry its original's."""
    counters = corpus.posts("reposts", "kind").select(
        pl.col("reposts").fill_null(0) * pl.col("kind").ne_missing("repost")
    )
    counted = (corpus.authors != UNKNOWN) & (True if hashtag is None else _posts_under(corpus, hashtag))
    return np.bincount(corpus.authors[counted], counters.to_series().to_numpy()[counted], len(corpus.people))


@derived
@kept
def _followers(corpus: Corpus) -> Floats:
    """By the profile, else by the follow graph; NaN with neither."""
    graph, stated = follow_graph(corpus), corpus.users.drop_nulls("followers")
    counts = graph.in_degrees.astype(float) if graph.edges else np.full(len(graph), np.nan)
    counts[corpus.people.index(stated["user_id"])] = stated["followers"].to_numpy()
    return counts


@derived
@kept
def _pagerank(corpus: Corpus) -> Floats:
    """Over the ties, with 1 for the average account."""
    return pagerank(ties(corpus).as_of(np.inf), tolerance=1e-4) * len(corpus.people)
