"""From scores to what is shown: a batch's rankings, or one query's hits with copies folded and matches marked."""

from __future__ import annotations

import re

import numpy as np
import polars as pl

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.progress import track
from ripplecast.questions.search.activity import copies, reposts
from ripplecast.questions.search.features.quality import signs
from ripplecast.questions.search.lexicon import FIRST_HAN
from ripplecast.questions.search.model import SearchModel
from ripplecast.questions.search.pool import Pool, best
from ripplecast.questions.search.query import DEPTH, Query, read_queries
from ripplecast.questions.search.reasons import reasons
from ripplecast.text.words import stems

SPAN = pl.Struct({"start": pl.Int64(), "end": pl.Int64()})
_NEAR_COPY = 0.85
_OLDEST = 50  # half-lives; an undated post counts as this old
_OTHER_WORD = re.compile(f"[^\\W\\d_{FIRST_HAN}-\u9fff]+|\\d+")


def rank_batch(model: SearchModel, corpus: Corpus, asked: pl.DataFrame, top: int) -> pl.DataFrame:
    rows, scores, notes = [], [], []
    queries = read_queries(corpus, asked, max(top, DEPTH))
    for _, query in zip(track(range(asked.height), "Searching"), queries, strict=True):
        pool = model.pool(corpus, query)
        score = _scores(model, pool)
        order = best(score, top)
        rows.append(pool.rows[order])
        scores.append(score[order])
        notes.append(" ".join(pool.query.notes) or None)
    found = asked.select("id", note=pl.Series(notes, dtype=pl.String))
    found = found[np.repeat(np.arange(asked.height), np.array([len(each) for each in rows], int))]
    return found.select(
        "id",
        pl.int_range(1, pl.len() + 1).over("id").alias("rank"),
        corpus.take(np.concatenate([np.empty(0, int), *rows]), "post_id").to_series(),
        pl.Series("score", np.concatenate([np.empty(0), *scores])),
        "note",
    )


def hits(
    model: SearchModel, corpus: Corpus, query: Query, top: int, *, fold: bool, why: bool, half_life: float | None
) -> pl.DataFrame:
    pool = model.pool(corpus, query)
    scores = _scores(model, pool)
    fading = _fading(pool, scores, half_life) if half_life and len(pool) else np.zeros(len(pool))
    scores = scores + fading
    if fold:
        leaders, places, folded = _fold(pool, best(scores), top)
    else:
        leaders = places = best(scores, top)
        folded = np.zeros(len(places), np.int64)
    posts = corpus.take(pool.rows[places], "post_id", "created_at", "author_id", "text")
    spans = _spans(posts["text"], pool.query)
    words = [list(dict.fromkeys(text[a:b] for a, b in found)) for text, found in zip(posts["text"], spans, strict=True)]
    table = posts.select(
        pl.int_range(1, pl.len() + 1).alias("rank"),
        "post_id",
        pl.Series("score", scores[leaders], pl.Float64),
        "created_at",
        "author_id",
        corpus.profiles(posts["author_id"])["name"].alias("author"),
        "text",
        pl.Series("matched", words, pl.List(pl.String)),
        pl.Series("spans", [[{"start": a, "end": b} for a, b in found] for found in spans], pl.List(SPAN)),
        pl.Series("folded", folded, pl.Int64),
    )
    if why:
        moves = model.explain(pool, leaders) if len(leaders) else {}
        table = table.with_columns(reasons({**moves, "recency_asked": fading[leaders]}, len(leaders)))
    return table.with_columns(note=pl.lit(" ".join(pool.query.notes) or None, pl.String))


def _scores(model: SearchModel, pool: Pool) -> Floats:
    return model.predict(pool).astype(np.float64) if len(pool) else np.empty(0)


def _fading(pool: Pool, scores: Floats, half_life: float) -> Floats:
    """Each half-life of age costs a post one standard deviation of the pool's scores."""
    age = np.fmin((pool.hours[-1] - pool.hours) * 3_600 / half_life, _OLDEST)
    return (age.mean() - age) * (scores.std() or 1)


def _fold(pool: Pool, order: Ints, top: int) -> tuple[Ints, Ints, Ints]:
    """For each result: its best post, the first-hand copy of it to show, and how many other posts it stands for.

    A post's reposts and near-copies join it. The count covers the whole store up to the query's time.
    """
    passed_on, copied = reposts(pool.corpus), pool.wording.copies[pool.rows]
    family, secondhand = passed_on.family[pool.rows], np.add(*signs(pool, "repost", "repost_comment").values())
    found: list[tuple[int, int, int]] = []
    left = order
    while len(left) and len(found) < top:
        leader = left[0]
        alike = (pool.text_vectors @ pool.text_vectors[[leader]].toarray()[0] >= _NEAR_COPY) | (
            copied == copied[leader]
        )
        families = np.append(family[alike & passed_on.heads[pool.rows]], family[leader])
        joins = (alike | np.isin(family, families))[left]
        members, left = left[joins], left[~joins]
        twins = members[alike[members]]
        same = copies(pool.corpus).members(np.unique(copied[twins]), pool.visible)
        everyone = np.unique(np.concatenate([pool.rows[members], same, passed_on.of(same, pool.visible)]))
        found.append((leader, twins[np.argmin(secondhand[twins])], len(everyone) - 1))
    leaders, shown, counts = np.array(found, np.int64).reshape(-1, 3).T
    return leaders, shown, counts


def _spans(texts: pl.Series, query: Query) -> list[list[tuple[int, int]]]:
    """Where the query's terms stand in each text, in characters. Spans that touch are joined."""
    wanted = {term.stem for term in query.terms}
    literal = [stem for stem in wanted if stem >= FIRST_HAN] + [tag[4:] for tag in query.tags if tag.startswith("has:")]
    words = [list(_OTHER_WORD.finditer(text)) for text in texts.fill_null("")]
    typed = pl.Series(list({word[0] for found in words for word in found}), dtype=pl.String)
    plain = typed.str.normalize("NFKC").str.to_lowercase()
    matching = set(typed.filter(stems(plain).is_in(list(wanted))))
    marked = []
    for text, found in zip(texts.fill_null(""), words, strict=True):
        places = [word.span() for word in found if word[0] in matching]
        places += [match.span() for word in literal for match in re.finditer(re.escape(word), text)]
        joined: list[tuple[int, int]] = []
        for start, end in sorted(places):
            if joined and start <= joined[-1][1]:
                start, end = joined[-1][0], max(end, joined.pop()[1])
            joined.append((start, end))
        marked.append(joined)
    return marked
