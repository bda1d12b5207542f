"""The users with the most varied interests, on whom the TAN paper scores every model again."""

from __future__ import annotations

import math
import warnings

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy.cluster.vq import kmeans2
from scipy.sparse import csr_array

from ripplecast.arrays import Ints, offsets, owners, spans
from ripplecast.corpus import Corpus
from ripplecast.graph.svd import truncated_svd, unit_rows
from ripplecast.questions.spread.chains import chain_texts, chains
from ripplecast.text.tfidf import Tfidf

VARIED_SHARE = 0.05
FEWEST_CASCADES = 10
_CLUSTERS, _DIMENSIONS = 10, 32
_MOST_CHAINS = 100_000  # the newest


def varied_users(corpus: Corpus) -> tuple[pl.Series, str]:
    """The ids of those whose cascades fall most evenly into clusters, and what the cascades were clustered by."""
    found = chains(corpus)
    chosen = np.arange(len(found))[-_MOST_CHAINS:]
    indptr, user = offsets(found.lengths[chosen]), found.user[spans(found.indptr[chosen], found.lengths[chosen])]
    texts = chain_texts(corpus, chosen)
    by_text = 2 * texts.null_count() < len(texts)
    basis = "their cascades' texts" if by_text else "their cascades' members"
    regulars = np.flatnonzero(np.bincount(user) >= FEWEST_CASCADES)
    if not len(regulars):
        return corpus.people[regulars], basis

    rows = (
        Tfidf.fit(texts, characters=False).transform(texts)
        if by_text
        else csr_array((np.ones(len(user)), user, indptr))
    )
    cluster = _cluster(rows, np.random.default_rng(0))
    counts = csr_array((np.ones(len(user)), (user, cluster[owners(indptr)])))[regulars].toarray()
    shares = counts / counts.sum(1, keepdims=True)
    entropy = -(shares * np.log(shares + 1e-12)).sum(1)
    most = np.argsort(-entropy, kind="stable")[: math.ceil(VARIED_SHARE * len(regulars))]
    return corpus.people[regulars[most]], basis


def _cluster(rows: csr_array, rng: Generator) -> Ints:
    left, values, _ = truncated_svd(rows, _DIMENSIONS, rng)
    points = unit_rows(left * values).astype(np.float64)
    with warnings.catch_warnings(action="ignore"):  # a cluster may stay empty
        return kmeans2(points, _CLUSTERS, minit="points", rng=rng)[1]
