"""Pseudo-relevance feedback: a post that says what the best matches say, when they say it, is likely relevant.

Times count only as the gap between two posts. A post's age is never a feature.
"""

from __future__ import annotations

import numpy as np

from ripplecast.arrays import Floats, Ints
from ripplecast.questions.search.pool import Features, Pool, best, scaled

LEADERS = 100
_NEAR_COPY = 0.7
_BURST_HOURS = (1, 6, 48)


def feedback_features(pool: Pool, known: Features) -> Features:
    """Two rounds, of which the second starts from what the first found. `consensus` needs no judgments."""
    start = known["first_stage"] + known["loose"] + 0.15 * (known["link"] + known["in_link"])
    features, score = {}, start
    for turn in ("", "_again"):
        leaders = best(score, LEADERS)
        cosines = pool.context @ pool.context[leaders].T.toarray()
        weights = leader_weights(score, leaders, cosines)
        found = likeness(np.sqrt(cosines), leaders, weights) | _bursts(pool, leaders, weights)
        score = start + 0.7 * found["like_30"] + 0.4 * (found["burst_6h"] + known["clarity"])
        features |= {name + turn: values for name, values in found.items()}
    return features | {"consensus": score - score.max()}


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
