"""The search index: tantivy's inverted index with the posts' words beside it, brought up to date when first used.

An update writes the new `Wording` to a folder of its own, then makes one tantivy commit that holds both the changed
posts and that folder's name. So a kill at any moment leaves the old state or the new. Posts are matched by a
fingerprint of their content, so only the new, changed and removed ones cost any work.
"""

from __future__ import annotations

import shutil
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import tantivy
from filelock import FileLock
from tantivy import Query

from ripplecast.arrays import Ints
from ripplecast.corpus.view import Corpus, derived
from ripplecast.errors import InputError
from ripplecast.progress import step
from ripplecast.questions.search.wording import Wording, cut_posts, parts_of
from ripplecast.text.words import HAN, Tokens

FOLDER = "search-1"  # a change to the fields, or to how words are cut, needs a new number
UNDATED = -(2**62)
EMOJI = r"\p{Extended_Pictographic}"
HAS_LINK = "has:link"
_COLUMNS = ("post_id", "created_at", "text", "urls", "hashtags", "mentions", "author_id", "lang")
_POSTS_AT_ONCE = 200_000
_WRITER_BYTES = 400_000_000
_LONGEST_MARK = 200
_STATE = "!state"  # marks the one document that is no post
_DELETIONS_WORTH_A_REBUILD = 0.3


def _schema() -> tantivy.Schema:
    fields = tantivy.SchemaBuilder()
    fields.add_text_field("text", tokenizer_name="whitespace", index_option="freq")
    fields.add_text_field("link", tokenizer_name="whitespace", index_option="freq")
    fields.add_text_field("marks", tokenizer_name="raw", index_option="basic")
    fields.add_unsigned_field("key", indexed=True, fast=True)
    fields.add_integer_field("time", fast=True)
    fields.add_text_field("state", stored=True, tokenizer_name="raw", index_option="basic")
    return fields.build()


SCHEMA = _schema()


@dataclass(frozen=True)
class Index:
    """One state of the index. Later updates, by any process, do not change it."""

    searcher: tantivy.Searcher
    wording: Wording

    def search(self, query: Query, limit: int, *, newest: bool = False) -> Ints:
        """The rows of the best matches, or of the newest."""
        hits = self.searcher.search(query, limit, count=False, order_by_field="time" if newest else None).hits
        keys = self.searcher.fast_field_values("key", [address for _, address in hits])
        return self.wording.rows_of(np.array(keys, np.uint64))


def mark(kind: str, value: pl.Expr) -> pl.Expr:
    """What a post is filtered by: `#` a hashtag, `@` a mention, `by` its author, `lang`, or `has` a link or emoji."""
    value = value if kind == "by" else value.str.normalize("NFKC").str.to_lowercase()
    return pl.lit(f"{kind}:") + value.str.slice(0, _LONGEST_MARK)


def marked(name: str) -> Query:
    return Query.term_query(SCHEMA, "marks", name, "basic")


@derived
def open_index(corpus: Corpus) -> Index:
    if corpus.version is None:
        index = tantivy.Index(SCHEMA)
        return _updated(index, None, corpus, None)
    folder = corpus.cache / FOLDER
    try:
        corpus.cache.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            return _open_stored(corpus, folder)
    except (OSError, ValueError) as error:  # tantivy reports a full disk as a ValueError
        raise InputError(
            f"Could not write the search index in {folder}: {error}. Check the free space and your permissions."
        ) from error


def _open_stored(corpus: Corpus, folder: Path) -> Index:
    try:
        index = tantivy.Index(SCHEMA, str(folder / "inverted"))
        index.config_reader("manual")
        searcher = index.searcher()
        ((_, address),) = searcher.search(marked(_STATE), 1).hits
        version, name = searcher.doc(address)["state"]
        old: Wording | None = Wording.read(folder / name)
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException:  # absent, never finished, or damaged; tantivy then panics, which is no `Exception`
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "inverted").mkdir(parents=True, exist_ok=True)
        index, version, old = tantivy.Index(SCHEMA, str(folder / "inverted"), reuse=False), None, None
    if old and version == corpus.version:
        return Index(searcher, old)
    state = folder / f"words-{uuid.uuid4().hex}"
    updated = _updated(index, old, corpus, state)
    for stale in set(folder.glob("words-*")) - {state}:
        shutil.rmtree(stale, ignore_errors=True)  # on Windows a reader holds it; a later update tries again
    return updated


