"""Search beside bm25s, on simulated posts or on a table of real ones: python -m benchmarks.search [POSTS | FILE]"""

import sys
import tempfile
from pathlib import Path

import bm25s
import numpy as np
import polars as pl
import Stemmer

import ripplecast
from benchmarks.measure import COMMAND, run, simulated_tables, timed
from ripplecast.questions.search.index import open_index
from ripplecast.questions.search.query import read_queries
from ripplecast.questions.search.retrieval import by_bm25
from ripplecast.tables.files import read_table
from ripplecast.text.words import words

QUERIES, FULL_QUERIES, LATE_POSTS, TOP = 1_000, 100, 1_000, 10


def made_up_queries(posts: pl.DataFrame) -> pl.DataFrame:
    """Two or three words of a post, asked at that post's time."""
    rng = np.random.default_rng(0)
    chosen = posts.filter(pl.col("text").str.len_bytes() > 50).sample(QUERIES, seed=0, with_replacement=True)
    found = words(chosen["text"], drop_stop_words=True, guess=False).to_list()
    texts = [" ".join(rng.permutation(each)[: rng.integers(2, 4)]) for each in found]
    return chosen.select(text=pl.Series(texts), at="created_at")


def peer_words(texts: pl.Series) -> bm25s.tokenization.Tokenized:
    """bm25s's own tokeniser, after jieba has put spaces into Chinese."""
    import rjieba

    spaced = [text if text.isascii() else " ".join(rjieba.cut(text, False)) for text in texts]
    return bm25s.tokenize(spaced, token_pattern=r"\w+", stemmer=Stemmer.Stemmer("english"), show_progress=False)


def time_peer(posts: pl.DataFrame, asked: pl.DataFrame) -> tuple[float, float]:
    """CPU seconds to index, and for a filtered query on the faster of its two backends."""
    posts, costs = posts.drop_nulls("text"), []
    times, peer = posts["created_at"].to_numpy(), bm25s.BM25(k1=1.2)
    indexing = timed(lambda: peer.index(peer_words(posts["text"]), show_progress=False))

    def ask(rows: pl.DataFrame) -> None:
        terms = bm25s.tokenization.convert_tokenized_to_string_list(peer_words(rows["text"]))
        for query, at in zip(terms, rows["at"].to_numpy(), strict=True):
            peer.retrieve([query], k=TOP, weight_mask=(times <= at).astype(np.float32), show_progress=False)

    for peer.backend in ("numpy", "numba"):
        ask(asked.head(2))
        costs.append(timed(lambda: ask(asked.head(QUERIES // 4))).cpu / (QUERIES // 4))
    return indexing.cpu, min(costs)


def main(source: str) -> None:
    path = simulated_tables(int(source)) / "posts.parquet" if source.isdigit() else Path(source)
    posts = read_table(path).sort("created_at")
    asked = made_up_queries(posts)
    with tempfile.TemporaryDirectory() as folder:
        store = ripplecast.open(folder)
        store.import_(posts.head(-LATE_POSTS))
        indexing = timed(lambda: open_index(store.corpus))
        store.import_(posts.tail(LATE_POSTS))
        update = timed(lambda: open_index(store.corpus))
        corpus, texts = store.corpus, asked["text"].to_list()
        store.search(texts[-1])
        first = timed(lambda: [by_bm25(corpus, query) for query in read_queries(corpus, asked, TOP)]).cpu / QUERIES
        rows = iter(asked.iter_rows())
        full = [timed(lambda: store.search((row := next(rows))[0], at=row[1])).cpu for _ in range(FULL_QUERIES)]
        cold = run(*COMMAND, "search", texts[0], "--store", folder)
    peer_indexing, peer_query = time_peer(posts, asked)
    print(f"{posts.height:,} posts, {posts['text'].count():,} with text")
    print(f"indexing: {indexing}; bm25s {peer_indexing:.3g} CPU s, {peer_indexing / indexing.cpu:.2g} times ours")
    print(f"{LATE_POSTS:,} more posts: {update}")
    print(
        f"filtered queries a CPU second: {1 / first:,.0f}; bm25s {1 / peer_query:,.0f}; {peer_query / first:.2g} times"
    )
    print(f"a full `auto` query: median {np.median(full) * 1e3:.0f} CPU ms, p95 {np.quantile(full, 0.95) * 1e3:.0f}")
    print(f"a cold command: {cold}")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "1000000")
