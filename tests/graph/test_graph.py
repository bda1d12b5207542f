import numpy as np
import pytest
from scipy.sparse import random_array

from ripplecast.graph.adjacency import Graph
from ripplecast.graph.pagerank import pagerank
from ripplecast.graph.skipgram import embed
from ripplecast.graph.svd import truncated_svd, unit_rows
from ripplecast.graph.walks import random_walks


def random_graph(seed, nodes=30, edges=120):
    rng = np.random.default_rng(seed)
    sources, targets = rng.integers(-1, nodes, (2, edges))
    weights, dense = rng.random(edges) + 0.1, np.zeros((nodes, nodes))
    for source, target, weight in zip(sources, targets, weights, strict=True):
        if min(source, target) >= 0 and source != target:
            dense[source, target] += weight
    return Graph.of(sources, targets, nodes, weights), dense


@pytest.mark.parametrize("seed", range(5))
def test_adjacency_equals_a_dense_matrix(seed):
    graph, dense = random_graph(seed)
    some = np.array([7, 2, 20, 11, 3])
    np.testing.assert_allclose(graph.matrix().toarray(), dense)
    np.testing.assert_allclose(graph.reversed().matrix().toarray(), dense.T)
    np.testing.assert_allclose(graph.among(some).matrix().toarray(), dense[some][:, some])
    np.testing.assert_array_equal(graph.undirected().matrix().toarray(), dense + dense.T > 0)
    np.testing.assert_array_equal(graph.neighbours(some), np.nonzero(dense[some])[1])
    once = graph.undirected().uphill().matrix().toarray()
    np.testing.assert_array_equal(once + once.T, dense + dense.T > 0)


@pytest.mark.parametrize("damping", [0.5, 0.85])
def test_pagerank_solves_its_equation(damping):
    graph, dense = random_graph(0, edges=60)
    restart = np.arange(1.0, 31) / np.arange(1.0, 31).sum()
    out = dense.sum(1, keepdims=True)
    step = np.where(out > 0, dense / np.maximum(out, 1e-12), restart)
    exact = np.linalg.solve(np.eye(30) - damping * step.T, (1 - damping) * restart)
    np.testing.assert_allclose(pagerank(graph, damping, restart), exact, atol=1e-5)


@pytest.mark.parametrize("nodes", [0, 4])
def test_a_graph_without_edges_works(nodes):
    graph = Graph.of(np.empty(0, int), np.empty(0, int), nodes)
    np.testing.assert_allclose(pagerank(graph), [0.25] * nodes)
    np.testing.assert_array_equal(embed(graph, np.random.default_rng(0), 8), np.zeros((nodes, 8)))


def test_walks_follow_weights_and_stop_at_dead_ends():
    graph = Graph.of(np.array([0, 0]), np.array([1, 2]), 3, np.array([1.0, 3.0]))
    walks = random_walks(graph, np.zeros(20_000, int), 3, np.random.default_rng(0))
    assert (walks[:, 1] == 2).mean() == pytest.approx(0.75, abs=0.01)
    assert (walks[:, 2] == -1).all()


def test_second_order_walks_have_node2vec_odds():
    graph = Graph.of(np.array([0, 0, 1, 1]), np.array([1, 2, 2, 3]), 4).undirected()
    walks = random_walks(graph, np.zeros(40_000, int), 3, np.random.default_rng(0), p=0.5, q=4)
    third = walks[walks[:, 1] == 1, 2]
    np.testing.assert_allclose(np.bincount(third) / len(third), np.array([2, 0, 1, 0.25]) / 3.25, atol=0.015)


def test_embeddings_recover_planted_communities():
    rng = np.random.default_rng(0)
    sources = rng.integers(200, size=2_000)
    targets = np.where(rng.random(2_000) < 0.9, sources // 50 * 50 + rng.integers(50, size=2_000), sources[::-1])
    vectors = unit_rows(embed(Graph.of(sources, targets, 200).undirected(), rng, 16))
    nearest = (vectors @ vectors.T - 2 * np.eye(200)).argmax(1)
    assert (nearest // 50 == np.arange(200) // 50).mean() > 0.95


def test_svd_agrees_with_lapack():
    rng = np.random.default_rng(0)
    matrix = random_array((200, 80), density=0.1, rng=rng).tocsr() * 0.7 ** np.arange(80)
    left, values, right = truncated_svd(matrix.tocsr(), 5, rng)
    u, s, vt = np.linalg.svd(matrix.toarray())
    np.testing.assert_allclose(values, s[:5], rtol=1e-3)
    np.testing.assert_allclose(left * values @ right.T, u[:, :5] * s[:5] @ vt[:5], atol=1e-3)


@pytest.mark.parametrize("matrix", [np.outer([1.0, 2, 3], [1.0, 1]), np.zeros((3, 2))])
def test_svd_pads_a_matrix_of_lower_rank(matrix):
    left, values, right = truncated_svd(matrix, 4, np.random.default_rng(0))
    assert (left.shape, right.shape) == ((3, 4), (2, 4))
    assert not values[1:].any()
    np.testing.assert_allclose(left * values @ right.T, matrix, atol=1e-5)
