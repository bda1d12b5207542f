"""The paper's linear baselines, on the ego's vertex features, its embedding, and four figures of its network."""

from __future__ import annotations

from abc import abstractmethod

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Bools, Floats, Ints
from ripplecast.kernels import kernel
from ripplecast.learning.logistic import Regression
from ripplecast.questions.influence.deepinf.instances import FLAGS, Instances, Vertices
from ripplecast.questions.influence.deepinf.learner import PaperModel, class_weights

_AT_ONCE = 10_000


class LinearModel(PaperModel):
    @abstractmethod
    def solve(self, table: Floats, label: Bools, weight: Floats) -> Regression: ...

    def learn(
        self, instances: Instances, vertices: Vertices, label: Bools, train: Ints, valid: Ints, rng: Generator
    ) -> None:
        parts = np.array_split(train, len(train) // _AT_ONCE + 1)
        table = np.concatenate([self._table(instances[rows], vertices) for rows in parts])
        self.line = self.solve(table, label[train], class_weights(label[train])[label[train].astype(int)])

    def score(self, batch: Instances, vertices: Vertices) -> Floats:
        return self.line.predict(self._table(batch, vertices))

    def _table(self, batch: Instances, vertices: Vertices) -> Floats:
        egos = np.arange(1, len(batch) + 1) * batch.size - 1
        own = vertices.inputs(batch, egos, normalise=False, features=self.config.vertex_features)[:, FLAGS:]
        return np.hstack([own, ego_features(batch)])


class Logistic(LinearModel):
    def solve(self, table: Floats, label: Bools, weight: Floats) -> Regression:
        return Regression.fit(table, label, np.zeros(len(label)), penalty=1, weight=weight)


class Svm(LinearModel):
    def solve(self, table: Floats, label: Bools, weight: Floats) -> Regression:
        from sklearn.svm import LinearSVC

        centre, spread = table.mean(0), table.std(0) + 1e-3
        machine = LinearSVC(dual=False).fit((table - centre) / spread, label, weight)
        return Regression(centre, machine.coef_[0] / spread, float(machine.intercept_[0]))


def ego_features(batch: Instances) -> Floats:
    """The number and share of the ego's neighbours that are active, and the density and components among those."""
    neighbours = batch.adjacency[:, -1]
    active = neighbours & batch.active
    count, (links, components) = active.sum(1), _ties_among(batch.adjacency, active, np.zeros((2, len(batch))))
    share, density = count / np.maximum(neighbours.sum(1), 1), 2 * links / np.maximum(count * (count - 1), 1)
    return np.column_stack([count, share, density, components]).astype(np.float32)


@kernel
def _ties_among(adjacency: Bools, chosen: Bools, counts: Floats) -> Floats:
    """The edges and the components among each row's chosen seats, by union and find."""
    parent = np.empty(chosen.shape[1], np.int64)
    for row in range(len(chosen)):
        for seat in range(len(parent)):
            parent[seat] = seat
            counts[1, row] += chosen[row, seat]
            for other in range(seat if chosen[row, seat] else 0):
                if chosen[row, other] and adjacency[row, seat, other]:
                    root = other
                    while parent[root] != root:
                        root = parent[root]
                    counts[0, row] += 1
                    counts[1, row] -= root != seat
                    parent[root] = seat
    return counts
