"""Popularity's speed, and backtests of the answers that `evaluate` does not cover.

python -m benchmarks.popularity speed [--posts 1000000]
python -m benchmarks.popularity ages|readings|rising|volume|hours [--store DIR]

With no store, the data is 100,000 simulated posts.
"""

import argparse
from itertools import pairwise

import numpy as np
import polars as pl

import ripplecast
from benchmarks.measure import COMMAND, run, simulated_store, timed
from ripplecast.corpus import Corpus
from ripplecast.corpus.cascades import cascades
from ripplecast.learning import training
from ripplecast.learning.catalogue import find_entry
from ripplecast.learning.splits import Plan
from ripplecast.questions.popularity.drafts import settled
from ripplecast.questions.popularity.growth import growth
from ripplecast.questions.popularity.hours import best_hours, beyond_the_author
from ripplecast.questions.popularity.question import QUESTION
from ripplecast.questions.popularity.rising import rising_posts
from ripplecast.questions.popularity.task import Task
from ripplecast.questions.popularity.volume.counts import Grid, leading_hashtags
from ripplecast.questions.popularity.volume.levels import Forecaster, usual
from ripplecast.questions.popularity.volume.outlook import LEAST_USES
from ripplecast.store.storage import DATA_TABLES
from ripplecast.tables.casting import cast
from ripplecast.times import DAY, HOUR, MINUTE, duration, moment, spell

CRAWLS = HOUR * np.array([0.25, 0.5, 1, 3, 8, 24, 72])
TOP = 5


def speed(posts: int, location: str | None) -> None:
    store = ripplecast.open(location) if location else simulated_store(posts)
    ids = cascades(store.corpus).ids[np.flatnonzero(growth(store.corpus).reposts.counts > 0)][:-100].tail(20_000)
    command = (*COMMAND, "--store", store.storage.location)
    for options in ({"observe": "1h"}, {}, {"observe": "0"}):
        flags = [f"--{name}={value}" for name, value in options.items()]
        cost = run(*command, "train", "popularity", *flags)
        print(f"{options}: trained on {store.fitted('popularity', **options).card.examples:,} in {cost}")
        rows, one, cold = ids.to_frame("post_id"), {"post": ids[0]}, [ids[0]]
        if options.get("observe") == "0":
            rows = store.corpus.take(store.corpus.post_ids.index(ids), "post_id", "text", "author_id", "created_at")
            rows, one, cold = rows.rename({"post_id": "id"}), {"text": rows["text"][0]}, ["--text", rows["text"][0]]
        store.popularity(**one, **options)
        batch = timed(lambda: store.batch("popularity", rows, **options))  # noqa: B023
        single = timed(lambda: store.popularity(**one, **options), 50)  # noqa: B023
        print(f"  {rows.height / batch.cpu:,.0f} rows a CPU second; one, warm: {1000 * single.cpu:.1f} CPU ms")
        print(f"  one, cold: {run(*command, 'popularity', *cold, *flags)}")


def ages(corpus: Corpus) -> None:
    """The one model for every age, against a model trained for each."""
    for window, horizon in ((10 * MINUTE, DAY), (HOUR, DAY), (6 * HOUR, DAY), (DAY, 7 * DAY)):
        task = Task(observe=window, horizon=horizon)
        (fold,) = QUESTION.folds(corpus, task, Plan())
        for label, name, trained in (
            ("log-count", "log-count", task),
            ("auto", "auto", task),
            ("any age", "auto", Task()),
        ):
            _report(f"{spell(window)} to {spell(horizon)}, {label}", _fit(name, fold.past, trained), fold)


def readings(corpus: Corpus) -> None:
    """Each cascade is reduced to its count at the ages of `CRAWLS`, as repeated crawls would have read it."""
    task = Task(observe=HOUR)
    (fold,) = QUESTION.folds(as_readings(corpus), task, Plan())
    for name in ("naive", "log-count", "auto"):
        _report(name, _fit(name, fold.past, task), fold)


def as_readings(corpus: Corpus) -> Corpus:
    grown = growth(corpus)
    row, age = np.repeat(np.flatnonzero(grown.whole), len(CRAWLS)), np.tile(CRAWLS, grown.whole.sum())
    at = ((grown.start[row] + age) * 1e6).round().astype(np.int64)
    read = pl.DataFrame({"post_id": cascades(corpus).ids[row], "reposts": grown.reposts.counts_at(row, age)})
    read = read.with_columns(counted_at=pl.Series(at).cast(pl.Datetime("us", "UTC"))).filter(age <= grown.seen[row])
    originals = corpus.posts().filter(kind="original")
    return Corpus.of(posts=originals, users=corpus.users, readings=cast(read, DATA_TABLES["readings"]))


