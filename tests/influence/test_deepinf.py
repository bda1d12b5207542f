import numpy as np
import pytest

from ripplecast.arrays import offsets
from ripplecast.graph.adjacency import Graph
from ripplecast.learning.catalogue import find_entry
from ripplecast.questions.influence.deepinf.instances import Instances, Vertices
from ripplecast.questions.influence.deepinf.sampler import Sampler
from ripplecast.questions.influence.models.linear import ego_features

torch = pytest.importorskip("torch")
F = torch.nn.functional


def random_instances(seed, count=6, size=14):
    rng = np.random.default_rng(seed)
    vertices = rng.integers(40, size=(count, size)).astype(np.int32)
    vertices[0, 5:-1] = vertices[1, :-1] = -1
    filled = vertices >= 0
    upper = np.triu(rng.random((count, size, size)) < 0.15, 1) & filled[:, None] & filled[..., None]
    active = (rng.random((count, size)) < 0.4) & filled & (np.arange(size) < size - 1)
    known = Vertices(rng.standard_normal((40, 6), np.float32), rng.standard_normal((40, 3), np.float32))
    return Instances(vertices, upper | upper.swapaxes(1, 2), active), known


def network_of(name, **options):
    cls = find_entry("influence", name).load()
    torch.manual_seed(0)
    network = cls(cls.config_class().parse(options), None).build(6, 3).eval()
    for parameter in network.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return network


def dense_inputs(network, batch, known, row):
    """One instance without its empty seats, by torch's own instance normalisation."""
    seats = np.flatnonzero(batch.vertices[row] >= 0)
    vertices = batch.vertices[row, seats]
    embedding = torch.tensor(known.embedding[vertices])
    if network.config.instance_normalisation:
        normal = F.instance_norm(embedding.T[None])[0].T if len(seats) > 1 else 0 * embedding
        embedding = normal * network.scale + network.shift
    flags = torch.tensor(np.column_stack([batch.active[row, seats], seats == batch.size - 1])).float()
    features = torch.tensor(known.features[vertices][:, : 3 * network.config.vertex_features])
    links = torch.tensor(batch.adjacency[row][seats][:, seats]) | torch.eye(len(seats), dtype=bool)
    return torch.cat([flags, embedding, features], 1), links


def dense_gat(network, hidden, links):
    for depth, layer in enumerate(network.layers):
        heads = []
        projected = (F.elu(hidden) if depth else hidden) @ layer.weight
        for z, a, c in zip(projected.chunk(len(layer.listening), 1), layer.listening, layer.speaking, strict=True):
            logits = F.leaky_relu((z.tanh() @ a)[:, None] + (z.tanh() @ c)[None], 0.2)
            heads.append(logits.masked_fill(~links, -torch.inf).softmax(1) @ z + layer.bias)
        hidden = torch.cat(heads, 1)
    return hidden[-1]


def dense_gcn(network, hidden, links):
    root = torch.diag(links.sum(1) ** -0.5)
    for depth, (weight, bias) in enumerate(zip(network.weights, network.biases, strict=True)):
        hidden = root @ links.float() @ root @ (F.elu(hidden) if depth else hidden) @ weight + bias
    return hidden[-1]


def breadth_first(links, start):
    steps = {start: 0}
    for seat in (order := [start]):
        for other in np.flatnonzero(links[seat]).tolist():
            if other not in steps:
                steps[other] = steps[seat] + 1
                order.append(other)
    return steps


def dense_pscn(network, hidden, links):
    steps = breadth_first(links.numpy(), len(links) - 1)
    line = torch.zeros(16, 5, hidden.shape[1])
    for place, seat in enumerate(sorted(steps, key=lambda seat: (steps[seat], -hidden[seat, 0]))[:16]):
        nearest = list(breadth_first(links.numpy(), seat))[:5]
        line[place, : len(nearest)] = hidden[nearest]
    kernel = network.first.view(-1, 5, 16).permute(2, 0, 1)
    first = F.conv1d(line.flatten(0, 1).T, kernel, network.bias, stride=5).relu()
    second = F.conv1d(first, network.second.weight[..., None], network.second.bias).relu()
    return network.last(second.T.flatten())


@pytest.mark.parametrize("options", [{}, {"instance_normalisation": False, "vertex_features": False}])
@pytest.mark.parametrize(
    ("name", "dense"), [("deepinf-gat", dense_gat), ("deepinf-gcn", dense_gcn), ("pscn", dense_pscn)]
)
def test_each_network_and_its_gradients_equal_the_plain_dense_form(name, dense, options):
    (batch, known), network = random_instances(0, size=24), network_of(name, **options)
    found = network(batch, known)
    plain = torch.stack([dense(network, *dense_inputs(network, batch, known, row)) for row in range(len(batch))])
    torch.testing.assert_close(found, plain, rtol=1e-3, atol=1e-4)
    slopes = [
        torch.autograd.grad(out.sin().sum(), list(network.parameters()), materialize_grads=True)
        for out in (found, plain)
    ]
    torch.testing.assert_close(*slopes, rtol=1e-2, atol=1e-3)


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropped = network_of("deepinf-gcn").train().drop(torch.ones(1001, 99))
    assert (dropped == 0).float().mean() == pytest.approx(0.2, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


def test_ego_features_of_a_network_worked_by_hand():
    links = np.zeros((1, 7, 7), bool)
    for first, second in [(6, 0), (6, 1), (6, 2), (6, 3), (6, 4), (0, 1), (1, 2), (0, 2), (3, 4), (3, 5)]:
        links[0, first, second] = links[0, second, first] = True
    active = np.array([[1, 1, 1, 1, 0, 1, 0]], bool)
    np.testing.assert_allclose(ego_features(Instances(np.arange(7)[None], links, active)), [[4, 0.8, 0.5, 2]])


def test_ego_networks_are_connected_induced_and_seeded_by_their_own_row():
    rng = np.random.default_rng(0)
    graph = Graph.of(*rng.integers(300, size=(2, 2_000)), 301).undirected()
    sampler, dense, egos = Sampler(graph), graph.matrix().toarray() > 0, np.arange(40, dtype=np.int32)
    active = np.concatenate([graph.neighbours(egos[[ego]])[:2] for ego in egos])
    vertices = sampler.draw(egos, offsets(np.full(40, 2)), active, 30, 0.8, seed=1)
    adjacency = sampler.instances(vertices, vertices < 0).adjacency
    np.testing.assert_array_equal(vertices[:, -1], egos)
    for seats, links in zip(vertices, adjacency, strict=True):
        assert len(set(seats) - {-1}) == len(breadth_first(links, 29)) == 30
        np.testing.assert_array_equal(links, dense[seats][:, seats])
    np.testing.assert_array_equal(sampler.draw(egos[7:8], np.array([0, 2]), active[14:16], 30, 0.8, 1), vertices[7:8])
    lonely = sampler.draw(np.array([300, -1], np.int32), np.zeros(3, int), active[:0], 3, 0.8, 1)
    np.testing.assert_array_equal(lonely, [[-1, -1, 300], [-1, -1, -1]])


def test_a_higher_restart_keeps_the_walk_near_home():
    ring = Sampler(Graph.of(np.arange(500), (np.arange(500) + 1) % 500, 500).undirected())
    egos = np.arange(100, dtype=np.int32)
    near, far = (ring.draw(egos, np.zeros(101, int), egos[:0], 50, restart, 0) for restart in (0.8, 0.02))
    assert 4 < (near >= 0).sum(1).mean() < 10 < 20 < (far >= 0).sum(1).mean()
