"""One linear SVM for each hashtag, over the TF-IDF of words and visual words."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator
from pydantic import PositiveFloat
from scipy.sparse import csr_array, hstack, vstack

from ripplecast.arrays import Floats, Ints
from ripplecast.parallel import map_tasks
from ripplecast.questions.hashtags.topics.vocabulary import Bag, BagModel, TokensConfig

_NEGLIGIBLE = 0.01  # smaller weights are not kept
_TASK = 50  # hashtags


class SvmConfig(TokensConfig):
    cost: PositiveFloat = 1.0


class Svm(BagModel):
    config: SvmConfig

    def learn(self, posts: pl.DataFrame, labels: csr_array, cache: Path, rng: Generator) -> None:
        bags = self.learn_bags(posts, cache, rng)
        self.idf = [bag.idf() for bag in bags]
        uses = labels.tocsc()
        users = np.split(uses.indices, uses.indptr[1:-1])
        separate = partial(_separate, self._rows(bags), self.config.cost, int(rng.integers(2**31)))
        tasks = [users[start : start + _TASK] for start in range(0, len(users), _TASK)]
        # liblinear has one random generator for the whole process
        self.weights = csr_array(vstack(map_tasks(separate, tasks, "Fitting SVMs", threads=1)).T)

    def scores(self, drafts: pl.DataFrame, cache: Path) -> Floats:
        return (self._rows(self.vocabulary.bags(drafts, cache)) @ self.weights).toarray()

    def _rows(self, bags: tuple[Bag, Bag]) -> csr_array:
        """The last column is the intercept's."""
        ones = csr_array(np.ones((len(bags[0].starts) - 1, 1)))
        rows = hstack([*(bag.tfidf(idf) for bag, idf in zip(bags, self.idf, strict=True)), ones], format="csr")
        return csr_array((rows.data, rows.indices.astype(np.int32), rows.indptr.astype(np.int32)), rows.shape)


def _separate(rows: csr_array, cost: float, seed: int, users: list[Ints]) -> csr_array:
    from sklearn.svm import LinearSVC

    found = []
    for posts in users:
        tagged, weights = np.zeros(rows.shape[0], bool), np.zeros((1, rows.shape[1]), np.float32)
        tagged[posts] = True
        if tagged.all():
            weights[0, -1] = 1
        else:
            weights[:] = (
                LinearSVC(C=cost, dual=True, tol=0.1, fit_intercept=False, random_state=seed).fit(rows, tagged).coef_
            )
        found.append(csr_array(weights * (np.abs(weights) >= _NEGLIGIBLE)))
    return vstack(found, format="csr")
