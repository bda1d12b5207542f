"""Answers about exposures, and about the users who are exposed to one stored post."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.corpus.prefixes import post_prefix
from ripplecast.corpus.ties import ties
from ripplecast.ids import UNKNOWN
from ripplecast.questions.influence.exposures import Exposures
from ripplecast.questions.influence.history import count_by, history
from ripplecast.questions.influence.model import InfluenceModel
from ripplecast.questions.influence.reasons import NOTES, REASONS

SHORTLIST = 3_000  # exposed users who are scored, or three for each one wanted


def answer(model: InfluenceModel, corpus: Corpus, rows: Exposures) -> pl.DataFrame:
    joined = rows.are_members(rows.user[:, None], len(corpus.people))[:, 0]
    active = np.diff(rows.active(ties(corpus).followees)[0])
    chance = np.where(joined, 1.0, model.predict(corpus, rows))
    doubts = {"joined": joined, "stranger": rows.user == UNKNOWN, "unexposed": active == 0}
    keys = [pl.when(pl.Series(holds)).then(pl.lit(key)) for key, holds in doubts.items()]
    answers = pl.DataFrame({"probability": chance, "likely": chance >= model.threshold, "active_neighbours": active})
    return _noted(answers, pl.coalesce(*keys, pl.lit("inferred_ties" if ties(corpus).inferred else None, pl.String)))


def post_exposure(corpus: Corpus, post: str) -> Exposures:
    """One row, for nobody yet: a stored post's whole cascade, now."""
    prefix = post_prefix(corpus, post)
    return Exposures.of(corpus, prefix.with_columns(user_id=pl.lit(None, pl.String), at=corpus.newest))


def for_users(cascade: Exposures, users: Ints) -> Exposures:
    return replace(cascade[np.zeros(len(users), int)], user=users.astype(np.int32))


def exposed_users(model: InfluenceModel, corpus: Corpus, cascade: Exposures, top: int) -> pl.DataFrame:
    """Those who follow a member and have not joined, the likeliest first."""
    members = cascade.members[cascade.members != UNKNOWN]
    active = np.bincount(ties(corpus).followers.neighbours(members), minlength=len(corpus.people))
    active[members] = 0
    users, room = np.flatnonzero(active), max(SHORTLIST, 3 * top)
    exposed = len(users)
    promise = np.sqrt(active[users]) * (1 + count_by(history(corpus), users, np.full(exposed, np.inf)))
    users = users[np.argsort(-promise, kind="stable")[:room]]  # this order also breaks ties in chance
    chance = model.predict(corpus, for_users(cascade, users))
    best = np.argsort(-chance, kind="stable")[:top]
    rows, ids = for_users(cascade, users[best]), corpus.people[users[best]].alias("user_id")
    ranked = pl.DataFrame([pl.Series("rank", np.arange(len(best)) + 1), ids, corpus.profiles(ids)["name"]])
    ranked = ranked.with_columns(
        probability=chance[best],
        active_neighbours=active[users[best]],
        **_main_reasons(model.explain(corpus, rows) if len(rows) else {}),
        exposed=pl.lit(exposed, pl.Int64),
        inferred_ties=ties(corpus).inferred,
    )
    key = "inferred_ties" if ties(corpus).inferred else "shortlist" if exposed > room else None
    return _noted(ranked, pl.lit(key, pl.String))


def _main_reasons(effects: dict[str, Floats]) -> dict[str, pl.Expr]:
    """What about each user speaks most for their joining, if anything does. The cascade is the same for all."""
    own = [key for key in effects if key not in ("cascade", "waiting")]
    key = pl.lit(None, pl.String)
    if own:
        table = np.array([effects[name] for name in own])
        key = pl.when(pl.Series(table.max(0) > 0)).then(pl.Series(own).gather(table.argmax(0)))
    words = {name: raises for name, (raises, _) in REASONS.items()}
    return {"reason_key": key, "reason": key.replace_strict(words, default=None)}


def _noted(answers: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    return answers.with_columns(note_key=key).with_columns(note=pl.col("note_key").replace_strict(NOTES, default=None))
