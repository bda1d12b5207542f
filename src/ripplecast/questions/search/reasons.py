"""Why a post ranks where it does: its features' pushes, gathered under a few keys that do not change."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.questions.search.pool import Features

REASON = pl.Struct({"key": pl.String(), "effect": pl.Float64(), "text": pl.String()})
WORDS = {  # a key -> its words where it lifts a post, and where it lowers one
    "match": ("matches the query well", "matches the query less well"),
    "meaning": ("is close to the query in meaning", "is far from the query in meaning"),
    "agreement": ("says what the best matches say", "has little in common with the best matches"),
    "burst": ("was posted while the subject was active", "was posted while the subject was quiet"),
    "link": ("its link, or lack of one, counts for it", "its link, or lack of one, counts against it"),
    "quality": ("reads as informative", "reads as chatter or spam"),
    "originality": ("stands by itself", "is a repost, a reply or a copy"),
    "author": ("comes from well-known accounts", "comes from little-known accounts"),
    "response": ("drew reposts or likes", "drew few reposts or likes"),
    "recency": ("is recent", "is old"),
}
_OPENINGS = {  # a key -> how the names of its features start; the rest are `match`
    "meaning": ("meaning",),
    "agreement": ("like_", "similarity", "consensus"),
    "burst": ("burst",),
    "link": ("link", "url", "site"),
    "quality": (
        *("length", "variety", "rare_words", "oov", "stop_words", "fluency", "characters"),
        *("hashtag", "mentions", "personal", "digits", "headline", "question"),
    ),
    "response": ("reposted", "liked", "retweet_count"),
    "originality": ("repost", "quotes_repost", "reply", "copies"),
    "recency": ("recency",),
}
_OF_AUTHORS = ("follower", "followers", "mention", "list", "listed", "popularity", "verified")
_MOST = 4
_SLIGHT = 0.05  # of the largest push


def reasons(moves: Features, posts: int) -> pl.Series:
    """For each post, its largest pushes, the largest first."""
    effects = {key: np.zeros(posts) for key in WORDS}
    for name, moved in moves.items():
        effects[key_of(name)] += moved
    told = []
    for pushes in pl.DataFrame(effects).iter_rows(named=True):
        keys = sorted(pushes, key=lambda key: -abs(pushes[key]))[:_MOST]
        felt = [key for key in keys if abs(pushes[key]) > max(_SLIGHT * abs(pushes[keys[0]]), 1e-6)]
        told.append([{"key": key, "effect": pushes[key], "text": WORDS[key][pushes[key] < 0]} for key in felt])
    return pl.Series("reasons", told, pl.List(REASON))


def key_of(feature: str) -> str:
    if feature.rpartition("_")[2] in _OF_AUTHORS:
        return "author"
    return next((key for key, openings in _OPENINGS.items() if feature.startswith(openings)), "match")
