"""How fast spread answers and learns, on simulated data: `python -m benchmarks.spread [USERS] [--neural]`.

The store has about this many users (by default a million), each with a post, and cascades drawn within communities.
"""

import sys

import numpy as np
import polars as pl

import ripplecast
from benchmarks.measure import COMMAND, WORK, run, timed
from ripplecast.api import Store
from ripplecast.corpus.prefixes import prefix_rows
from ripplecast.questions.spread.chains import LONGEST_ASKED, chains
from ripplecast.simulate import simulate

POSTS_PER_USER, FOLLOWS_PER_USER, COMMUNITY = 2, 3, 2_000
BATCH_ROWS, SINGLES = 5_000, 100


def crowded_store(users: int) -> Store:
    """`simulate` has ten posts a user, so a million of its users would take far longer to set up than to measure."""
    store = ripplecast.open(WORK / f"crowd-{users}")
    if store.storage.exists():
        return store
    rng, posts = np.random.default_rng(0), users * POSTS_PER_USER
    sizes = np.minimum(1 + 3 * rng.pareto(1.2, posts), 5_000).astype(int)
    sizes = sizes[np.cumsum(sizes) <= posts]
    cascade, heads = np.repeat(np.arange(len(sizes)), sizes), np.repeat(np.cumsum(sizes) - sizes, sizes)
    is_head = heads == np.arange(len(heads))
    regular = rng.integers(users // COMMUNITY, size=len(sizes))[cascade] * COMMUNITY
    author = regular + (COMMUNITY * rng.random(len(cascade)) ** 4).astype(int)
    author[rng.permutation(len(author))[:users]] = np.arange(users)
    seconds = 1.7e9 + 3e6 * cascade / len(sizes) + ~is_head * 600 * np.minimum(rng.pareto(1, len(cascade)), 500)
    texts = simulate(20_000, seed=1).posts.filter(kind="original")["text"]
    frame = pl.DataFrame({"post_id": np.arange(len(cascade)), "root_id": heads, "author_id": author}).cast(pl.String)
    store.import_(
        frame.with_columns(
            root_id=pl.when(pl.Series(~is_head)).then("root_id"),
            created_at=pl.Series(seconds * 1e6).cast(pl.Int64).cast(pl.Datetime("us", "UTC")),
            text=pl.when(pl.Series(is_head)).then(texts.gather(cascade % len(texts))),
        )
    )
    follower = np.arange(users).repeat(FOLLOWS_PER_USER)
    followee = follower // COMMUNITY * COMMUNITY + (COMMUNITY * rng.random(len(follower)) ** 4).astype(int)
    store.import_(pl.DataFrame({"follower_id": follower, "followee_id": followee}).cast(pl.String))
    return store


def measure_auto(store: Store) -> None:
    where, corpus, rng = ("--store", store.storage.location), store.corpus, np.random.default_rng(0)
    print(f"{len(corpus):,} posts, {len(corpus.people):,} users, {corpus.follows.height:,} follows")
    print("train, whole command:", run(*COMMAND, *where, "train", "spread"))

    found = chains(corpus)
    chain, length = found.steps(np.arange(len(found)), LONGEST_ASKED)
    asked = rng.integers(len(chain), size=BATCH_ROWS)
    rows = prefix_rows(corpus, found.cascade[chain[asked]], length[asked]).with_row_index("id")
    posts = corpus.post_ids[found.post[found.indptr[chain[asked[:SINGLES]]]]]
    print("one post, cold command:", run(*COMMAND, *where, "spread", posts[0]))

    store.spread(posts[0])
    for model in ("naive", "auto"):
        store.batch("spread", rows.head(1), model)
        cost = timed(lambda model=model: store.batch("spread", rows, model, top=100))
        print(f"{model}, in a batch: {1000 * cost.cpu / BATCH_ROWS:.3f} CPU ms a query")
    single = np.array([1000 * timed(lambda post=post: store.spread(post)).cpu for post in posts])
    print(f"auto, one post with reasons: median {np.median(single):.1f} CPU ms, p95 {np.quantile(single, 0.95):.1f}")


def measure_neural(store: Store) -> None:
    """An epoch is the difference between training for two and for one."""
    for model in ("tan", "gru-doc", "rnn-doc"):
        cards = [store.train("spread", model, encoder="corpus", epochs=epochs) for epochs in (1, 1, 2)]
        epoch = cards[2].cpu_seconds - cards[1].cpu_seconds
        print(f"{model}: {epoch:.1f} CPU s an epoch of {cards[2].examples:,} steps")


if __name__ == "__main__":
    size = next((int(argument) for argument in sys.argv[1:] if argument.isdigit()), 1_000_000)
    (measure_neural if "--neural" in sys.argv else measure_auto)(crowded_store(size))
