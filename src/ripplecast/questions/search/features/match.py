"""How well a post matches the query's own words."""

from __future__ import annotations

import numpy as np

from ripplecast.arrays import Floats
from ripplecast.questions.search.pool import Features, Pool, best, log_rank, scaled
from ripplecast.questions.search.retrieval import feedback_words, matched_idf

_CLARITY_POSTS = 30


def match_features(pool: Pool) -> Features:
    in_text, in_link = (counts > 0 for counts in pool.matches)
    either = in_text | in_link
    loosely = pool.loosely
    first = _first_stage(pool)
    top = best(first + pool.share(loosely), _CLARITY_POSTS)
    agreed = loosely[top].mean(axis=0)
    named = np.array([term.capitalised for term in pool.query.terms])
    return {
        "first_stage": first,
        "first_stage_rank": log_rank(first),
        "bm25": scaled(pool.bm25()),
        "bm25_flat": scaled(pool.bm25(0.3, 0.1)),
        "in_text": pool.share(in_text),
        "in_link": pool.share(in_link),
        "in_either": pool.share(either),
        "loose": pool.share(loosely),
        "loose_count": pool.share(loosely, np.ones(len(named))),
        "all_words": loosely.all(axis=1),
        "clarity": pool.share(loosely, pool.weights * agreed**2),
        "coherence": pool.share(loosely, pool.weights * (_coherence(pool) + 0.05)),
        "match_rank": log_rank(pool.share(loosely)),
        "names": pool.share(loosely, pool.weights * (1 + 3 * named)),
        "missing": (~loosely * pool.weights).max(axis=1, initial=0) / pool.weights.max(initial=1e-9),
        "density": pool.matches[0].sum(axis=1) / np.maximum(pool.length, 1),
        "repeats": np.log1p(pool.matches[0].sum(axis=1) - in_text.sum(axis=1)),
        "query_length": np.full(len(pool), len(named)),
        "full_matches": np.full(len(pool), np.log1p(loosely.all(axis=1).sum())),
        **_positions(pool),
    }


def _first_stage(pool: Pool) -> Floats:
    if pool.given is not None:
        return scaled(pool.given)
    words, shares = feedback_words(pool)
    weights = np.zeros(len(pool.numbers))
    weights[words] = shares
    return scaled(matched_idf(pool) + (pool.context > 0) @ weights)


def _coherence(pool: Pool) -> Floats:
    """For each term, how alike the posts that hold it are. A term that names a subject scores high."""
    holders = pool.loosely.sum(axis=0)
    sums = pool.context.T @ pool.loosely.astype(np.float32)
    return np.sqrt(np.maximum((sums**2).sum(axis=0) - holders, 0) / np.maximum(holders * (holders - 1), 1) + 1e-4)


def _positions(pool: Pool) -> Features:
    """Where in the text the terms stand, and whether they stand together as they do in the query."""
    kept = np.flatnonzero((pool.is_term.sum(axis=1) > 0)[pool.word] & (pool.part & 1 == 0))
    post, held = pool.part[kept] // 2, pool.is_term[pool.word[kept]]
    first = np.full(len(pool), 30)
    np.minimum.at(first, post, kept - pool.indptr[2 * post])
    gap = np.where(np.diff(post) == 0, np.diff(kept), np.inf)
    in_order = held[:-1, :-1] & held[1:, 1:] & (gap <= 2)[:, None]
    pairs = np.zeros((len(pool), in_order.shape[1]), bool)
    np.logical_or.at(pairs, post[1:], in_order)
    near = np.bincount(post[1:], (held[:-1] != held[1:]).any(axis=1) / gap, len(pool))
    most = max(in_order.shape[1], 1)
    return {"first_match": np.log1p(first), "pairs": pairs.sum(axis=1) / most, "nearness": np.minimum(near / most, 1)}
