"""Hashtags at the paper's scale, on simulated data: python -m benchmarks.hashtags [PART]... [--posts N]

`sweep` runs tomotopy's LDA beside the Gibbs sampler where tomotopy is installed.
"""

import argparse
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array

import ripplecast
from benchmarks.measure import COMMAND, run, timed
from ripplecast.arrays import offsets, owners
from ripplecast.questions.hashtags.topics import translation
from ripplecast.questions.hashtags.topics.pairs import Pairs
from ripplecast.questions.hashtags.topics.sampler import Priors, Sampler
from ripplecast.questions.hashtags.topics.translation import Translation
from ripplecast.questions.hashtags.topics.vocabulary import Bag
from ripplecast.saved import dumps
from ripplecast.simulate import simulate
from ripplecast.text.tfidf import Tfidf

TAGS, WORDS, VISUAL_WORDS = 3_200, 470_000, 10_000
WORDS_A_POST, VISUAL_WORDS_A_POST = 20, 200
PRIORS = Priors(topics=10, alpha=0.5, beta=0.1, gamma=0.1)
SWEEPS = 3


def zipf(choices, count, rng, flat=1):
    """The likelihood of rank r is 1 / (r + flat)."""
    return (flat * ((choices + flat) / flat) ** rng.random(count) - flat).astype(np.int32)


def bag(tags, size, length, rng):
    """A third of a post's tokens are typical of its hashtag."""
    parts = []
    for some in np.array_split(tags, 50):
        drawn = zipf(size, len(some) * length, rng, flat=size // 10_000 + 20)
        parts.append((drawn + np.repeat(some * 131, length) * (rng.random(len(drawn)) < 1 / 3)) % size)
    return Bag(np.concatenate(parts), np.arange(len(tags) + 1) * length, size)


def corpus(posts, visual_length):
    rng = np.random.default_rng(0)
    starts = offsets(1 + (rng.random(posts) < 0.2))
    first = zipf(TAGS, posts, rng, flat=100)
    tags = (first[owners(starts)] + np.arange(starts[-1]) - starts[owners(starts)]) % TAGS
    bags = bag(first, WORDS, WORDS_A_POST, rng), bag(first, VISUAL_WORDS, visual_length, rng)
    return bags, csr_array((np.ones(len(tags)), tags, starts), (posts, TAGS))


def sweep(posts):
    bags, labels = corpus(posts // 10, visual_length=0)
    sampler, tokens = Sampler(Pairs.of(bags, labels), PRIORS, np.random.default_rng(0)), len(bags[0].tokens)
    sampler.sweep_tokens(), sampler.sweep_hashtags()
    alone, tagging = timed(sampler.sweep_tokens, 20).cpu, timed(sampler.sweep_hashtags, 20).cpu
    print(f"Gibbs, {tokens:,} tokens: {tokens / alone / 1e6:.1f} million a second", end="; ")
    print(f"{tokens / (alone + tagging) / 1e6:.1f} with the hashtags' step")
    if find_spec("tomotopy"):
        import tomotopy

        peer = tomotopy.LDAModel(k=PRIORS.topics, alpha=PRIORS.alpha, eta=PRIORS.beta, seed=0)
        peer.optim_interval = 0
        for post in bags[0].tokens.reshape(-1, WORDS_A_POST).astype(str).tolist():
            peer.add_doc(post)
        peer.train(1, workers=1)
        theirs = timed(lambda: peer.train(20, workers=1)).cpu / 20
        print(f"tomotopy {tomotopy.__version__}: {tokens / theirs / 1e6:.1f} million; ratio {theirs / alone:.1f}")


def fit_translation(posts):
    """From tokens to a saved model: pictures are not decoded."""
    translation.AVERAGED = 1  # so that a few sweeps fill the table to its limit, as 500 do
    sampler = Sampler(Pairs.of(*corpus(posts, VISUAL_WORDS_A_POST)), PRIORS, np.random.default_rng(0))
    model = Translation.fit(sampler, SWEEPS)
    del sampler
    dumps(model)


def memory(posts):
    cost = run(sys.executable, "-m", "benchmarks.hashtags", "fit_translation", "--posts", posts)
    print(f"tv-TTM, {posts:,} posts, {SWEEPS} sweeps: {cost}")


def written_posts(posts):
    (words, _), labels = corpus(posts, visual_length=0)
    rng = np.random.default_rng(1)
    spelt = pl.Series(
        ["".join(word[: 4 + n % 5]) for n, word in enumerate(rng.choice(list("aeioubcdfglmnprst"), (WORDS, 8)))]
    )
    text = spelt.gather(words.tokens).reshape((-1, WORDS_A_POST)).arr.join(" ")
    tags = pl.DataFrame({"post": owners(labels.indptr), "tag": spelt.gather(labels.indices * 131 + 5)})
    return pl.DataFrame(
        {"text": text, "hashtags": tags.group_by("post", maintain_order=True).agg("tag")["tag"]}
    ).with_columns(
        post_id=pl.int_range(posts).cast(pl.String),
        author_id=pl.Series(zipf(posts // 10, posts, rng, flat=100)).cast(pl.String),
        created_at=pl.from_epoch(1_700_000_000 + 20 * pl.int_range(posts)),
    )


def auto(posts):
    with tempfile.TemporaryDirectory() as folder:
        table, store = Path(folder, "posts.parquet"), Path(folder, "store")
        (written := written_posts(posts)).write_parquet(table)
        run(*COMMAND, "import", table, "--store", store)
        print(f"auto, {posts:,} posts: trained in {run(*COMMAND, 'train', 'hashtags', '--store', store)}")
        print(f"one draft, from a cold command: {run(*COMMAND, 'hashtags', written['text'][0], '--store', store)}")
        opened, drafts = ripplecast.open(store), iter(written["text"])
        opened.hashtags(next(drafts))
        print(f"one draft, from a warm process: {timed(lambda: opened.hashtags(next(drafts)), 100)}")
        batch = written.head(5_000).rename({"post_id": "id"}).drop("created_at")
        print(f"{batch.height:,} drafts: {timed(lambda: opened.batch('hashtags', batch))}")


def tfidf(posts):
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = simulate(posts // 2, seed=0).posts.filter(kind="original", lang="en")["text"]
    Tfidf.fit(texts[:9]).transform(texts[:9])
    ours = timed(lambda: Tfidf.fit(texts).transform(texts)).cpu
    halves = TfidfVectorizer(sublinear_tf=True), TfidfVectorizer(sublinear_tf=True, analyzer="char", ngram_range=(3, 4))
    theirs = timed(lambda: [half.fit_transform(texts.to_list()) for half in halves]).cpu
    print(f"TF-IDF of {len(texts):,} posts: {ours:.2f} CPU s, {theirs / ours:.1f} times scikit-learn's speed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["sweep", "memory", "auto", "tfidf"])
    parser.add_argument("--posts", type=int, default=450_000)
    options = parser.parse_args()
    for part in options.parts:
        {each.__name__: each for each in (sweep, memory, fit_translation, auto, tfidf)}[part](options.posts)
