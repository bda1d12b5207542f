import networkx as nx
import numpy as np
import polars as pl
import pytest

from ripplecast.corpus.trees import repost_tree
from ripplecast.errors import InputError, NotFound
from tests.overview.posts import corpus_of, post


def repost(post_id, author, seconds, parent=None, **more):
    return post(post_id, author, seconds, root_id="o", parent_id=parent, **more)


def tree_of(*reposts, **original):
    return repost_tree(corpus_of([post("o", "author", 0, **original), *reposts]), "o", top=1000)


def parents(tree):
    return dict(tree.edges().select("target", "source").rows())


@pytest.mark.parametrize("seed", range(8))
def test_figures_equal_networkx_on_random_trees(seed):
    rng = np.random.default_rng(seed)
    ids, graph, rows = ["o"], nx.DiGraph(), []
    for number in range(int(rng.integers(5, 120))):
        parent, author = ids[-1 - int(rng.integers(min(len(ids), 1 + 3 * seed)))], f"u{rng.integers(25)}"
        ids.append(f"r{number}")
        graph.add_node(ids[-1], author=author)
        graph.add_edge(parent, ids[-1])
        rows.append(repost(ids[-1], author, 1 + number, parent))
    tree, depths = tree_of(*rows), nx.shortest_path_length(graph, "o")
    assert tree.depth == max(depths.values())
    assert tree.breadth == max(len(layer) for layer in nx.bfs_layers(graph, "o"))
    assert tree.structural_virality == pytest.approx(nx.average_shortest_path_length(graph.to_undirected()))
    order = dict(tree.nodes.select("id", "order").rows())
    for node, depth, descendants in tree.nodes.select("id", "depth", "descendants").rows():
        assert depth == depths[node]
        below = sorted(order[other] - order[node] for other in nx.descendants(graph, node))
        assert below == list(range(1, descendants + 1))

    authors, expected = nx.get_node_attributes(graph, "author"), {}
    for author in set(authors.values()):
        own = {node for node in authors if authors[node] == author}
        others = {authors[child] for node in own for child in graph[node]} - {author}
        downstream = set().union(*(nx.descendants(graph, node) for node in own)) - own
        if others:
            expected[author] = (len(others), len(downstream), len(own) > 1)
    found = tree.spreaders.select("author_id", "accounts", "downstream", "repeat").rows()
    assert {author: tuple(rest) for author, *rest in found} == expected
    assert tree.spreaders["accounts"].is_sorted(descending=True)


def test_a_very_deep_chain():
    count = 20_000
    tree = tree_of(*(repost(f"r{n}", f"u{n}", 1 + n, f"r{n - 1}" if n else "o") for n in range(count)))
    assert (tree.depth, tree.breadth, tree.half_time) == (count, 1, count / 2)
    assert tree.structural_virality == pytest.approx((count + 2) / 3)
    assert tree.growth.height == 200
    assert tree.growth["reposts"][-1] == count


def test_chains_find_the_latest_earlier_repost_by_name():
    tree = tree_of(
        repost("b1", "b", 60),
        repost("b2", "b", 120),
        repost("c", "c", 180, chain=["B"]),
        repost("b3", "b", 240),
        repost("a", "d", 180, chain=["C", "B"]),  # in the same minute as its parent, and with a lower id
        repost("e", "e", 300, chain=["AUTHOR"]),
    )
    assert parents(tree) == {"b1": "o", "b2": "o", "b3": "o", "c": "b2", "a": "c", "e": "o"}
    assert (tree.inferred, tree.accounts, tree.repeat_reposters) == (0, 4, 1)


def test_reposting_ones_own_repost_many_times_makes_a_fan_not_a_ladder():
    again = [repost(f"again{n}", "a", 10 + n, chain=["A"]) for n in range(5)]
    assert parents(tree_of(repost("a", "a", 1), *again)) == {"a": "o"} | {row["post_id"]: "a" for row in again}


def test_names_without_rows_become_one_inferred_node_each():
    tree = tree_of(
        repost("a", "a", 1),
        repost("x", "x", 2, chain=["丙", "乙", "A", "不再读"]),
        repost("y", "y", 3, "o", chain=["丙"]),
        repost("z", "z", 4, chain=["丁"]),
    )
    absent = {"inferred:丙": "inferred:乙", "inferred:乙": "a", "inferred:丁": "o"}
    assert parents(tree) == {"a": "o", "x": "inferred:丙", "y": "inferred:丙", "z": "inferred:丁", **absent}
    assert (tree.held, tree.inferred, tree.depth) == (4, 3, 4)
    assert tree.spreaders.select("name", "accounts", "inferred").row(0) == ("丙", 2, True)


