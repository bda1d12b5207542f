"""The first stage: from a query to the pool of posts that is worth ranking. Filters apply before any cut."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import tantivy
from tantivy import Occur

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus import Corpus
from ripplecast.questions.search.index import SCHEMA, UNDATED, marked, open_index
from ripplecast.questions.search.lexicon import Term
from ripplecast.questions.search.pool import Pool, best, microseconds, scaled, visible
from ripplecast.questions.search.query import Query

Clause = tuple[Occur, tantivy.Query]
Q = tantivy.Query
_FEEDBACK_POSTS, _FEEDBACK_WORDS = 30, 20
_NEWEST = 300
_COPIES_KEPT = 10
_ENOUGH_VARIETY = 0.2  # of the depth
_DEEPEST_FOR_VARIETY = 100_000
_DEEPER = 8


def gather(corpus: Corpus, query: Query, retrieve: Callable[[Corpus, Query], Ints]) -> Pool:
    """The candidates that came with the query, or else what `retrieve` finds. Rows are in order of time."""
    if query.candidates is not None:
        rows, scores = query.candidates
        order = np.argsort(rows)
        order = order[rows[order] < visible(corpus, query)]
        return Pool(corpus, query, rows[order], scores[order])
    rows = retrieve(corpus, query)
    if not len(rows) and (query.tags or query.phrases) and query.terms:
        note = "No post has the query's exact phrases, hashtags or mentions, so its words were searched for."
        return gather(corpus, replace(query, tags=(), phrases=(), notes=(*query.notes, note)), retrieve)
    if query.recent and len(rows) >= query.depth:
        everything = [(Occur.Must, _any(_variants(term, "text"))) for term in query.terms if term.weight == 1]
        rows = np.append(rows, _found(corpus, replace(query, depth=_NEWEST), everything, newest=True))
    return Pool(corpus, query, np.unique(rows))


def by_bm25(corpus: Corpus, query: Query) -> Ints:
    """The best rows by BM25 on the text, best first."""
    return _found(corpus, query, _wanted(query, [each for term in query.terms for each in _weighted(corpus, term)]))


def by_feedback(corpus: Corpus, query: Query) -> Ints:
    """By the idf matched in text and links, plus the words that the best matches share.

    In short posts, repeats and brevity mean little, so BM25 would keep the wrong thousand.
    """
    total = sum(term.idf * term.weight for term in query.terms)
    shares = [
        Q.const_score_query(_any(_variants(term, "text", "link")), term.idf * term.weight / total)
        for term in query.terms
    ]
    wanted = _wanted(query, shares)
    rows, complete = _search(corpus, query, wanted)
    if complete:
        return rows
    pool = Pool(corpus, query, np.sort(rows))
    words, weights = feedback_words(pool)
    spelled = pool.wording.tokens.vocabulary.gather(pool.numbers[words])
    wanted += [
        (Occur.Should, Q.const_score_query(Q.term_query(SCHEMA, "text", word, "basic"), weight))
        for word, weight in zip(spelled, weights.tolist(), strict=True)
    ]
    return _found(corpus, query, wanted)


def matched_idf(pool: Pool) -> Floats:
    matched = pool.share(np.add(*pool.matches) > 0)
    return matched / max(matched.max(), 1e-9)


def feedback_words(pool: Pool) -> tuple[Ints, Floats]:
    """The heaviest words in the centroid of the best posts, and their shares."""
    score = matched_idf(pool)
    top = best(score + 0.1 * scaled(pool.bm25(0.3, 0.1) if pool.given is None else pool.given), _FEEDBACK_POSTS)
    centroid = np.exp(6 * score[top]) @ pool.context[top]
    words = best(centroid, _FEEDBACK_WORDS)
    words = words[centroid[words] > 0]
    return words, centroid[words] / centroid[words].sum()


def _variants(term: Term, *fields: str) -> list[tantivy.Query]:
    return [Q.term_query(SCHEMA, field, word, "freq") for field in fields for word in term.variants]


def _weighted(corpus: Corpus, term: Term) -> list[tantivy.Query]:
    """tantivy would give a rare variant its own idf, in place of the term's."""
    if len(term.variants) == term.weight == 1:
        return _variants(term, "text")
    wording = open_index(corpus).wording
    boosts = term.weight * term.idf / wording.idf(wording.in_text[term.numbers])
    return [Q.boost_query(*pair) for pair in zip(_variants(term, "text"), boosts.tolist(), strict=True)]


def _any(queries: Iterable[tantivy.Query]) -> tantivy.Query:
    return Q.boolean_query([(Occur.Should, query) for query in queries])


def _unscored(query: tantivy.Query) -> Clause:
    return Occur.Must, Q.const_score_query(query, 0)


def _wanted(query: Query, terms: list[tantivy.Query]) -> list[Clause]:
    """A post must meet the query's conditions or, where it has none, hold a term."""
    return [(Occur.Should if query.tags or query.phrases else Occur.Must, _any(terms))]


def _conditions(corpus: Corpus, query: Query) -> list[Clause]:
    clauses = [_unscored(marked(name)) for name in (*query.tags, *query.required)]
    clauses += [(Occur.MustNot, marked(name)) for name in query.excluded]
    for phrase in query.phrases:
        clauses += [_unscored(_any(_variants(term, "text") if term else [])) for term in phrase.terms]
    if query.since is not None or visible(corpus, query) < len(microseconds(corpus)):
        since = UNDATED if query.since is None else query.since
        clauses.append(_unscored(Q.range_query(SCHEMA, "time", tantivy.FieldType.Integer, since, query.until)))
    return clauses


def _found(corpus: Corpus, query: Query, wanted: list[Clause], *, newest: bool = False) -> Ints:
    return _search(corpus, query, wanted, newest=newest)[0]


def _search(corpus: Corpus, query: Query, wanted: list[Clause], *, newest: bool = False) -> tuple[Ints, bool]:
    """The best rows, and whether they are all that match. It looks deeper while phrases or copies leave too few."""
    index, limit = open_index(corpus), query.depth
    clauses = wanted + _conditions(corpus, query)
    whole = clauses[0][1] if len(clauses) == 1 else Q.boolean_query(clauses)
    while True:
        rows = index.search(whole, limit, newest=newest)
        exhausted = len(rows) < limit
        for phrase in query.phrases:
            texts = corpus.posts("text").to_series().gather(rows)
            rows = rows[texts.str.normalize("NFKC").str.contains(phrase.pattern).fill_null(False).to_numpy()]
        enough = len(rows) >= query.depth
        if query.varied:
            rows = _thinned(rows, index.wording.copies[rows])
            enough &= len(rows) >= _ENOUGH_VARIETY * query.depth or limit >= _DEEPEST_FOR_VARIETY
        if enough or exhausted:
            return rows[: query.depth], exhausted and len(rows) <= query.depth
        limit *= _DEEPER


def _thinned(rows: Ints, copies: Ints) -> Ints:
    """Only the first few copies of each text."""
    order = np.argsort(copies, kind="stable")
    earlier = np.arange(len(order)) - np.searchsorted(copies[order], copies[order])
    return rows[np.sort(order[earlier < _COPIES_KEPT])]
