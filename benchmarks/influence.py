"""Influence's speed and memory on simulated data: python -m benchmarks.influence [POSTS [FOLLOWERS]]"""

import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

import ripplecast
from benchmarks.measure import COMMAND, run, simulated_store, simulated_tables, timed
from ripplecast.api import Store
from ripplecast.corpus.cascades import joins
from ripplecast.learning.catalogue import find_entry
from ripplecast.learning.splits import Plan
from ripplecast.questions.influence.deepinf.instances import Instances, Vertices
from ripplecast.questions.influence.deepinf.world import Lesson, Sampling
from ripplecast.questions.influence.question import QUESTION
from ripplecast.questions.influence.replay import exposures_of

DENSE_ROWS = 1_024


def default_model(store: Store) -> None:
    where = "--store", store.storage.location
    print(f"train: {run(*COMMAND, 'train', 'influence', *where)}")
    asked = next(QUESTION.folds(store.corpus, None, Plan())).asked
    store.batch("influence", asked.head(10))
    rate = asked.height / timed(lambda: store.batch("influence", asked)).cpu
    print(f"auto: {rate:,.0f} exposures a CPU s, in cascades of {asked['users'].list.len().mean():,.0f} on average")
    post = store.corpus.posts("root_id").tail(1_000).to_series().drop_nulls().mode().sort()[0]
    user = store.influence(post)["user_id"][0]
    calls = {
        f"influence {post}": lambda: store.influence(post),
        f"influence {post} --user {user}": lambda: store.influence(post, user),
        "influencers": store.influencers,
        "influencers --seeds 10": lambda: store.influencers(seeds=10),
    }
    for command, call in calls.items():
        call()
        print(f"{command}: warm {1e3 * timed(call, 5).cpu:.0f} CPU ms; cold {run(*COMMAND, *command.split(), *where)}")


def attention(store: Store) -> None:
    import torch

    torch.set_num_threads(1)
    corpus, rng = store.corpus, np.random.default_rng(0)
    lesson = Lesson.of(corpus, Sampling(), rng)
    instances, world, rows = lesson.instances, lesson.then, np.arange(len(lesson.draws))
    exposures = exposures_of(corpus, lesson.draws, joins(corpus).time[lesson.draws.join]).renumbered(
        world.numbers(corpus)
    )
    rate = len(rows) / timed(lambda: world.instances(exposures, Sampling())).cpu
    print(f"sampler: {rate:,.0f} ego networks a CPU s, of {(instances.vertices >= 0).sum(1).mean():.1f} users")

    gat = find_entry("influence", "deepinf-gat").load()
    model = gat(gat.config_class()(epochs=1), None)

    def epoch(some: np.ndarray) -> None:
        model.learn(instances, world.vertices, lesson.draws.label, some, rows[:8], rng)

    epoch(rows[:256])
    trains, scores = (
        len(rows) / timed(work).cpu
        for work in (lambda: epoch(rows), lambda: model.scores(instances, world.vertices, rows))
    )
    dense = dense_rates(model.build(*model.widths), instances, world.vertices)
    print(f"GAT, instances a CPU s: trains {trains:,.0f} ({trains / dense[0]:.1f} times a dense GAT), ", end="")
    print(f"scores {scores:,.0f} ({scores / dense[1]:.1f} times)")
    command = "train", "influence", "--model", "deepinf-gat", "--store", store.storage.location
    print(f"train deepinf-gat: {run(*COMMAND, *command)}")


def dense_rates(network, instances: Instances, vertices: Vertices) -> tuple[float, float]:
    """The same layers on whole adjacency matrices."""
    import torch
    from torch.nn import functional

    def logits(batch: Instances) -> torch.Tensor:
        count, size = batch.vertices.shape
        hidden = network.inputs(batch, vertices, np.arange(count * size)).view(count, size, -1)
        apart = ~(torch.from_numpy(batch.adjacency) | torch.eye(size, dtype=torch.bool))[:, None]
        for layer in network.layers:
            z = (hidden @ layer.weight).view(count, size, *layer.speaking.shape).transpose(1, 2)
            pairs = z.tanh() @ layer.listening[..., None] + (z.tanh() @ layer.speaking[..., None]).mT
            heard = functional.leaky_relu(pairs, 0.2).masked_fill(apart, -torch.inf).softmax(-1) @ z + layer.bias
            hidden = functional.dropout(functional.elu(heard.transpose(1, 2).flatten(2)), 0.2, torch.is_grad_enabled())
        return hidden[:, -1]

    batches = [instances[start : start + 128] for start in range(0, DENSE_ROWS, 128)]
    training = timed(lambda: [logits(batch).sum().backward() for batch in batches])
    with torch.no_grad():
        return DENSE_ROWS / training.cpu, DENSE_ROWS / timed(lambda: [logits(batch) for batch in batches]).cpu


def hub(followers: int) -> None:
    """One account that everyone follows, and that follows everyone, posts last."""
    tables = simulated_tables(100_000)
    users = pl.read_parquet(tables / "users.parquet")["user_id"]
    fans = pl.concat([users, pl.select(pl.format("fan{}", pl.int_range(followers - len(users)))).to_series()])
    follows = pl.DataFrame({"follower_id": fans, "followee_id": "hub"})
    last = {"post_id": ["news"], "author_id": ["hub"], "created_at": [datetime(2024, 4, 2, tzinfo=UTC)]}
    with tempfile.TemporaryDirectory() as folder:
        pl.concat([follows, follows.select(follower_id="followee_id", followee_id="follower_id")]).write_parquet(
            Path(folder, "follows.parquet")
        )
        pl.DataFrame(last).write_parquet(Path(folder, "posts.parquet"))
        where = "--store", Path(folder, "store")
        run(*COMMAND, "import", tables, Path(folder, "follows.parquet"), Path(folder, "posts.parquet"), *where)
        other = ripplecast.open(where[1]).top_posts(1)["post_id"].item()
        for command in (
            "train influence",
            "influence news",
            f"influence {other} --user hub",
            "influencers --seeds 10",
            "influence news --model logistic",
        ):
            print(f"with a hub of {followers:,}, {command}: {run(*COMMAND, *command.split(), *where)}")


def main(posts: int = 1_000_000, followers: int = 1_000_000) -> None:
    hub(followers)
    attention(simulated_store(100_000))
    default_model(simulated_store(posts))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
