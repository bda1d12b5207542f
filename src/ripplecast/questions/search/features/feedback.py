"""Pseudo-relevance feedback: a post that says what the best matches say, when they say it, is likely relevant.

Times count only as the gap between two posts. A post's age is never a feature.
"""

from __future__ import annotations

import numpy as np

from ripplecast.arrays import Floats, Ints
from ripplecast.questions.search.pool import Features, Pool, best, log_rank, scaled

LEADERS = 100
_VOTERS = 300
_NEAR_COPY = 0.7
_BURST_HOURS = (1, 6, 48)


def feedback_features(pool: Pool, known: Features) -> Features:
    """Two rounds, of which the second starts from what the first found."""
    start = known["first_stage"] + known["loose"] + 0.15 * (known["link"] + known["in_link"])
    features: Features = {}
    score = start
    for turn in ("", "_again"):
        leaders = best(score, LEADERS)
        cosines = _cosines(pool, leaders)
        weights = leader_weights(score, leaders, cosines)
        found = likeness(np.sqrt(cosines), leaders, weights) | _bursts(pool, leaders, weights)
        score = start + 0.7 * found["like_30"] + 0.4 * (found["burst_6h"] + known["clarity"])
        features |= {name + turn: values for name, values in found.items()}
    return features | _implied(pool, score) | _contrast(pool, score, known) | {"consensus": log_rank(score)}


def _cosines(pool: Pool, some: Ints) -> Floats:
    """Of every post with some. Only the words that those hold matter, which keeps the dense side small."""
    theirs = pool.context[some]
    words = np.unique(theirs.indices)
    return pool.context[:, words] @ theirs[:, words].T.toarray(order="C")


def _implied(pool: Pool, score: Floats) -> Features:
    """A post gets credit for a term that it lacks, as far as the posts most like it hold that term."""
    voters = best(score, _VOTERS)
    votes = np.minimum(_cosines(pool, voters), _NEAR_COPY) ** 2
    votes[voters, np.arange(len(voters))] = 0
    support = votes.sum(axis=1) + 0.1
    implied = votes @ pool.loosely[voters] / support[:, None]
    return {
        "implied": pool.share(np.maximum(pool.loosely, implied)),
        "implied_log": pool.share(np.log(0.05 + (pool.loosely + implied) / 2)),
        "like_many": np.log(support),
    }


def _contrast(pool: Pool, score: Floats, known: Features) -> Features:
    """Words that the good posts use more than the pool does, and words that they avoid."""
    weights = np.exp(2 * (score - score.max()) - known["copies"] / 2)
    weights /= weights.sum()
    post, word = pool.context.nonzero()
    good, anywhere = np.bincount(word, weights[post])[word] - weights[post], (np.bincount(word)[word] - 1) / len(pool)
    odds = np.log((good + 0.01) / (anywhere + 0.01))
    norm = np.sqrt(np.maximum(np.bincount(post, minlength=len(pool)), 1))
    return {
        "like_words": np.bincount(post, np.maximum(odds, 0), len(pool)) / norm,
        "like_other_words": np.bincount(post, np.minimum(odds, 0), len(pool)) / norm,
    }


def leader_weights(score: Floats, leaders: Ints, cosines: Floats) -> Floats:
    """The better, the heavier; but a story that is copied ten times does not count ten times."""
    copies = np.maximum((cosines[leaders] > _NEAR_COPY).sum(axis=1), 1)
    return (np.exp(4 * scaled(score)[leaders]) / np.sqrt(copies)).astype(np.float32)


def likeness(alike: Floats, leaders: Ints, weights: Floats) -> Features:
    """From posts by leaders. A post never vouches for itself."""
    alike[leaders, np.arange(len(leaders))] = 0
    weighted = alike * weights
    nearest = np.sort(weighted, axis=1)[:, -5:]
    return {
        **{f"like_{count}": scaled(weighted[:, :count].sum(axis=1)) for count in (10, 30, 100)},
        "like_nearest": scaled(nearest[:, -1]),
        "like_nearest_5": scaled(nearest.mean(axis=1)),
    }


def _bursts(pool: Pool, leaders: Ints, weights: Floats) -> Features:
    apart = np.abs(pool.hours[:, None] - pool.hours[leaders]).astype(np.float32)
    apart[leaders, np.arange(len(leaders))] = np.inf
    apart[np.isnan(apart)] = np.inf
    # Clipped, since numbers close to zero are very slow to work with.
    closeness = {hours: np.exp(-np.minimum(apart / hours, 30)) for hours in _BURST_HOURS}
    return {f"burst_{hours}h": scaled((close * weights).sum(axis=1).round(6)) for hours, close in closeness.items()}
