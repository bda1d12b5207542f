"""The default: boosted trees and a logistic regression on replayed history, averaged in log-odds."""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field, PositiveInt

from ripplecast.arrays import Bools, Floats, sigmoid
from ripplecast.corpus import Corpus
from ripplecast.corpus.cascades import joins
from ripplecast.learning.logistic import Regression, base_log_odds
from ripplecast.learning.metrics import classification
from ripplecast.learning.trees import Trees
from ripplecast.parallel import map_tasks
from ripplecast.questions.influence.draws import Draws
from ripplecast.questions.influence.examples import Examples
from ripplecast.questions.influence.exposures import Exposures
from ripplecast.questions.influence.features import Scales, features
from ripplecast.questions.influence.history import count_by, history
from ripplecast.questions.influence.model import InfluenceModel
from ripplecast.questions.influence.models.naive import bands, join_rates
from ripplecast.questions.influence.replay import time_at
from ripplecast.settings import Settings

LEAST_POSITIVES = 30
HELD_OUT = 0.2  # the newest exposures, on which the regression must beat `naive`
AT_ONCE = 20_000  # rows whose features are built together
PENALTY = 200
NEWCOMER_WEIGHT = 0.15  # users seen in one cascade at most can be nearly all of the rows, and teach little
OTHER_WEIGHT = 0.3  # of rows that are not fresh exposures
RECENCY = 1.1  # the newest row weighs e to this power times the oldest
GROWTH: dict[str, Any] = {
    "objective": "binary",
    "learning_rate": 0.1,
    "num_leaves": 15,
    "min_data_in_leaf": 100,
    "feature_fraction": 0.25,
    "extra_trees": True,
    "lambda_l2": 50,
    "max_bin": 63,
    "bin_construct_sample_cnt": 20_000,
}


class Config(Settings):
    most_examples: int = Field(160_000, ge=1_000)
    rounds: PositiveInt = 160
    without: Literal["activity", "cascade", "neighbours", "history", "similar"] | None = None  # a group of features


class Auto(InfluenceModel):
    config: Config
    ablations: ClassVar = {
        "no user activity": {"without": "activity"},
        "no cascade state": {"without": "cascade"},
        "no neighbours": {"without": "neighbours"},
        "no pair history": {"without": "history"},
        "no similar cascades": {"without": "similar"},
    }

    def fit(self, past: Corpus, rng: Generator) -> None:
        examples = Examples.of(past, self.config.most_examples, rng)
        draws = examples.fresh + examples.others
        self.examples, self.patience = len(draws), examples.patience
        self.rates, self.fallback = join_rates(past, examples, examples.fresh), "naive"
        if min(draws.label.sum(), (~draws.label).sum()) < LEAST_POSITIVES:
            return
        order = np.argsort(draws.join, kind="stable")
        draws, is_fresh = draws[order], order < len(examples.fresh)
        self.scales = Scales(max(time_at(past, 1) - time_at(past, 0.02), 1), max(self.patience.quantile(0.9), 1))
        rows = examples.rows(past, draws)
        blocks = [rows[start : start + AT_ONCE] for start in range(0, len(rows), AT_ONCE)]
        build = partial(features, past, scales=self.scales, without=self.config.without)
        table = np.concatenate([part.table for part in map_tasks(build, blocks, "Replaying exposures")])
        self.largest, self.typical = table.max(0), table.mean(0) + np.float32(1e-12)
        squashed, weight = self._squashed(table), _weights(past, rows, is_fresh)
        if self._beats_naive(past, examples, draws, is_fresh, squashed, weight, rng):
            self.fallback, self.regression = None, Regression.fit(squashed, draws.label, draws.offset, PENALTY, weight)
            self.base = base_log_odds(draws.label, draws.offset, weight)
            start: dict[str, Any] = {"weight": weight, "offset": draws.offset + self.base}
            seed = int(rng.integers(2**31))
            self.trees = Trees.fit(table, draws.label, self.config.rounds, seed=seed, **start, **GROWTH)

    def predict(self, present: Corpus, rows: Exposures) -> Floats:
        log_odds = self._waiting(rows)
        if self.fallback:
            rates = self.rates[bands(present, rows)]
            return sigmoid(log_odds + np.log(rates / (1 - rates)))
        for start in range(0, len(rows), AT_ONCE):
            table = features(present, rows[start : start + AT_ONCE], self.scales, self.config.without).table
            both = self.regression.predict(self._squashed(table)) + self.base + self.trees.predict(table)
            log_odds[start : start + AT_ONCE] += both / 2
        return sigmoid(log_odds)

    def explain(self, present: Corpus, rows: Exposures) -> dict[str, Floats]:
        if self.fallback:
            return {}
        found = features(present, rows, self.scales, self.config.without)
        linear = self.regression.contributions(self._squashed(found.table)).reshape(len(rows), 2, -1).sum(1)
        moved = (linear + self.trees.contributions(found.table)) / 2
        by_group = {group: moved[:, np.array(found.groups) == group].sum(1) for group in dict.fromkeys(found.groups)}
        return by_group | {"waiting": self._waiting(rows)}

    def _waiting(self, rows: Exposures) -> Floats:
        """Features picture the cascade at its latest join. By Bayes' rule, the quiet since then lowers the odds."""
        return self.patience.log_share_after(rows.at - rows.time_of(rows.end - 1))

    def _squashed(self, table: Floats) -> Floats:
        """Each column on two roughly logarithmic scales, held within what training saw."""
        relative = np.minimum(table, self.largest) / self.typical
        return np.hstack([np.log1p(relative), np.log1p(10 * relative)])

    def _beats_naive(
        self,
        past: Corpus,
        examples: Examples,
        draws: Draws,
        is_fresh: Bools,
        squashed: Floats,
        weight: Floats,
        rng: Generator,
    ) -> bool:
        """Try the regression, which is quick, on the newest exposures. This also sets the threshold."""
        times = joins(past).time[draws.join]
        late = times > np.quantile(times[draws.label], 1 - HELD_OUT)
        tested = late & is_fresh if draws.label[late & is_fresh].sum() >= LEAST_POSITIVES * HELD_OUT else late
        if not 0 < draws.label[tested].sum() < tested.sum():
            return False
        early, held_out = draws[~late], draws[tested]
        trial = Regression.fit(squashed[~late], early.label, early.offset, PENALTY, weight[~late])
        chance = sigmoid(trial.predict(squashed[tested]))
        floor = join_rates(past, examples, draws[~late & is_fresh])[bands(past, examples.rows(past, held_out))]
        better = classification(held_out.label, chance)["auc"] > classification(held_out.label, floor)["auc"]
        self.settle(held_out, chance if better else floor, rng)
        return better


def _weights(past: Corpus, rows: Exposures, is_fresh: Bools) -> Floats:
    """None depends on the label, so the probabilities stay calibrated."""
    newcomer = count_by(history(past), rows.user, rows.horizon) < 2
    recency = np.exp(RECENCY * (np.searchsorted(np.sort(rows.at), rows.at) / len(rows) - 0.5))
    return recency * np.where(newcomer, NEWCOMER_WEIGHT, 1) * np.where(is_fresh, 1, OTHER_WEIGHT)
