"""The search part of the API."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from datetime import date, datetime, timedelta

import polars as pl

from ripplecast.api.base import Workspace, check_count
from ripplecast.errors import InputError
from ripplecast.store.merging import merge_frame
from ripplecast.tables.casting import as_frame, cast
from ripplecast.tables.schema import JUDGMENTS, QUERIES, TIME
from ripplecast.times import duration

Moment = datetime | date | str | None
GRADES = (0, 1, 2)  # not relevant, relevant, highly relevant


class SearchApi(Workspace):
    def search(
        self,
        query: str,
        top: int = 10,
        *,
        model: str = "auto",
        at: Moment = None,
        since: Moment = None,
        author: str | None = None,
        lang: str | None = None,
        links: bool | None = None,
        recency: str | float | timedelta | None = None,
        fold: bool = True,
        why: bool = False,
    ) -> pl.DataFrame:
        """The posts that matter for a query, best first, from `since` to `at`.

        `spans` locate the `matched` words in `text`, in characters. `folded` counts the reposts and near-copies that a
        result stands for. `why` adds `reasons`. `recency` is a half-life, such as "6h", by which old posts sink.
        """
        from ripplecast.questions.search import query as queries
        from ripplecast.questions.search.results import hits

        check_count("top", top)
        half_life = None if recency is None else duration(recency)
        start, end = _moment("since", since), _moment("at", at)
        if start and end and start > end:
            raise InputError("`since` is later than `at`, so no post lies between them.")
        corpus, task, _ = self._setup("search", {}, training=False)
        (asked,) = queries.read_queries(corpus, _query_row(query, end), max(top, queries.DEPTH))
        asked = queries.filtered(asked, corpus, since=start, author=author, lang=lang, links=links)
        asked = replace(asked, varied=fold, recent=bool(half_life))
        fitted = self._fitted("search", model, corpus, task)
        return fitted.sign(hits(fitted.model, corpus, asked, top, fold=fold, why=why, half_life=half_life))

    def judge(self, query: str, post_id: str, grade: int, *, at: Moment = None) -> None:
        """Keep a verdict on a post for a query: 0 not relevant, 1 relevant, 2 highly. `train` learns from them."""
        if grade not in GRADES:
            raise InputError("A grade is 0 (not relevant), 1 (relevant) or 2 (highly relevant).")
        if not query.strip():
            raise InputError("A judgment needs the query that it is for.")
        corpus, asked = self.corpus, _query_row(query, _moment("at", at))
        stored = corpus.post_ids.values[corpus.find_post(post_id)]
        if not corpus.queries["id"].eq(asked["id"].item()).any():
            merge_frame(self.storage, "queries", asked)
        merge_frame(self.storage, "judgments", pl.DataFrame([(asked["id"][0], stored, grade)], JUDGMENTS, orient="row"))

    def judgments(self, query: str | None = None, *, at: Moment = None) -> pl.DataFrame:
        """The verdicts kept in the store, on one query or on all: `id`, `text`, `at`, `post_id` and `grade`."""
        corpus = self.corpus
        kept = corpus.queries.join(corpus.judgments, on="id").sort("id", "post_id")
        return kept if query is None else kept.filter(id=_query_row(query, _moment("at", at))["id"].item())


def _moment(name: str, value: Moment) -> datetime | None:
    return None if value is None else cast(as_frame([{name: value}]), pl.Schema({name: TIME})).item()


def _query_row(query: str, at: datetime | None) -> pl.DataFrame:
    """Its id is the same however the query is spaced or capitalised."""
    text = " ".join(query.encode(errors="replace").decode().split())
    name = hashlib.sha256(f"{text.lower()}\n{at}".encode()).hexdigest()[:12]
    return pl.DataFrame([(f"q-{name}", text, at)], QUERIES, orient="row")
