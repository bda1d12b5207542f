"""Boosted trees. LightGBM grows them; they are kept as arrays, so that answering need not import it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ripplecast.arrays import Array, Floats, Ints, offsets
from ripplecast.kernels import kernel
from ripplecast.saved import saved

LEAF = -1
_THREADED_CELLS = 20_000_000  # below this, threads burn more CPU than they save
_BLOCK = 128  # rows that walk one tree side by side, while it is in the processor's cache
_REPEATABLE = {"deterministic": True, "force_col_wise": True, "verbosity": -1}
_DEFAULT_LEFT, _MISSING_IS_NAN = 2, 8  # bits of LightGBM's `decision_type`


@saved
@dataclass(frozen=True)
class Trees:
    """All trees' nodes, end to end. Features are numeric, and NaN means missing."""

    roots: Ints
    feature: Ints  # LEAF for a leaf
    threshold: Floats
    children: Ints  # for each node: left, right, and where NaN goes
    value: Floats
    gain: Floats  # of each feature

    @classmethod
    def fit(
        cls,
        features: Array,
        target: Array,
        rounds: int,
        *,
        weight: Array | None = None,
        group: Ints | None = None,
        offset: Array | None = None,
        **parameters: Any,
    ) -> Trees:
        """`parameters` are LightGBM's, for an objective with one output. `offset` is not added back by `predict`."""
        import lightgbm

        threads = 0 if features.size > _THREADED_CELLS else 1
        data = lightgbm.Dataset(np.asarray(features, np.float32), target, weight=weight, group=group, init_score=offset)
        booster = lightgbm.train({**_REPEATABLE, "num_threads": threads, **parameters}, data, rounds)
        trees = [_nodes(text) for text in booster.model_to_string().split("end of trees")[0].split("\nTree=")[1:]]
        feature, threshold, children, value = (np.concatenate(part) for part in zip(*trees, strict=True))
        starts = offsets(np.array([len(tree[0]) for tree in trees]))
        children = (children + np.repeat(starts[:-1], np.diff(starts))[:, None]).astype(np.int32)
        return cls(starts[:-1], feature, threshold, children, value, booster.feature_importance("gain"))

    def predict(self, features: Array) -> Floats:
        """Raw scores: log-odds for a binary objective."""
        rows = np.ascontiguousarray(features, np.float32)
        return _predict(rows, self.roots, self.feature, self.threshold, self.children, self.value, np.zeros(len(rows)))

    def contributions(self, features: Array) -> Floats:
        """How far each feature moved each row's score from the average, along the row's paths."""
        rows = np.ascontiguousarray(features, np.float32)
        moved = np.zeros(rows.shape)
        return _contributions(rows, self.roots, self.feature, self.threshold, self.children, self.value, moved)


def _nodes(text: str) -> tuple[Ints, Floats, Ints, Floats]:
    """One tree of LightGBM's model text: its splits, then its leaves, which lead back to themselves."""
    fields = {name: np.array(values.split(), float) for name, values in re.findall(r"(?m)^(\w+)=(.*)$", text)}
    splits, leaves = len(fields["threshold"]), len(fields["leaf_value"])
    left, right = (np.where(fields[side] < 0, splits - fields[side] - 1, fields[side]) for side in _SIDES)
    kind = fields["decision_type"].astype(int)
    missing_left = np.where(kind & _MISSING_IS_NAN, kind & _DEFAULT_LEFT, fields["threshold"] >= 0)
    children = np.column_stack([left, right, np.where(missing_left, left, right)])
    return (
        np.append(fields["split_feature"], np.full(leaves, LEAF)).astype(np.int32),
        np.append(fields["threshold"], np.zeros(leaves)),
        np.vstack([children, np.tile(np.arange(splits, splits + leaves)[:, None], 3)]),
        np.append(fields["internal_value"], fields["leaf_value"]),
    )


_SIDES = ("left_child", "right_child")


@kernel
def _predict(
    rows: Floats, roots: Ints, feature: Ints, threshold: Floats, children: Ints, value: Floats, scores: Floats
) -> Floats:
    at = np.empty(_BLOCK, np.int32)
    for start in range(0, len(rows), _BLOCK):
        count = min(_BLOCK, len(rows) - start)
        for root in roots:
            for row in range(count):
                at[row] = root
            walking = True
            while walking:  # no branch depends on the data, so the rows' steps overlap in the processor
                walking = False
                for row in range(count):
                    node = at[row]
                    cell = rows[start + row, feature[node]]
                    at[row] = children[node, (cell > threshold[node]) + 2 * (cell != cell)]
                    walking |= feature[at[row]] != LEAF
            for row in range(count):
                scores[start + row] += value[at[row]]
    return scores


@kernel
def _contributions(
    rows: Floats, roots: Ints, feature: Ints, threshold: Floats, children: Ints, value: Floats, moved: Floats
) -> Floats:
    for row in range(len(rows)):
        for node in roots:
            while feature[node] != LEAF:
                cell = rows[row, feature[node]]
                child = children[node, (cell > threshold[node]) + 2 * (cell != cell)]
                moved[row, feature[node]] += value[child] - value[node]
                node = child
    return moved
