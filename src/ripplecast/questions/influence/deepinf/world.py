"""The graph that DeepInf's models look at, and a store's exposures as instances on it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from pydantic import Field

from ripplecast.arrays import Floats, Ints
from ripplecast.corpus.cascades import joins
from ripplecast.corpus.ties import ties
from ripplecast.corpus.view import Corpus
from ripplecast.errors import TooLittleData
from ripplecast.graph.adjacency import Graph
from ripplecast.graph.pagerank import pagerank
from ripplecast.graph.skipgram import embed
from ripplecast.graph.structure import clustering, coreness, eigenvector_centrality, hits
from ripplecast.ids import UNKNOWN, Ids
from ripplecast.progress import step
from ripplecast.questions.influence.deepinf.instances import Instances, Vertices, standardised
from ripplecast.questions.influence.deepinf.sampler import Sampler
from ripplecast.questions.influence.draws import Draws
from ripplecast.questions.influence.exposures import Exposures
from ripplecast.questions.influence.replay import exposed, exposures_of, patience_of, ripened, time_at
from ripplecast.saved import saved
from ripplecast.settings import Settings

LEAST_EXAMPLES = 20  # of each label
EMBEDDED_UNTIL, TIED_UNTIL = 0.5, 0.6  # shares of the reposts. Ties inferred any later would hold the labels


class Sampling(Settings):
    ego_size: int = Field(50, ge=2, le=500)
    restart: float = Field(0.8, gt=0, le=1)
    dimensions: int = Field(64, ge=1, le=1024)
    negatives: float = Field(3, gt=0)  # for each positive
    most_examples: int = Field(16_000, ge=100)
    most_steps: int = Field(2_000_000, ge=1_000)  # over all of DeepWalk's walks
    most_users: int = Field(100_000, ge=100)  # the best connected are kept


@saved
@dataclass(frozen=True)
class World:
    people: Ids
    sampler: Sampler
    vertices: Vertices
    seed: int

    @classmethod
    def of(cls, people: Ids, follows: Graph, embedding: Floats, seed: int) -> World:
        both = follows.undirected()
        structure = coreness(both), pagerank(follows), *hits(follows), eigenvector_centrality(both), clustering(both)
        features = standardised(np.column_stack([*structure, 1 / np.maximum(both.degrees, 1)]))
        return cls(people, Sampler(both), Vertices(embedding, features), seed)

    def numbers(self, corpus: Corpus) -> Ints:
        """The vertex of each of the corpus's people, and last of a stranger."""
        numbers = np.full(len(corpus.people) + 1, UNKNOWN, np.int32)
        numbers[corpus.people.index(self.people.values)] = np.arange(len(self.people))
        numbers[-1] = UNKNOWN
        return numbers

    def instances(self, rows: Exposures, sampling: Sampling) -> Instances:
        """`rows` must name users by their vertices: see `Exposures.renumbered`."""
        indptr, places = replace(rows, horizon=np.full(len(rows), np.inf)).active(self.sampler.graph)
        vertices = self.sampler.draw(
            rows.user, indptr, rows.members[places], sampling.ego_size, sampling.restart, self.seed
        )
        return self.sampler.instances(vertices, rows.are_members(vertices, len(self.people)))


@dataclass(frozen=True)
class Lesson:
    """A store's labelled instances, oldest first."""

    instances: Instances
    draws: Draws
    then: World  # that the instances were drawn from
    now: World  # to answer in

    @classmethod
    def of(cls, past: Corpus, sampling: Sampling, rng: Generator) -> Lesson:
        known, times = ties(past), joins(past).time
        cut = time_at(past, TIED_UNTIL) if known.inferred else -np.inf
        seen = exposed(past, known.followers, np.flatnonzero(times > cut), np.full(len(times), cut), rng)
        draws = ripened(past, seen, patience_of(past, seen)).thinned(sampling.most_examples, sampling.negatives, rng)
        if min(draws.label.sum(), (~draws.label).sum()) < LEAST_EXAMPLES:
            raise TooLittleData(
                f"DeepInf needs {LEAST_EXAMPLES} exposures that end in a repost and as many that do not; the store has "
                f"{draws.label.sum()} and {(~draws.label).sum()}. Import follows, or cascades that share reposters."
            )
        draws = draws[np.argsort(times[draws.join], kind="stable")]
        then, now = _worlds(past, cut, sampling, rng)
        rows = exposures_of(past, draws, times[draws.join]).renumbered(then.numbers(past))
        return cls(then.instances(rows, sampling), draws, then, now)


def _worlds(past: Corpus, cut: float, sampling: Sampling, rng: Generator) -> tuple[World, World]:
    """Both share one embedding, which predates them, so that training meets users whom it lacks, as answering will."""
    known, latest = ties(past), ties(past).as_of(np.inf)
    links = latest.degrees + latest.in_degrees
    standing = links + np.bincount(joins(past).user, minlength=len(links))
    kept = np.sort(
        np.argsort(-standing * (links > 0), kind="stable")[: min(sampling.most_users, np.count_nonzero(links))]
    )
    with step("Embedding users"):
        early = known.as_of(time_at(past, EMBEDDED_UNTIL)).among(kept).undirected()
        embedding = embed(early, rng, sampling.dimensions, most_steps=sampling.most_steps)
    people, seed = Ids(past.people[kept]), int(rng.integers(2**62))
    now = World.of(people, latest.among(kept), embedding, seed)
    return World.of(people, known.as_of(cut).among(kept), embedding, seed) if known.inferred else now, now
