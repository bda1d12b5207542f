"""Search, for the shared training, batches and backtests. Its backtest is cross-validation over queries."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from ripplecast.corpus import Corpus
from ripplecast.errors import InputError, TooLittleData
from ripplecast.learning.question import Fold, Question
from ripplecast.learning.splits import Plan, Split, divide
from ripplecast.questions.search import trec
from ripplecast.questions.search.metrics import METRICS, in_trec_order, measure
from ripplecast.settings import Settings

if TYPE_CHECKING:
    from ripplecast.questions.search.model import SearchModel

FOLDS = 5
HOW_TO_JUDGE = "Judge some results with `ripplecast judge QUERY`, or give --queries and --judgments."
_FILES = ("queries", "judgments", "candidates")


class SearchTask(Settings):
    candidates: bool = False


class SearchQuestion(Question):
    name = "search"
    Task = SearchTask
    headline = "ndcg10"
    backtest_top = 1_000
    reads = ("posts", "users", "queries", "judgments")

    def setup(self, corpus: Corpus, options: Mapping[str, Any]) -> tuple[Corpus, Settings, dict[str, Any]]:
        """Files take the place of the store's queries and judgments. Candidates become two lists beside each query."""
        if missing := self.lacks(corpus):
            raise TooLittleData(missing)
        tables = {}
        if "queries" in options:
            if "judgments" not in options:
                raise InputError("--queries needs --judgments to learn from. To answer queries, use --input.")
            tables["queries"] = trec.read_queries_table(options["queries"])
        if "judgments" in options:
            tables["judgments"] = trec.read_judgments(options["judgments"])
            if not tables["judgments"]["id"].is_in(tables.get("queries", corpus.queries)["id"].implode()).any():
                raise InputError(
                    "No judgment's `id` names a query. Give the queries with --queries, with the same ids."
                )
        if "candidates" in options:
            run = trec.read_candidates(options["candidates"])
            tables["queries"] = tables.get("queries", corpus.queries).join(run, on="id", how="full", coalesce=True)
        rest = {name: value for name, value in options.items() if name not in _FILES}
        return corpus.with_tables(**tables) if tables else corpus, SearchTask(candidates="candidates" in options), rest

    def lacks(self, corpus: Corpus) -> str | None:
        if corpus.posts("text").to_series().is_not_null().any():
            return None
        return "No post has text to search. Import files that hold the posts' text."

    def prepare(self, present: Corpus, task: SearchTask, rows: pl.DataFrame) -> pl.DataFrame:
        asked = trec.read_queries_table(rows)
        if not task.candidates:
            return asked
        asked = asked.join(present.queries.drop("text", "at"), on="id", how="left", maintain_order="left")
        if asked.height and asked["candidates"].is_null().all():
            raise InputError("The candidates name none of these queries. Both must use the same query ids.")
        return asked

    def answer(self, model: SearchModel, present: Corpus, asked: pl.DataFrame, top: int) -> pl.DataFrame:
        from ripplecast.questions.search.results import rank_batch

        return rank_batch(model, present, asked, top)

    def folds(self, corpus: Corpus, task: SearchTask, plan: Plan) -> Iterator[Fold]:
        judged = judged_queries(corpus)
        if judged.height < 2:
            raise TooLittleData(f"Evaluating search needs two queries with a relevant post. {HOW_TO_JUDGE}")
        present = corpus.with_tables(judgments=corpus.judgments.clear())
        for split in _splits(judged["id"], plan):
            taught, asked = judged.filter(split.train), judged.filter(split.test)
            lessons, truth = (corpus.judgments.join(side, on="id", how="semi") for side in (taught, asked))
            description = (
                f"{judged.height} judged queries, split {split.how}. No query sees a post later than its time; word "
                "statistics and the platform's counters are the whole store's. Unjudged posts count as not relevant."
            )
            past = corpus.with_tables(queries=taught, judgments=lessons)
            yield Fold(past, present, asked, truth, split.table(), description)

    def outcomes(self, fold: Fold, answers: pl.DataFrame) -> pl.DataFrame:
        ranked = in_trec_order(answers).group_by("id").agg(pl.col("post_id").str.join("\n").alias("ranking"))
        scores = measure(answers.select("id", "post_id", "score"), fold.truth)
        return scores.join(ranked, on="id", how="left", maintain_order="left").with_columns(group="id")

    def metrics(self, outcomes: pl.DataFrame) -> dict[str, float]:
        return {name: float(outcomes[name].to_numpy().mean()) for name in METRICS}

    def export(self, predictions: pl.DataFrame, folder: Path) -> None:
        """Each model's rankings as a TREC run, with scores that have no ties."""
        for (label, seed), rows in predictions.partition_by("model", "seed", as_dict=True).items():
            run = rows.select("id", post_id=pl.col("ranking").str.split("\n")).explode("post_id", keep_nulls=False)
            run = run.with_columns(rank=pl.int_range(1, pl.len() + 1).over("id")).with_columns(score=-pl.col("rank"))
            name = trec.run_name(label if predictions["seed"].n_unique() == 1 else f"{label} seed{seed}")
            trec.write_run(run, folder / f"{name}.run", name)


def judged_queries(corpus: Corpus) -> pl.DataFrame:
    """The queries that have a relevant post, in order of id."""
    relevant = corpus.judgments.filter(pl.col("grade") > 0)
    return corpus.queries.drop_nulls("text").join(relevant, on="id", how="semi", maintain_order="left")


def _splits(ids: pl.Series, plan: Plan) -> list[Split]:
    if plan.split is not None:
        return [divide(ids, np.full(len(ids), np.nan), plan, 1 / FOLDS)]
    count = min(FOLDS, len(ids))
    fold = np.random.default_rng(plan.seed).permutation(len(ids)) % count
    how = f"for {count}-fold cross-validation (seed {plan.seed})"
    return [Split(ids, fold != number, fold == number, how) for number in range(count)]


QUESTION = SearchQuestion()
