"""Node embeddings: skip-gram with negative sampling, over walks."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Floats, Ints
from ripplecast.graph.adjacency import Graph
from ripplecast.graph.draws import STRIDE, below, scramble
from ripplecast.graph.walks import random_walks
from ripplecast.kernels import fast_kernel

_NOISE_POWER = 0.75
_NOISE_SLOTS = 8  # for each node, in the table that negatives are drawn from
_LEAST_RATE = 1e-4  # as a share of the first


def embed(
    graph: Graph,
    rng: Generator,
    dimensions: int = 64,
    walks: int = 10,
    length: int = 40,
    *,
    p: float = 1.0,
    q: float = 1.0,
    most_steps: int = 4_000_000,
) -> Floats:
    """DeepWalk, or node2vec where `p` or `q` is set. A large graph gets fewer `walks` a node, to fit `most_steps`."""
    starts = rng.permutation(np.tile(np.flatnonzero(graph.degrees), walks))[: most_steps // length]
    return skipgram(random_walks(graph, starts, length, rng, p, q), len(graph), rng, dimensions)


def skipgram(
    walks: Ints,
    nodes: int,
    rng: Generator,
    dimensions: int = 64,
    window: int = 5,
    negatives: int = 5,
    rate: float = 0.025,
) -> Floats:
    """A float32 vector for each node, from one pass over rows padded with -1. A node in no row gets zeros."""
    counts = np.bincount(walks[walks >= 0], minlength=nodes)
    vectors = (rng.random((nodes, dimensions), np.float32) - 0.5) / dimensions
    vectors[counts == 0] = 0
    if counts.any():
        mass = np.cumsum(counts**_NOISE_POWER)
        marks = np.linspace(0, mass[-1], _NOISE_SLOTS * nodes, endpoint=False)
        noise = np.searchsorted(mass, marks, side="right").astype(np.int32)
        seed = rng.integers(2**63, dtype=np.uint64)
        _descend(walks, noise, window, negatives, rate, seed, vectors, np.zeros_like(vectors))
    return vectors


@fast_kernel
def _descend(
    walks: Ints, noise: Ints, window: int, negatives: int, rate: float, state: np.uint64, vectors: Floats, outer: Floats
) -> None:
    width, length = vectors.shape[1], walks.shape[1]
    targets, pulls = np.empty(negatives + 1, np.int64), np.empty(negatives + 1, np.float32)
    change = np.zeros(width, np.float32)
    for row in range(len(walks)):
        speed = np.float32(rate * max(1 - row / len(walks), _LEAST_RATE))
        for centre in range(length):
            if walks[row, centre] < 0:
                break
            targets[0] = walks[row, centre]
            for slot in range(1, negatives + 1):  # one window shares its negatives, which then stay in the cache
                state += STRIDE
                targets[slot] = noise[below(scramble(state), len(noise))]
            state += STRIDE
            reach = 1 + int(below(scramble(state), window))
            for place in range(max(centre - reach, 0), min(centre + reach + 1, length)):
                node = walks[row, place]
                if place == centre or node < 0:
                    continue
                for slot in range(negatives + 1):
                    target, score = targets[slot], np.float32(0)
                    for k in range(width):
                        score += vectors[node, k] * outer[target, k]
                    pulls[slot] = speed * (np.float32(slot == 0) - np.float32(1) / (np.float32(1) + np.exp(-score)))
                for slot in range(negatives + 1):
                    target, pull = targets[slot], pulls[slot]
                    for k in range(width):
                        change[k] += pull * outer[target, k]
                        outer[target, k] += pull * vectors[node, k]
                for k in range(width):
                    vectors[node, k] += change[k]
                    change[k] = 0