def rising(corpus: Corpus, moments: int = 30) -> None:
    """The share of the best possible next-day growth that the top posts had, at moments after the training cut."""
    grown, task = growth(corpus), Task()
    times = grown.start[np.isfinite(grown.start) & (grown.seen > DAY)]
    model = _fit("auto", corpus.as_of(moment(np.quantile(times, 0.7))), task)
    caught = dict.fromkeys(("best possible", "rising", "most so far", "most in the last hour"), 0.0)
    for now in np.quantile(times, np.linspace(0.72, 0.99, moments)):
        rows = np.flatnonzero((grown.start > now - 3 * DAY) & (grown.start <= now) & grown.whole)
        if len(rows) < 3 * TOP:
            continue
        before, so_far, later = (
            grown.reposts.counts_at(rows, np.maximum(now + lag - grown.start[rows], 0)) for lag in (-HOUR, 0, DAY)
        )
        recent = np.isin(cascades(corpus).of_post, rows) & (corpus.times <= now)
        present = Corpus.of(posts=corpus.posts().filter(recent).with_columns(_BLANK), users=corpus.users)
        chosen = cascades(corpus).ids.index(rising_posts(model, present, task, TOP)["post_id"])
        for name, score in zip(caught, (later - so_far, np.isin(rows, chosen), so_far, so_far - before), strict=True):
            caught[name] += (later - so_far)[np.argsort(-1.0 * score, kind="stable")[:TOP]].sum()
    print({name: round(float(total / caught["best possible"]), 3) for name, total in caught.items()})


_BLANK = [pl.lit(None, DATA_TABLES["posts"][name]).alias(name) for name in ("reposts", "counted_at")]


def volume(corpus: Corpus, horizon: float = DAY) -> None:
    """At each of the last horizons, every hashtag with enough use, against "the same as in the last horizon"."""
    grid = Grid.of(corpus, horizon)
    counts, found = leading_hashtags(corpus, grid)[1], []
    for back in range(grid.back - grid.ahead, max(3 * grid.ahead, grid.back // 2, 12) - 1, -grid.ahead):
        then = Grid(grid.now - (grid.back - back) * grid.step, grid.step, back, grid.ahead)
        kept = counts[counts[:, :back].sum(axis=1) >= LEAST_USES]
        past, rhythm = kept[:, :back], then.rhythm(corpus)
        forecaster = Forecaster.fit(counts[:, :back], rhythm)
        columns = {
            **forecaster.totals(past, rhythm),
            "same as before": past[:, -grid.ahead :].sum(axis=1),
            "usual": usual(past, rhythm),
            "truth": kept[:, back : back + grid.ahead].sum(axis=1),
        }
        found.append(pl.DataFrame(columns).with_columns(origin=back))
    rows, truth = pl.concat(found), pl.col("truth")
    for some in (rows, rows.filter(pl.col("forecast") >= 5)):
        print(f"{some.height:,} forecasts; coverage {some.select(truth.is_between('low', 'high').mean()).item()}")
    for name in ("forecast", "same as before", "usual"):
        miss, log_miss = (pl.col(name) - truth).abs(), (pl.col(name) + 1).log(2) - (truth + 1).log(2)
        leads = (pl.col(name) - pl.col("usual")).rank("ordinal", descending=True).over("origin") <= TOP
        gain = (truth - pl.col("usual")).filter(leads).mean()
        print(name, rows.select(mae=miss.mean(), msle=log_miss.pow(2).mean(), top_over_usual=gain).row(0, named=True))


def hours(corpus: Corpus, target: str) -> None:
    """Hours are chosen on older posts. Newer posts at those hours are set against all newer posts."""
    task = Task(observe=0, target=target)
    examples = settled(corpus, task)[0]
    luck = beyond_the_author(examples)
    for start, end in pairwise(np.nanquantile(examples.time, (0.6, 0.8, 1))):
        found, later = (
            best_hours(corpus.where(corpus.times <= start), task),
            (examples.time > start) & (examples.time <= end),
        )
        chosen = later & np.isin((examples.time // HOUR + found.utc_offset) % 24, found.best)
        gain = f"{2 ** (luck[chosen].mean() - luck[later].mean()):.2f} times, on {chosen.sum()}" if chosen.any() else ""
        print(found.note, gain)


def _fit(name: str, past: Corpus, task: Task) -> object:
    return training.fit(find_entry("popularity", name), past, task).model


def _report(label: str, model: object, fold: object) -> None:
    scores = QUESTION.metrics(QUESTION.outcomes(fold, QUESTION.answer(model, fold.present, fold.asked, 1)))
    print(f"{label}: MSLE {scores['msle']:.3f}, coverage {scores['coverage']:.2f}, on {fold.asked.height:,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=("speed", "ages", "readings", "rising", "volume", "hours"))
    parser.add_argument("--posts", type=int, default=100_000)
    parser.add_argument("--store")
    parser.add_argument("--horizon", type=duration, default=DAY, help="of a volume")
    parser.add_argument("--target", default="reposts", help="of best hours")
    given = parser.parse_args()
    if given.what == "speed":
        return speed(given.posts, given.store)
    corpus = (ripplecast.open(given.store) if given.store else simulated_store(given.posts)).corpus
    extra = {"volume": [given.horizon], "hours": [given.target]}.get(given.what, [])
    backtests = {backtest.__name__: backtest for backtest in (ages, readings, rising, volume, hours)}
    return backtests[given.what](corpus, *extra)


if __name__ == "__main__":
    main()
