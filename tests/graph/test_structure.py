import networkx as nx
import numpy as np
import pytest

from ripplecast.graph.adjacency import Graph
from ripplecast.graph.structure import clustering, coreness, eigenvector_centrality, hits


@pytest.mark.parametrize("seed", range(4))
def test_structure_agrees_with_networkx(seed):
    directed = nx.gnp_random_graph(40, 0.09, seed=seed, directed=True)
    nx.add_path(directed, range(40))
    plain, graph = directed.to_undirected(), Graph.of(*np.array(directed.edges).T, 40)

    def same(found, expected):
        expected = np.array([expected[node] for node in range(40)])
        np.testing.assert_allclose(found / found.max(), expected / expected.max(), atol=1e-3)

    assert coreness(graph.undirected()).tolist() == list(nx.core_number(plain).values())
    np.testing.assert_allclose(clustering(graph.undirected()), list(nx.clustering(plain).values()))
    same(eigenvector_centrality(graph.undirected()), nx.eigenvector_centrality(plain))
    for found, expected in zip(hits(graph), nx.hits(directed), strict=True):
        same(found, expected)


def test_a_hub_with_a_million_followers_has_no_triangles():
    star = Graph.of(np.arange(1, 1_000_001), np.zeros(1_000_000, int), 1_000_001).undirected()
    assert star.uphill().degrees.max() == 1
    assert not clustering(star).any() and (coreness(star) == 1).all()
