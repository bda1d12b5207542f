"""The 21 features of Duan et al., "An Empirical Study on Learning to Rank of Tweets", COLING 2010."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from ripplecast.arrays import Array, Floats, Ints
from ripplecast.corpus.ties import named_users, repost_graph
from ripplecast.corpus.view import Corpus, derived
from ripplecast.graph.pagerank import pagerank
from ripplecast.ids import UNKNOWN
from ripplecast.questions.search.activity import Groups, reposts
from ripplecast.questions.search.features.quality import numbers, rare_share, signs, similarity
from ripplecast.questions.search.index import open_index
from ripplecast.questions.search.pool import Features, Pool
from ripplecast.questions.search.wording import RETWEET

_CONTENT = ("bm25", "similarity", "length", "url", "url_count", "retweet_count", "hashtag_score", "reply", "oov")
_SCORES = ("follower", "mention", "list", "popularity")
FEATURES = (*_CONTENT, *(f"{form}_{score}" for score in _SCORES for form in ("first", "sum", "important")))
BEST_FIVE = ("sum_mention", "first_list", "important_follower", "length", "url")
_DAMPING = 0.8


@dataclass(frozen=True)
class _Tallies:
    urls: Groups
    hashtags: Groups
    mentions: Groups  # by user
    retweets: Groups  # posts that read "RT" and a text, by that text
    standing: dict[str, Floats]  # of each user, and last of an unknown one


def duan_features(pool: Pool) -> Features:
    tallies, end = _tallies(pool.corpus), pool.visible
    posts, found = pool.posts("urls", "hashtags", "reposts"), signs(pool, "link", "reply")
    link, link_post = _items(posts["urls"])
    url_count = np.zeros(len(pool))
    np.maximum.at(url_count, link_post, tallies.urls.count(link, end))
    tag, tag_post = _items(_lowered(posts["hashtags"]))
    hashtag_score = np.bincount(tag_post, tallies.hashtags.count(tag, end), len(pool))
    stored = reposts(pool.corpus).count(pool.rows, end)
    retweets = np.where(stored > 0, stored, tallies.retweets.count(pool.wording.copies[pool.rows], end))
    counter = numbers(posts["reposts"])
    return {
        "bm25": pool.bm25(),
        "similarity": similarity(pool),
        "length": np.log1p(pool.length),
        "url": found["link"],
        "url_count": np.log1p(url_count),
        "retweet_count": np.log1p(np.where(np.isnan(counter), retweets, counter)),
        "hashtag_score": hashtag_score / max(hashtag_score.max(), 1),
        "reply": found["reply"],
        "oov": rare_share(pool),
        **_authority(pool, tallies),
    }


def _authority(pool: Pool, tallies: _Tallies) -> Features:
    """Each score of the author (first), summed over author and reposters (sum), and of the highest (important)."""
    passed_on, own = reposts(pool.corpus), np.arange(len(pool))
    post = np.append(own, np.repeat(own, passed_on.count(pool.rows, pool.visible)))
    user = pool.corpus.authors[np.append(pool.rows, passed_on.of(pool.rows, pool.visible))]
    once = np.sort(np.unique(post << 32 | user + 1, return_index=True)[1])
    post, user = post[once], user[once]
    mentions = np.where(user == UNKNOWN, np.nan, tallies.mentions.count(user, pool.visible))
    features: Features = {}
    for name, score in {"mention": mentions, **{name: of[user] for name, of in tallies.standing.items()}}.items():
        highest = np.full(len(pool), np.nan)
        np.fmax.at(highest, post, score)
        total = np.where(np.isnan(highest), np.nan, np.bincount(post, np.nan_to_num(score)))
        forms = {"first": score[: len(pool)], "sum": total, "important": highest}
        features |= {f"{form}_{name}": np.log1p(values) for form, values in forms.items()}
    return features


@derived
def _tallies(corpus: Corpus) -> _Tallies:
    posts = corpus.posts("text", "urls", "hashtags", "mentions")
    names, naming = _flat(posts["mentions"])
    retweets = np.flatnonzero(posts["text"].str.contains(RETWEET).fill_null(False).to_numpy())
    profiles = corpus.profiles(corpus.people.values)
    standing = {
        "follower": numbers(profiles["followers"]),
        "list": numbers(profiles["listed"]),
        "popularity": _popularity(corpus),
    }
    return _Tallies(
        Groups.of(*_items(posts["urls"])),
        Groups.of(*_items(_lowered(posts["hashtags"]))),
        Groups.of(named_users(corpus, names), naming),
        Groups.of(open_index(corpus).wording.copies[retweets], retweets),
        {name: np.append(values, np.nan) for name, values in standing.items()},
    )


def _popularity(corpus: Corpus) -> Floats:
    """PageRank on the repost graph, on the paper's scale, where someone whom nobody reposts has 1 - damping."""
    graph = repost_graph(corpus)
    if not graph.edges:
        return np.full(len(corpus.people), np.nan)
    rank = pagerank(graph, _DAMPING)
    jumped = 1 - _DAMPING * rank[graph.degrees > 0].sum()
    return rank * len(rank) * (1 - _DAMPING) / jumped


def _lowered(lists: pl.Series) -> pl.Series:
    return lists.list.eval(pl.element().str.to_lowercase())


def _flat(lists: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct items of each list, end to end, and the list that each is from."""
    flat = lists.to_frame("item").with_row_index().explode("item").drop_nulls().unique()
    return flat["item"], flat["index"].to_numpy().astype(np.int64)


def _items(lists: pl.Series) -> tuple[Array, Ints]:
    items, rows = _flat(lists)
    return items.hash().to_numpy(), rows
