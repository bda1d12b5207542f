"""RNe2Vec (Shang et al., 2021): embeddings of the repost network stand in for a follow graph that nobody has."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import PositiveInt

from ripplecast.arrays import Floats
from ripplecast.graph.adjacency import Graph
from ripplecast.graph.skipgram import embed
from ripplecast.graph.svd import truncated_svd
from ripplecast.ids import Ids
from ripplecast.questions.popularity.examples import Examples
from ripplecast.questions.popularity.literature.boosted_trees import BoostedConfig, BoostedTrees
from ripplecast.questions.popularity.literature.common.vocabulary import RARE, Vocabulary, parents, require_reposters

_WIDTH, _COMPONENTS, _STEPS = 64, 8, 20
_AGAINST = 0.5  # the weight of a step against an edge; a step straight back is halved again


class Rne2VecConfig(BoostedConfig):
    vectors: bool = True
    walks: PositiveInt = 10  # from each user


class Rne2Vec(BoostedTrees):
    """Only users seen twice keep a vector. The others' would describe their one cascade, and a new post has none."""

    config: Rne2VecConfig
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {"no vectors": {"vectors": False}}
    drafts = False

    def learn(self, examples: Examples, rng: Generator) -> None:
        require_reposters(examples)
        self.users = Vocabulary.fit(examples.users, least=2)
        self.vectors = np.zeros((len(self.users), _COMPONENTS), np.float32)
        if self.config.vectors and len(self.users.ids):
            self.vectors[RARE + 1 :] = self._embed(examples, rng)
        super().learn(examples, rng)

    def values(self, examples: Examples) -> Floats:
        events, rows = examples.events, self.users.rows(examples.users)
        known = events.weight * (rows != RARE)
        crowd = np.column_stack([events.sums(column[rows] * known) for column in self.vectors.T])
        crowd /= np.maximum(events.sums(known), 1)[:, None]
        return np.hstack([super().values(examples), self.vectors[rows[events.indptr[:-1]]], crowd])

    def _embed(self, examples: Examples, rng: Generator) -> Floats:
        parent = parents(examples.events)
        nodes = Ids.of(self.users.ids.values, examples.users.gather(np.unique(parent)))  # with all who were reposted
        target = nodes.index(examples.users)
        ends, weights = (target[parent], target), np.repeat([1, _AGAINST], len(target))
        graph = Graph.of(np.concatenate(ends), np.concatenate(ends[::-1]), len(nodes), weights)
        vectors = embed(graph, rng, _WIDTH, self.config.walks, _STEPS, p=1 / _AGAINST)
        vectors = vectors[nodes.index(self.users.ids.values)]
        left, values, _ = truncated_svd(vectors - vectors.mean(axis=0), _COMPONENTS, rng)
        return left * values
