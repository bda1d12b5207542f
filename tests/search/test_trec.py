from datetime import UTC, datetime

import ir_measures
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ripplecast.errors import InputError
from ripplecast.questions.search import trec
from ripplecast.questions.search.metrics import measure

ORACLE = {"ndcg10": ir_measures.nDCG @ 10, "map": ir_measures.AP, "p30": ir_measures.P @ 30, "mrr": ir_measures.RR}
PAIR = st.tuples(st.sampled_from("abc"), st.integers(0, 45).map(str))
TOPICS = """<top>
<num> Number: MB007 </num>
<title> bread &amp; butter prices </title>
<querytime> Tue Feb 08 12:30:27 +0000 2011 </querytime>
</top>
<top> <num> Number: MB120 </num> <query> 暴雨 </query> <querytweettime> 4194304000 </querytweettime> </top>
<top>
<num> Number: 301
<title> harbour dredging
<desc> Description: long
</top>
"""


@given(
    st.dictionaries(PAIR, st.integers(0, 9).map(float), min_size=60),
    st.dictionaries(PAIR, st.integers(0, 3), min_size=20),
)
def test_metrics_equal_ir_measures(scores, grades):
    run = pl.DataFrame([(*pair, score) for pair, score in scores.items()], ["id", "post_id", "score"], orient="row")
    judged = pl.DataFrame([(*pair, grade) for pair, grade in grades.items()], ["id", "post_id", "grade"], orient="row")
    qrels, docs = [ir_measures.Qrel(*row) for row in judged.rows()], [ir_measures.ScoredDoc(*row) for row in run.rows()]
    expected = {(m.query_id, m.measure): m.value for m in ir_measures.iter_calc(ORACLE.values(), qrels, docs)}
    ours = measure(run, judged)
    assert set(ours["id"]) == {query for (query, _), grade in grades.items() if grade}
    for row in ours.iter_rows(named=True):
        assert [row[name] for name in ORACLE] == pytest.approx([expected[row["id"], m] for m in ORACLE.values()])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_topics(tmp_path, encoding):
    (path := tmp_path / "topics.txt").write_text(TOPICS, encoding=encoding)
    assert trec.read_queries_table(path).rows() == [
        ("7", "bread & butter prices", datetime(2011, 2, 8, 12, 30, 27, tzinfo=UTC)),
        ("120", "暴雨", datetime(2010, 11, 4, 1, 42, 55, 657_000, tzinfo=UTC)),
        ("301", "harbour dredging", None),
    ]


@pytest.mark.parametrize(
    "content",
    ["7 0 007 2\r\n\r\n7\tQ0  b -2\r\n", "ID;Post ID;Grade\n7;007;2\n7;b;-2\n", "id,post_id,grade\n7,007,2\n7,b,0"],
)
def test_judgments_as_qrels_or_a_table(tmp_path, content):
    (path := tmp_path / "judged.txt").write_bytes(content.encode())
    assert trec.read_judgments(path).rows() == [("7", "007", 2), ("7", "b", 0)]


def test_a_run_round_trips_and_ir_measures_reads_it(tmp_path):
    ranked = pl.DataFrame({"id": ["1", "1"], "rank": [1, 2], "post_id": ["007", "b"], "score": [0.5, -1e-9]})
    trec.write_run(ranked, path := tmp_path / "our.run", "auto (feedback)")
    assert trec.read_candidates(path).rows() == [("1", ["007", "b"], [0.5, -1e-9])]
    assert [doc.doc_id for doc in ir_measures.read_trec_run(str(path))] == ["007", "b"]
    with pytest.raises(InputError, match="spaces"):
        trec.write_run(ranked.with_columns(id=pl.lit("a b")), path, "auto")


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (trec.read_judgments, "1 0 a 1\n1 0 b\n", "Line 2"),
        (trec.read_judgments, "id,post_id\n1,a\n", "no column `grade`"),
        (trec.read_candidates, "1 Q0 a 1 0.5 x\n1 Q0 b 2 high x\n", "score"),
        (trec.read_queries_table, "id,text\n1,a\n1,b\n", "used twice"),
        (trec.read_queries_table, "id,text\n,a\n", "no `id`"),
    ],
)
def test_bad_files_get_a_clear_message(tmp_path, read, content, message):
    (path := tmp_path / "file.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        read(path)
