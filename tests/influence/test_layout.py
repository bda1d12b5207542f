import numpy as np
import polars as pl
import pytest

from ripplecast.questions.influence.deepinf.layout import Layout


@pytest.fixture
def folder(tmp_path):
    """Files as the paper's code expects them, in which an ego acts when two of its neighbours have."""
    rng = np.random.default_rng(0)
    upper = np.triu(rng.random((800, 6, 6)) < 0.6, 1)
    flags = np.zeros((800, 6, 2))
    flags[:, :-1, 0], flags[:, -1, 1] = rng.random((800, 5)) < 0.5, 1
    np.save(tmp_path / "adjacency_matrix.npy", (upper | upper.swapaxes(1, 2)).astype(np.float64))
    np.save(tmp_path / "influence_feature.npy", flags)
    np.save(tmp_path / "vertex_id.npy", rng.integers(5, size=(800, 6)))
    np.save(tmp_path / "label.npy", ((upper[..., -1] * flags[..., 0]).sum(1) >= 2).astype(int))
    np.save(tmp_path / "vertex_feature.npy", rng.random((5, 3)))
    (tmp_path / "deepwalk.emb_2").write_text("2 2\n3 0.5 -1e-2\n0 1 2\n")
    return tmp_path


def test_models_learn_from_the_papers_layout_without_a_store(folder, cli):
    rows = cli("deepinf", "evaluate", folder, "--model", "logistic", "--model", "svm", "--dimensions", 2, "--json").json
    assert [(row["model"], row["trained_on"], row["tested_on"]) for row in rows] == [
        ("logistic", 600, 100),
        ("svm", 600, 100),
    ]
    assert all(row["auc"] > 0.99 and row["f1"] > 0.95 for row in rows)
    np.testing.assert_allclose(
        Layout.read(folder, 2).vertices.embedding, [[1, 2], [0, 0], [0, 0], [0.5, -0.01], [0, 0]]
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "label.npy").unlink(), "lacks label.npy"),
        (lambda folder: (folder / "label.npy").write_text("0 1"), "not a whole NumPy array"),
        (lambda folder: np.save(folder / "label.npy", np.array([{}])), "not a whole NumPy array"),
        (lambda folder: np.save(folder / "label.npy", np.zeros(3)), "disagree"),
        (lambda folder: np.save(folder / "label.npy", np.zeros(800)), "both labels"),
        (lambda folder: np.save(folder / "vertex_id.npy", np.full((800, 6), 9)), "vertex_feature.npy"),
        (lambda folder: np.save(folder / "influence_feature.npy", np.zeros((800, 6, 2))), "last user"),
        (lambda folder: (folder / "deepwalk.emb_2").write_text("1 2\n0 one two\n"), "2 values"),
    ],
)
def test_a_damaged_folder_gets_a_clear_message(folder, cli, damage, message):
    damage(folder)
    outcome = cli("deepinf", "evaluate", folder, "--model", "logistic", "--dimensions", 2)
    assert outcome.status == 2 and message in outcome.err


def test_an_export_holds_the_stores_follows_in_the_papers_layout(store, cli, tmp_path):
    options = "--dimensions", 4, "--ego-size", 12, "--most-examples", 400
    wrote = cli("deepinf", "export", "--output", tmp_path / "out", *options, "--json", store=store).json
    names = "adjacency_matrix", "influence_feature", "vertex_id", "label"
    adjacency, flags, vertices, label = (np.load(tmp_path / "out" / f"{name}.npy") for name in names)
    assert adjacency.shape == (wrote["instances"], 12, 12) and label.mean() == pytest.approx(0.25, abs=0.07)
    assert (flags[..., 1] == (np.arange(12) == 11)).all() and not flags[:, -1, 0].any()
    assert (adjacency[:, -1] * flags[..., 0]).any(1).mean() > 0.95
    assert (tmp_path / "out" / "deepwalk.emb_4").read_text().startswith(f"{wrote['vertices'] + 1} 4\n0 ")

    users, follows = pl.read_csv(tmp_path / "out" / "vertices.csv")["user_id"], set(store.corpus.follows.rows())
    for seats, links in zip(vertices[:20], adjacency, strict=False):
        ids = users.gather(seats).to_list()
        np.testing.assert_array_equal(links, [[(a, b) in follows or (b, a) in follows for b in ids] for a in ids])
    np.testing.assert_array_equal(Layout.read(tmp_path / "out", 4).instances[:].adjacency, adjacency)
