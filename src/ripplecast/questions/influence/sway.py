"""One user and one cascade: the chance, its reasons, the neighbours behind it, and their network."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.corpus.ties import ties
from ripplecast.ids import UNKNOWN
from ripplecast.learning.training import Fitted
from ripplecast.questions.influence.answers import answer, for_users
from ripplecast.questions.influence.exposures import Exposures
from ripplecast.questions.influence.model import InfluenceModel
from ripplecast.questions.influence.reasons import REASONS, Remark, remarks

DRAWN = 50  # users in the ego network
_MOST_COPIED = 5_000_000  # members, over the copies of the cascade that each leave one neighbour out
_REASON_COLUMNS = {"key": pl.String, "text": pl.String, "effect": pl.Float64}


@dataclass(frozen=True)
class Sway:
    user_id: str
    name: str | None
    probability: float
    reasons: pl.DataFrame  # `key`, `text`, and the `effect` on the log-odds; the strongest first
    neighbours: pl.DataFrame  # `user_id`, `name`, `sway`: how far the chance falls with a stranger in their place
    nodes: pl.DataFrame  # `user_id`, `name`, `ego`, `active`, `sway`; the ego first
    edges: pl.DataFrame  # `follower_id`, `followee_id`
    notes: list[Remark]
    model: str
    examples: int


def sway(fitted: Fitted, corpus: Corpus, cascade: Exposures, user_id: str, top: int) -> Sway:
    row = for_users(cascade, corpus.people.index(pl.Series([user_id])))
    found = answer(fitted.model, corpus, row).row(0, named=True)
    waiting = found["note_key"] != "joined"
    active = np.sort(row.active(ties(corpus).followees)[1])[::-1]
    tried = active[: min(DRAWN - 1, max(_MOST_COPIED // max(len(row.members), 1), 1)) if waiting else 0]
    falls = found["probability"] - _chances_without(fitted.model, corpus, row, tried)
    neighbours = _people(corpus, row.members[tried]).with_columns(sway=falls)
    users = _circle(corpus, row, active)
    nodes = _people(corpus, users).with_columns(ego=users == row.user[0], active=np.isin(users, row.members))
    keys = dict.fromkeys([found["note_key"], "inferred_ties" if ties(corpus).inferred else None, "not_causal"])
    return Sway(
        user_id,
        nodes["name"][0],
        found["probability"],
        _reasons(fitted.model.explain(corpus, row) if waiting else {}),
        neighbours.sort("sway", descending=True, maintain_order=True).head(top),
        nodes.join(neighbours.drop("name"), on="user_id", how="left", maintain_order="left"),
        _edges(corpus, users),
        remarks(*keys),
        fitted.label,
        fitted.card.examples,
    )


def _chances_without(model: InfluenceModel, corpus: Corpus, row: Exposures, places: Ints) -> Floats:
    """A stranger takes each one's place, so that the cascade's size and pace stay as they are."""
    shift = np.arange(len(places)) * len(row.members)
    members, copies = np.tile(row.members, len(places)), row[np.zeros(len(places), int)]
    members[shift + places] = UNKNOWN
    times = np.tile(row.times, len(places))
    return model.predict(
        corpus, replace(copies, members=members, times=times, start=copies.start + shift, end=copies.end + shift)
    )


def _circle(corpus: Corpus, row: Exposures, active: Ints) -> Ints:
    """The user, then their active followees and followers, then their other followees and followers."""
    known = ties(corpus)
    others = [graph.neighbours(row.user)[:DRAWN] for graph in (known.followees, known.followers)]
    wanted = np.concatenate([row.user, row.members[active], row.members[row.active(known.followers)[1]], *others])
    return pl.Series(wanted).unique(maintain_order=True).head(DRAWN).to_numpy()


def _edges(corpus: Corpus, users: Ints) -> pl.DataFrame:
    followees = ties(corpus).followees
    follower = np.repeat(users, followees.indptr[users + 1] - followees.indptr[users])
    followee = followees.neighbours(users)
    inside = np.isin(followee, users)
    return pl.DataFrame(
        {"follower_id": corpus.people[follower[inside]], "followee_id": corpus.people[followee[inside]]}
    )


def _people(corpus: Corpus, users: Ints) -> pl.DataFrame:
    return corpus.profiles(corpus.people[users]).select("user_id", "name")


def _reasons(effects: dict[str, Floats]) -> pl.DataFrame:
    rows = [(key, REASONS[key][int(effect < 0)], float(effect)) for key, (effect,) in effects.items() if effect]
    return pl.DataFrame(rows, _REASON_COLUMNS, orient="row").sort(pl.col("effect").abs(), descending=True)
