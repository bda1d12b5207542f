"""Spread's batches and backtests."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from ripplecast.arrays import Bools, Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.corpus.cascades import cascades
from ripplecast.corpus.prefixes import PREFIX_COLUMNS, Prefixes, check_prefixes, prefix_rows
from ripplecast.errors import InputError, TooLittleData
from ripplecast.ids import UNKNOWN
from ripplecast.learning.question import Fold, Question
from ripplecast.learning.splits import Plan, Split, divide
from ripplecast.questions.spread.chains import LACKING, LONGEST_ASKED, chains, members, read_prefixes
from ripplecast.questions.spread.model import Ranking, SpreadModel
from ripplecast.questions.spread.newcomers import newcomer_share
from ripplecast.tables.casting import cast

BATCH = pl.Schema({"id": pl.String(), **PREFIX_COLUMNS})
CUTOFFS = (10, 50, 100)
TEST_SHARE = 0.1
MOST_STEPS = 15_000  # of a backtest
LONGEST_PUBLISHED = 500  # the papers drop longer cascades
MOST_ANSWERS = 100_000_000  # rows times `top`
UNKNOWN_USERS = "The store knows nobody in `users`, so this rests on text and activity alone."


class Spread(Question):
    name = "spread"
    headline = "mrr"
    backtest_top = 500

    def lacks(self, corpus: Corpus) -> str | None:
        return None if len(chains(corpus)) else LACKING

    def prepare(self, present: Corpus, task: Any, rows: pl.DataFrame) -> pl.DataFrame:
        asked = cast(rows, BATCH)
        if asked["id"].has_nulls() or asked["id"].is_duplicated().any():
            raise InputError("Give each row of a spread batch an `id` of its own, beside `users`, `times` and `text`.")
        if asked.height and asked["users"].null_count() == asked["text"].null_count() == asked.height:
            raise InputError("A spread batch needs `users` (the cascade so far, its author first), `text` or both.")
        check_prefixes(asked)
        return asked

    def answer(self, model: SpreadModel, present: Corpus, asked: pl.DataFrame, top: int) -> pl.DataFrame:
        top = max(min(top, len(present.people)), 1)
        if asked.height * top > MOST_ANSWERS:
            raise InputError(f"That is over {MOST_ANSWERS:,} answers. Lower --top, or split the batch.")
        prefixes = read_prefixes(present, asked)
        return tabulate(present, asked, prefixes, model.predict(present, prefixes, asked["text"], top))

    def folds(self, corpus: Corpus, task: Any, plan: Plan) -> Iterator[Fold]:
        from ripplecast.questions.spread.interests import varied_users

        found = chains(corpus)
        if not len(found):
            raise TooLittleData(LACKING)
        units = np.flatnonzero((found.lengths <= LONGEST_PUBLISHED) | (plan.protocol == "strict"))
        starts = np.where(found.dated & corpus.has_calendar, found.starts, np.nan)[units]
        split = divide(cascades(corpus).ids[found.cascade[units]], starts, plan, TEST_SHARE, published="ordered")
        past = corpus.as_of(split.cut) if split.cut else corpus.where(_whole_past(corpus, units, split, starts))

        chain, length = found.steps(units[split.test], LONGEST_ASKED)
        kept = np.sort(np.random.default_rng(plan.seed).permutation(len(chain))[:MOST_STEPS])
        chain, length = chain[kept], length[kept]
        truth = pl.DataFrame(
            {
                "group": cascades(corpus).ids[found.cascade[chain]],
                "step": length,
                "user_id": corpus.people[found.user[found.indptr[chain] + length]],
            }
        )
        varied, basis = varied_users(past)
        truth = truth.select(
            pl.format("{}:{}", "group", "step").alias("id"), pl.all(), varied=pl.col("user_id").is_in(varied.implode())
        )
        asked = prefix_rows(corpus, found.cascade[chain], length, members(corpus)).insert_column(0, truth["id"])
        description = (
            f"{len(units):,} cascades, split {split.how}: {len(chain):,} steps of the {split.test.sum():,} held out "
            f"are asked. {_leak(past, split, starts)} Scores are percentages. `varied` is the "
            f"{truth['varied'].sum():,} steps of the {len(varied):,} users with the most varied interests, by {basis}."
        )
        yield Fold(past, past, asked, truth, split.table(), description)

    def outcomes(self, fold: Fold, answers: pl.DataFrame) -> pl.DataFrame:
        """`rank` is the true user's, and null where they were not proposed."""
        ranks = answers.select("id", "user_id", "rank", "score")
        return fold.truth.join(ranks, on=["id", "user_id"], how="left", maintain_order="left")

    def metrics(self, outcomes: pl.DataFrame) -> dict[str, float]:
        ranks = outcomes["rank"].cast(pl.Float64).fill_null(np.inf).to_numpy()
        varied = rank_metrics(ranks[outcomes["varied"].to_numpy()])
        return rank_metrics(ranks) | {f"varied_{name}": value for name, value in varied.items()}


def tabulate(present: Corpus, asked: pl.DataFrame, prefixes: Prefixes, ranking: Ranking) -> pl.DataFrame:
    """`score` is the probability of being the very next to join."""
    newcomers = newcomer_share(present, prefixes)
    row, place = np.nonzero(ranking.user != UNKNOWN)
    known = np.diff(np.searchsorted(np.flatnonzero(prefixes.user != UNKNOWN), prefixes.indptr))
    rows = asked.select(
        "id",
        newcomer_share=newcomers,
        note=pl.when(pl.Series((known == 0) & (prefixes.lengths > 0))).then(pl.lit(UNKNOWN_USERS)),
    )
    return rows[row].select(
        "id",
        pl.Series("rank", place + 1),
        present.people[ranking.user[row, place]].alias("user_id"),
        pl.Series("score", ranking.chance[row, place] * (1 - newcomers[row])),
        "newcomer_share",
        "note",
    )


def rank_metrics(ranks: Floats) -> dict[str, float]:
    """In percent, from the true users' ranks: infinite for a miss. NaN where there are none."""
    parts: dict[str, Floats] = {"mrr": 1 / ranks}
    parts |= {f"hits{k}": 1.0 * (ranks <= k) for k in CUTOFFS}
    parts |= {f"map{k}": (ranks <= k) / ranks for k in CUTOFFS}
    return {name: float(100 * part.mean()) if len(ranks) else np.nan for name, part in parts.items()}


def _whole_past(corpus: Corpus, units: Ints, split: Split, starts: Floats) -> Bools:
    """The training cascades to their ends, and the posts outside any chain that precede the first test cascade."""
    found = cascades(corpus)
    marks = np.zeros((2, len(found)), bool)
    marks[0, chains(corpus).cascade[units[split.train]]] = marks[1, chains(corpus).cascade] = True
    trained, chained = map(found.posts_in, marks)
    return trained | ~(chained | (corpus.times >= np.fmin.reduce(starts[split.test])))


def _leak(past: Corpus, split: Split, starts: Floats) -> str:
    if split.cut:
        return "Models see nothing after the cut."
    if np.isnan(first := np.fmin.reduce(starts[split.test])):
        return "With no common clock, training cascades may be later than those tested."
    return (
        f"Training cascades are kept whole, which leaks the future: {np.mean(past.times > first):.0%} of the posts "
        "that models see were made after the first test cascade began."
    )


QUESTION = Spread()