def test_a_stated_parent_gives_way_only_to_a_chain_that_runs_through_it():
    tree = tree_of(
        repost("a", "a", 1, "o"),
        repost("b", "b", 2, "a"),
        repost("c", "c", 3, "a", chain=["B", "A"]),
        repost("d", "d", 4, "a", chain=["B"]),
        repost("e", "e", 5, "deleted"),
    )
    assert parents(tree) == {"a": "o", "b": "a", "c": "b", "d": "a", "e": "deleted", "deleted": "o"}


@pytest.mark.parametrize("seed", range(15))
def test_any_tangle_of_links_gives_a_tree_with_every_repost(seed):
    rng = np.random.default_rng(seed)
    rows = [
        repost(
            f"r{number}",
            str(rng.choice(list("abcd"))),
            int(rng.integers(3)),
            f"r{rng.integers(35)}" if rng.random() < 0.4 else None,
            chain=rng.choice(list("ABCDEFG"), rng.integers(5)).tolist(),
        )
        | ({"created_at": None} if rng.random() < 0.1 else {})
        for number in range(30)
    ]
    tree = tree_of(*rows)
    graph = nx.DiGraph(tree.edges().select("source", "target").rows())
    assert nx.is_arborescence(graph)
    assert len(graph) == 31 + tree.inferred
    assert dict(tree.nodes.select("id", "depth").rows()) == nx.shortest_path_length(graph, "o")


def test_a_fragment_gives_no_figure_of_the_whole():
    rows = [repost("a", "a", 5, "o"), repost("b", "b", 9, "a"), repost("c", "c", 9, "a")]
    fragment, whole = tree_of(*rows, reposts=500), tree_of(*rows, reposts=4)
    assert (fragment.depth, fragment.breadth, fragment.structural_virality, fragment.half_time) == (None,) * 4
    assert (fragment.held, fragment.counted, fragment.depth_seen) == (3, 500, 2)
    assert "3 of 500" in fragment.notes[0]
    assert (whole.depth, whole.breadth, whole.half_time, whole.notes) == (2, 2, 9, [])
    assert "at least 1,000,000" in tree_of(*rows, reposts=1_000_000, platform="weibo").notes[0]


def test_a_missing_original_is_a_stub_that_any_repost_leads_to():
    corpus = corpus_of([repost("a", "a", 5), repost("b", "b", 9, "a")])
    for asked in ("o", "b"):
        tree = repost_tree(corpus, asked)
        assert (tree.post_id, tree.nodes["role"][0], tree.held, tree.structural_virality) == ("o", "stub", 2, None)
    with pytest.raises(NotFound):
        repost_tree(corpus, "nothing")


def test_retweets_that_all_name_the_original_have_no_known_shape():
    rows = [repost(name, name, 5, "o") for name in "abc"]
    assert tree_of(*rows, platform="twitter").structural_virality is None
    assert tree_of(*rows, platform="weibo").structural_virality == 1.5


@pytest.mark.parametrize(("kind", "held"), [("original", 0), ("reply", 0), ("repost", 1)])
def test_a_post_on_its_own(kind, held, tmp_path):
    tree = repost_tree(corpus_of([post("p", None, 0, kind=kind)]), "p")
    assert (tree.held, tree.structural_virality, tree.spreaders.height) == (held, None, 0)
    tree.export(tmp_path / "tree.gexf")
    assert len(nx.read_gexf(tmp_path / "tree.gexf")) == 1 + held


def test_no_dates_are_shown_without_a_calendar():
    tree = tree_of(repost("a", "a", 5, no_calendar=True), no_calendar=True)
    assert (tree.first_repost, tree.growth.row(0), tree.nodes["created_at"].count()) == (None, (5, None, 1), 0)


@pytest.mark.parametrize(("suffix", "read"), [("gexf", nx.read_gexf), ("graphml", nx.read_graphml)])
def test_graph_files_keep_text_as_text(tmp_path, suffix, read):
    text = '=1+1 <b a="c">&amp; 你好\n\t]]>{}😀'
    tree = tree_of(repost('<"a">', "a&b", 5, "o", text=text + "\x00"), repost("b", "b", 9, chain=["<乙>", "A&B"]))
    tree.export(tmp_path / f"tree.{suffix}")
    graph = read(tmp_path / f"tree.{suffix}")
    assert graph.is_directed()
    assert {child: parent for parent, child in graph.edges} == parents(tree)
    node = graph.nodes['<"a">']
    assert (node["text"], node["label"], node["descendants"], node["key"]) == (text + "\ufffd", "A&B", 2, True)


def test_the_edge_table_runs_no_formula(tmp_path):
    tree = tree_of(repost("a", "a", 5, "o", text="=1+1"))
    tree.export(tmp_path / "edges.csv")
    edges = pl.read_csv(tmp_path / "edges.csv")
    assert edges.select("source", "target").rows() == [("o", "a")]
    assert not edges["text"][0].startswith("=")
    with pytest.raises(InputError, match="gexf"):
        tree.export(tmp_path / "tree.png")
