import io
from datetime import timedelta

import ir_measures
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import ripplecast
from ripplecast.errors import InputError
from ripplecast.learning.splits import Plan
from ripplecast.questions.search.models import auto
from ripplecast.questions.search.query import read_queries
from ripplecast.questions.search.question import QUESTION, SearchTask
from ripplecast.tables.files import write_table
from ripplecast.text.encoders import CrossEncoder


@pytest.fixture
def own_store(simulation, tmp_path):
    """Simulated posts with no judgments, where the `cli` fixture looks."""
    store = ripplecast.open(tmp_path / "store")
    store.import_(simulation.posts)
    return store


def test_auto_beats_bm25_without_judgments_and_more_with_them(store, tmp_path):
    table = store.evaluate("search", ["feedback", "auto"], export=tmp_path)
    naive, feedback, learned = table.rows(named=True)
    assert naive["ndcg10"] + 0.1 < feedback["ndcg10"] < learned["ndcg10"]
    assert learned["p"] < 0.05 and learned["tested_on"] == store.corpus.queries.height
    qrels = [ir_measures.Qrel(*row) for row in store.corpus.judgments.rows()]
    run = ir_measures.read_trec_run(str(tmp_path / "auto.run"))
    assert ir_measures.AP.calc_aggregate(qrels, run) == pytest.approx(learned["map"])


def test_no_fold_is_taught_what_it_is_asked(store):
    folds = list(QUESTION.folds(store.corpus, SearchTask(), Plan()))
    assert sorted(name for fold in folds for name in fold.asked["id"]) == store.corpus.queries["id"].to_list()
    for fold in folds:
        assert not set(fold.asked["id"]) & set(fold.past.judgments["id"]) and fold.present.judgments.is_empty()


def test_trees_join_in_and_reasons_add_up_to_the_score(own_store, simulation, monkeypatch):
    monkeypatch.setattr(auto, "_LEAST_FOR_TREES", (5, 20))
    own_store.train("search", queries=simulation.queries, judgments=simulation.judgments)
    model = ripplecast.open(own_store.storage.location).fitted("search").model
    pool = model.pool(own_store.corpus, next(read_queries(own_store.corpus, simulation.queries)))
    scores, moves = model.predict(pool), model.explain(pool, np.arange(len(pool)))
    assert model.trees.gain.sum() > 0
    assert sum(moves.values()) == pytest.approx(scores - scores.mean(), abs=1e-4)


def test_how_long_before_the_query_a_post_was_written_never_counts(store):
    asked = store.corpus.queries.head(3).with_columns(at=store.corpus.newest)
    later = asked.with_columns(pl.col("at") + timedelta(days=400))
    assert_frame_equal(store.batch("search", asked), store.batch("search", later))


def test_judging_at_the_terminal_feeds_training(own_store, simulation, cli, monkeypatch):
    query = simulation.queries["text"][1]
    first = own_store.search(query)
    assert first["model"][0] == "auto (feedback)"
    monkeypatch.setattr("sys.stdin", io.StringIO("0\nmaybe\n\n2\n"))
    assert cli("judge", query, "--json").json["judged"] == 2
    monkeypatch.setattr("sys.stdin", io.StringIO("1\nq\n"))
    assert "Kept 1" in cli("judge", f" {query.upper()}").out
    own_store.judge(query, first["post_id"][1], 2)
    kept = dict(own_store.judgments(query).select("post_id", "grade").iter_rows())
    assert kept == dict(zip(first["post_id"], (0, 2, 2), strict=False))

    assert cli("train", "search", "--json").json["examples"] == 1
    after = dict(own_store.search(query, 100).select("post_id", "score").iter_rows())
    assert after[first["post_id"][2]] - after[first["post_id"][0]] > first["score"][2] - first["score"][0]
    for post, grade in (("nothing", 1), (first["post_id"][0], 3)):
        with pytest.raises(InputError):
            own_store.judge(query, post, grade)


def test_candidates_are_reordered_and_nothing_else_is_returned(own_store, simulation, cli, tmp_path):
    queries, qrels, given, output = (tmp_path / name for name in ("q.csv", "qrels", "given.run", "out.run"))
    write_table(simulation.queries, queries)
    qrels.write_text("".join(f"{query} 0 {post} {grade}\n" for query, post, grade in simulation.judgments.rows()))
    offered = simulation.judgments.sort("post_id").select("id", "post_id").rows()
    unusable = [("q00", "absent"), ("q00", simulation.posts["post_id"][-1])]
    given.write_text("".join(f"{q} Q0 {post} 1 {-n} x\n" for n, (q, post) in enumerate(offered + unusable)))
    assert cli("train", "search", "--queries", queries, "--judgments", qrels, "--candidates", given).status == 0

    def ask(model):
        options = "--input", queries, "--output", output, "--candidates", given, "--top", 99, "--model", model
        assert cli("search", *options).status == 0
        return list(ir_measures.read_trec_run(str(output)))

    naive, learned = ask("naive"), ask("auto")
    assert [doc[:2] for doc in naive] == sorted(offered) == sorted(doc[:2] for doc in learned)
    judged = list(ir_measures.read_trec_qrels(str(qrels)))
    assert ir_measures.AP.calc_aggregate(judged, learned) > ir_measures.AP.calc_aggregate(judged, naive) + 0.2
    assert own_store.fitted("search").card.examples == 0


def test_the_command_prints_hits_with_their_reasons(store, simulation, cli):
    words = simulation.queries["text"][1].split()
    hits = cli("search", *words, "--top", 3, "--why", "--links", "--json", store=store).json
    printed = cli("search", *words, "--top", 3, "--why", "--links", store=store).out
    assert len(hits) == 3 and all("https://" in hit["text"] for hit in hits)
    assert hits[0]["post_id"] in printed and hits[0]["reasons"][0]["text"] in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["search"], "Give a query"),
        (["search", "bus", "--candidates", "x.run"], "needs --input"),
        (["search", "--input", "x.csv", "--lang", "zh"], "for one query"),
        (["search", "--input", "missing.csv"], "missing.csv"),
        (["train", "search", "--queries", "x.csv"], "needs --judgments"),
        (["evaluate", "search"], "ripplecast judge"),
    ],
)
def test_misuse_exits_with_2(own_store, cli, arguments, message):
    outcome = cli(*arguments)
    assert outcome.status == 2 and message in outcome.err


def test_semantic_caches_embeddings_and_crosses_only_english(own_store, simulation, tiny_bert, monkeypatch):
    crossed, real = [], CrossEncoder.score
    monkeypatch.setattr(
        CrossEncoder, "score", lambda self, query, *rest: crossed.append(query) or real(self, query, *rest)
    )
    own_store.train("search", "semantic", encoder=tiny_bert, cross_encoder=tiny_bert)
    chinese, english = simulation.queries["text"][:2]
    for query in (chinese, english):
        hits = own_store.search(query, model="semantic", why=True)
        assert "meaning" in hits["reasons"].explode().struct.field("key")
    assert crossed == [english]
    assert list((own_store.corpus.cache / "embeddings").glob("*.sqlite"))
