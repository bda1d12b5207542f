"""Whether a post informs, whatever the query, and who stands behind it."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.arrays import Floats
from ripplecast.questions.search.activity import reposts
from ripplecast.questions.search.pool import Features, Pool
from ripplecast.questions.search.wording import RETWEET

_RARE_POSTS = 5
_FLUENT = 0.62  # beyond this, a post only has more common words
_PERSONAL = r"(?i-u:\b(?:i|im|my|me|u|ur|lol|lmao|omg|haha\w*|wtf|shit|fuck\w*)\b)|我|哈哈|呵呵|嘻嘻|卧槽"
_TEXT = pl.col("text").fill_null("")
_SIGNS = {
    "link": pl.col("urls").list.len() > 0,
    "repost": _TEXT.str.contains(RETWEET),
    "repost_comment": pl.col("kind").eq_missing("repost"),
    "quotes_repost": _TEXT.str.contains(r"(?i-u:\brt\b)|//@"),
    "reply": _TEXT.str.contains(r"^\s*(?:回复)?@") | pl.col("kind").eq_missing("reply"),
    "characters": _TEXT.str.len_bytes().log1p(),  # a Chinese character says about as much as three letters
    "hashtags": pl.col("hashtags").list.len().log1p(),
    "mentions": pl.col("mentions").list.len().log1p(),
    "personal": _TEXT.str.count_matches(_PERSONAL).log1p(),
    "digits": _TEXT.str.contains("[0-9]"),
    "headline": _TEXT.str.contains(r"[:|【：]| - "),
    "question": _TEXT.str.contains("[?？!！]"),
}


def signs(pool: Pool, *names: str) -> Features:
    found = pool.described(_all_signs)
    return {name: found[name] for name in names or found}


def _all_signs(pool: Pool) -> Features:
    posts = pool.posts("text", "kind", "urls", "hashtags", "mentions")
    found = posts.select(sign.cast(pl.Float32).fill_null(0).alias(name) for name, sign in _SIGNS.items())
    return {column.name: column.to_numpy() for column in found}


def quality_features(pool: Pool) -> Features:
    wording = pool.wording
    in_text = wording.in_text[pool.numbers]
    _, copy, copies = np.unique(wording.copies[pool.rows], return_inverse=True, return_counts=True)
    site = np.append(wording.in_link[pool.numbers][pool.word], 0)[pool.indptr[1::2]] * (pool.link_length > 0)
    in_prose = (wording.in_prose[pool.numbers] + 2) / (in_text + 3)
    distinct = np.diff(pool.text_vectors.indptr)
    return {
        **signs(pool),
        "length": np.log1p(pool.length),
        "variety": distinct / np.maximum(pool.length, 1),
        "rare_words": rare_share(pool),
        "stop_words": pool.mean_of(wording.stop[pool.numbers]),
        "fluency": np.minimum(pool.mean_of(in_prose), _FLUENT),
        "fluency_log": pool.mean_of(np.log(in_prose)),
        "similarity": similarity(pool),
        "copies": np.log(copies[copy]),
        "link_words": np.log1p(pool.link_length),
        "site": np.log1p(site) / np.log1p(wording.worded),
    }


def authority_features(pool: Pool) -> Features:
    posts = pool.posts("author_id", "reposts", "likes")
    profiles = pool.corpus.profiles(posts["author_id"])
    stored = reposts(pool.corpus).count(pool.rows, pool.visible)
    return {
        "followers": np.log1p(numbers(profiles["followers"])),
        "listed": np.log1p(numbers(profiles["listed"])),
        "verified": numbers(profiles["verified"]),
        "reposted": np.log1p(np.fmax(numbers(posts["reposts"]), stored)),
        "liked": np.log1p(numbers(posts["likes"])),
    }


def numbers(counts: pl.Series) -> Floats:
    return np.maximum(counts.cast(pl.Float64).to_numpy(), 0)


def rare_share(pool: Pool) -> Floats:
    """The share of words that are out of vocabulary, which here means in very few posts."""
    return pool.mean_of(pool.wording.in_text[pool.numbers] < _RARE_POSTS)


def similarity(pool: Pool) -> Floats:
    """The mean cosine with every other post of the pool."""
    vectors = pool.text_vectors
    return (vectors @ vectors.sum(axis=0) - (pool.length > 0)) / max(len(pool) - 1, 1)