def _updated(index: tantivy.Index, old: Wording | None, corpus: Corpus, state: Path | None) -> Index:
    posts = corpus.posts(*_COLUMNS)
    keys = posts.with_columns(pl.col("urls", "hashtags", "mentions").list.join("\n")).hash_rows().to_numpy()
    index.config_reader("manual")
    writer = index.writer(_WRITER_BYTES, num_threads=1)  # one thread keeps posts in order, and so ties
    try:
        source = _drop_outdated(writer, old, keys)
        new = np.flatnonzero(source < 0)
        parts = [old.tokens] if old else []
        source[new] = sum(len(part) // 2 for part in parts) + np.arange(len(new))
        with step("Indexing posts", len(new)) as advance:
            for start in range(0, max(len(new), 1), _POSTS_AT_ONCE):
                rows = new[start : start + _POSTS_AT_ONCE]
                parts.append(_add(writer, posts[rows].with_columns(key=keys[rows])))
                advance(len(rows))
            wording = Wording.of(Tokens.concat(parts).take(parts_of(source)), keys)
            if state:
                wording.write(state)
                writer.add_document(tantivy.Document(marks=_STATE, state=[corpus.version, state.name]))
            writer.commit()
    finally:
        with suppress(ValueError):  # a failed merge loses nothing, and must not hide the error before it
            writer.wait_merging_threads()
    index.reload()
    return Index(index.searcher(), wording)


def _drop_outdated(writer: tantivy.IndexWriter, old: Wording | None, keys: Ints) -> Ints:
    """Returns each post's row in `old`, or -1 where it must be indexed."""
    if old is None:
        return np.full(len(keys), -1)
    source = old.rows_of(keys)
    gone = np.delete(old.keys, source[source >= 0])
    if len(gone) > _DELETIONS_WORTH_A_REBUILD * len(old.keys):
        writer.delete_all_documents()
        return np.full(len(keys), -1)
    writer.delete_documents_by_query(marked(_STATE))
    if len(gone):
        writer.delete_documents_by_query(Query.term_set_query(SCHEMA, "key", gone.tolist()))
    return source


def _add(writer: tantivy.IndexWriter, posts: pl.DataFrame) -> Tokens:
    tokens = cut_posts(posts)
    spaced = tokens.lists().list.join(" ")
    documents = posts.with_columns(words=spaced.gather_every(2), link=spaced.gather_every(2, 1))
    documents = documents.filter(pl.col("text").is_not_null() | (pl.col("link") != ""))
    time = pl.col("created_at").dt.epoch("us").fill_null(UNDATED)
    fields = pl.struct("link", "key", text="words", time=time, marks=_marks())
    for document in documents.select(fields.struct.json_encode()).to_series():
        writer.add_json(document)
    return tokens


def _marks() -> pl.Expr:
    text = pl.col("text")
    chinese = text.str.contains(HAN) & ~text.str.contains(r"[\p{Hiragana}\p{Katakana}]")
    by_script = pl.when(chinese).then(pl.lit("zh")).when(text.str.contains("[A-Za-z]")).then(pl.lit("en"))
    lists = {"#": pl.col("hashtags"), "@": pl.col("mentions"), "has": text.str.extract_all(EMOJI)}
    return pl.concat_list(
        *(values.list.eval(mark(kind, pl.element())).fill_null([]) for kind, values in lists.items()),
        mark("by", pl.col("author_id")),
        mark("lang", pl.coalesce(pl.col("lang").str.extract("^([A-Za-z]+)"), by_script)),
        pl.when(pl.col("urls").list.len() > 0).then(pl.lit(HAS_LINK)),
    ).list.drop_nulls()
