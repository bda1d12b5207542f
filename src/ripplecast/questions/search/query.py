"""What a user typed, as terms to weigh and conditions to meet. Any text is a valid query."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from ripplecast.arrays import Floats, Ints, offsets
from ripplecast.corpus.view import Corpus, derived
from ripplecast.ids import UNKNOWN, Ids
from ripplecast.questions.search.index import EMOJI, HAS_LINK, mark
from ripplecast.questions.search.lexicon import FIRST_HAN, Lexicon, Term, lexicon
from ripplecast.questions.search.wording import cut
from ripplecast.text import entities
from ripplecast.text.words import STOP_WORDS

DEPTH = 1_000  # the posts that a ranker is handed, unless more are asked for
LONGEST = 2_000  # characters that are read
_MOST_TERMS = 40
_LONGEST_TYPED = 20  # words; a longer text was pasted, so its quotes and hashtags are not conditions
_PART_WEIGHT = 0.3
_HAN_RUN = re.compile(f"[{FIRST_HAN}-\u9fff]+")
_PHRASE = r'["“「][^"“”「」]+["”」]'


@dataclass(frozen=True)
class Phrase:
    words: tuple[str, ...]
    terms: tuple[Term | None, ...]

    @property
    def pattern(self) -> str:
        """Its words in order, with only signs between them, in normalised text."""
        edges = ["" if word[0] >= FIRST_HAN else "a-z" if word.isalpha() else "0-9" for word in self.words]
        before, after = (f"(?:{end}|[^{edge}])" if edge else "" for end, edge in (("^", edges[0]), ("$", edges[-1])))
        return "(?i)" + before + r"[^\p{L}\p{N}]*".join(self.words) + after


@dataclass(frozen=True)
class Query:
    text: str
    terms: tuple[Term, ...]
    tags: tuple[str, ...] = ()  # marks that the text asks for: hashtags, mentions, emoji
    phrases: tuple[Phrase, ...] = ()
    since: int | None = None  # Unix microseconds, inclusive
    until: int | None = None
    required: tuple[str, ...] = ()  # marks that the filters ask for
    excluded: tuple[str, ...] = ()
    candidates: tuple[Ints, Floats] | None = None  # rows to reorder, and the scores that came with them
    depth: int = DEPTH
    varied: bool = False  # keep copies of one post from crowding out the rest
    recent: bool = False  # also retrieve the newest full matches
    notes: tuple[str, ...] = ()


def read_queries(corpus: Corpus, asked: pl.DataFrame, depth: int = DEPTH) -> Iterator[Query]:
    """A query for each row of `text` and `at`, and perhaps `candidates` with their `scores`."""
    text = pl.col("text").fill_null("").str.slice(0, LONGEST).str.normalize("NFKC")
    asked = asked.with_columns(text=text, until=pl.col("at").dt.epoch("us"))
    plain = asked.select(entities.without_urls(pl.col("text")).alias("plain"), "text")
    typed = plain.select(pl.when(pl.col("plain").str.strip_chars() == "").then("text").otherwise("plain")).to_series()
    tokens = cut(typed)
    table = asked.select("text", "until").with_columns(words=tokens.lists(), stems=tokens.stemmed().lists())
    known = lexicon(corpus)
    for row, candidates in zip(table.iter_rows(named=True), _candidates(corpus, asked), strict=True):
        terms, notes = _terms(known, row)
        query = Query(row["text"], terms, until=row["until"], candidates=candidates, depth=depth, notes=notes)
        has_signs = not row["words"] or re.search('[#@"“「]', row["text"])
        conditional = has_signs and candidates is None and len(row["words"]) <= _LONGEST_TYPED
        yield _with_conditions(query, known, wordless=not row["words"]) if conditional else query


def _terms(known: Lexicon, row: dict[str, Any]) -> tuple[tuple[Term, ...], tuple[str, ...]]:
    pairs = list(zip(row["words"], row["stems"], strict=True))
    capitalised = {word.lower() for word in re.findall(r"\b[A-Z][A-Za-z]*", row["text"])}
    terms: dict[str, Term] = {}
    notes = []
    for word, stem in [pair for pair in pairs if pair[0] not in STOP_WORDS] or pairs:
        term = known.term(stem, inside=_counts_inside(word, row["text"]))
        parts = _parts(known, word)
        if not (term or parts) and len(pairs) <= _LONGEST_TYPED:
            guess = known.corrected(stem)
            term = known.term(guess, inside=False) if guess else None
            notes.append(f"No post has `{word}`" + (f", so `{guess}` was searched for." if guess else "."))
        if term:
            terms[term.stem] = replace(term, capitalised=word in capitalised)
        for part in parts:
            terms.setdefault(part.stem, part)
    kept = sorted(terms, key=lambda stem: -terms[stem].idf * terms[stem].weight)[:_MOST_TERMS]
    return tuple(term for stem, term in terms.items() if stem in kept), tuple(notes)


def _counts_inside(word: str, text: str) -> bool:
    """One character counts inside other words only if it was typed alone, and is no piece of an unknown name."""
    return word >= FIRST_HAN and (len(word) > 1 or word in _HAN_RUN.findall(text))


def _parts(known: Lexicon, word: str) -> list[Term]:
    """The words inside a Chinese compound, so that 注意安全 also finds 注意交通安全."""
    if word < FIRST_HAN or len(word) < 3:
        return []
    import rjieba

    found = (known.term(part, inside=True) for part in rjieba.cut_for_search(word, False) if part != word)
    return [replace(term, weight=_PART_WEIGHT) for term in found if term]


def _with_conditions(query: Query, known: Lexicon, *, wordless: bool) -> Query:
    text = pl.lit(query.text)
    paired = "weibo" if re.search(r"#[^#\s][^#]*(?<=\S)#(?![A-Za-z])", query.text) else "twitter"
    kinds = {"#": entities.hashtags(text, paired), "@": entities.mentions(text)}
    if wordless:
        kinds["has"] = text.str.extract_all(EMOJI)
    tags = pl.concat_list(values.list.eval(mark(kind, pl.element())) for kind, values in kinds.items())
    quoted = cut(pl.Series(re.findall(_PHRASE, query.text), dtype=pl.String))
    phrases = tuple(
        Phrase(tuple(words), tuple(known.term(stem, inside=stem >= FIRST_HAN) for stem in stems))
        for words, stems in zip(quoted.lists().to_list(), quoted.stemmed().lists().to_list(), strict=True)
        if words
    )
    return replace(query, tags=tuple(pl.select(tags).item()), phrases=phrases)


def _candidates(corpus: Corpus, asked: pl.DataFrame) -> Iterator[tuple[Ints, Floats] | None]:
    if "candidates" not in asked:
        yield from [None] * asked.height
        return
    flat = asked.select("candidates", "scores").explode("candidates", "scores", empty_as_null=False, keep_nulls=False)
    rows, scores = post_rows(corpus, flat["candidates"]), flat["scores"].to_numpy()
    bounds = offsets(asked["candidates"].list.len().fill_null(0).to_numpy())
    for start, end in pairwise(bounds):
        stored = start + np.flatnonzero(rows[start:end] != UNKNOWN)
        yield rows[stored], scores[stored]


def post_rows(corpus: Corpus, post_ids: pl.Series) -> Ints:
    return _post_ids(corpus).index(post_ids)


@derived
def _post_ids(corpus: Corpus) -> Ids:
    """One for all the views that differ only in their queries and judgments."""
    return corpus.post_ids


def filtered(
    query: Query,
    corpus: Corpus,
    *,
    since: datetime | None = None,
    author: str | None = None,
    lang: str | None = None,
    links: bool | None = None,
) -> Query:
    values = {"by": author and corpus.find_user(author), "lang": lang and re.split("[-_]", lang.strip())[0]}
    required = [pl.select(mark(kind, pl.lit(value))).item() for kind, value in values.items() if value]
    return replace(
        query,
        since=pl.Series([since]).dt.epoch("us").item() if since else None,
        required=(*required, *[HAS_LINK] * (links is True)),
        excluded=(HAS_LINK,) * (links is False),
    )
