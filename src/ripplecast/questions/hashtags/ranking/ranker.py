"""Scoring candidates, and saying which kind of evidence spoke most for each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Array, Bools, Floats
from ripplecast.learning.trees import Trees
from ripplecast.saved import saved

LEAST_HITS = 150  # right candidates that trees need, to do better than `_RULE`
_RULE = {  # the weights of a sum that serves until then
    "text_votes": 1.0,
    "text_gram_chance_relative": 0.15,
    "name_covered": 0.3,
    "phrase_tagged": 1.0,
    "phrase_inside_last": 0.6,
    "author_lately": 1.0,
    "author_alike": 0.6,
    "given_with": 1.0,
    "picture_look_close": 0.2,
    "picture_content_close": 0.5,
    "meaning_close": 0.5,
    "use_share": 0.1,
}
_EVIDENCE = {  # a reason -> how its features' names start, and the feature that must pass a level for it to be true
    "popular": (("use_",), "use_count", 0),
    "similar_posts": (("text_",), "text_votes", 0),
    "in_text": (("phrase_", "name_"), "phrase_words", 0),
    "similar_name": (("name_", "meaning_name"), "name_covered", 0),
    "similar_meaning": (("meaning_",), "meaning_votes", 0),
    "similar_pictures": (("picture_",), "picture_look_votes", 0),
    "author_habit": (("author_",), "author_uses", 0),
    "goes_with": (("given_",), "given_with", 0),
    "rising": (("time_",), "time_week_part", 0.5),
}
_ROUNDS, _HITS_A_ROUND = (120, 300), 15
_MISSES, _MISSES_A_HIT = 150_000, 15  # wrong candidates beyond both of these are sampled
_GROWTH: dict[str, Any] = {
    "objective": "binary",
    "learning_rate": 0.06,
    "num_leaves": 20,
    "min_data_in_leaf": 40,
    "lambda_l2": 5,
    "max_bin": 63,
    "feature_fraction": 0.25,
}


@saved
@dataclass(frozen=True)
class Ranker:
    names: list[str]
    trees: Trees | None

    @classmethod
    def fit(cls, names: list[str], features: Floats, used: Bools, rng: Generator) -> Ranker:
        if used.sum() < LEAST_HITS:
            return cls(names, None)
        kept = used | (rng.random(len(used)) * len(used) < max(_MISSES, _MISSES_A_HIT * used.sum()))
        rounds = int(np.clip(used.sum() / _HITS_A_ROUND, *_ROUNDS))
        return cls(names, Trees.fit(features[kept], used[kept], rounds, seed=int(rng.integers(2**31)), **_GROWTH))

    def matrix(self, features: Mapping[str, Array]) -> Floats:
        return np.array([features[name] for name in self.names], np.float32).T

    def score(self, features: Floats) -> Floats:
        return self.trees.predict(features) if self.trees else np.log(self._by_rule(features).sum(axis=1) + 1e-6)

    def reasons(self, features: Floats) -> Array:
        """Of the reasons that are true of a candidate, the one whose features raised its score most."""
        moved = self.trees.contributions(features) if self.trees else self._by_rule(features)
        column = dict(zip(self.names, features.T, strict=True))
        support = np.full((len(_EVIDENCE), len(features)), -np.inf)
        for kind, (starts, witness, level) in enumerate(_EVIDENCE.values()):
            if witness in column:
                own = [name.startswith(starts) for name in self.names]
                support[kind] = np.where(column[witness] > level, moved[:, own].sum(axis=1), -np.inf)
        keys = np.array(list(_EVIDENCE))[support.argmax(axis=0)]
        keys[(keys == "similar_name") & (column["phrase_words"] > 0)] = "in_text"
        return np.where(column["use_count"] > 0, keys, "new")

    def _by_rule(self, features: Floats) -> Floats:
        return np.nan_to_num(features) * [_RULE.get(name, 0) for name in self.names]
