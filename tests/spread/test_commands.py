import polars as pl
import pytest

import ripplecast
from ripplecast.errors import has_extra
from ripplecast.questions.spread.reasons import REASONS


@pytest.fixture(scope="module")
def small(plant, tmp_path_factory):
    """The asked post is `c0008-000`, by `star`, and `relay` has reposted it."""
    cascades = [["star", "fan"]] * 2 + [[f"x{n}", "relay", "echo"] for n in range(3)] + [["y", "gourmet"]] * 2
    texts = ["hello"] * 5 + ["spicy noodles"] * 2 + ["nothing", "spicy noodles again"]
    store = ripplecast.open(tmp_path_factory.mktemp("spread") / "store")
    store.import_(pl.DataFrame(plant.posts([*cascades, ["z", "drifter"], ["star", "relay"]], texts)))
    store.import_(pl.DataFrame({"follower_id": ["lurker", "friend"], "followee_id": ["star", "relay"]}))
    store.import_(pl.DataFrame({"user_id": ["star", "fan"], "name": ["明星", "[bold]Fan"]}))
    return store


def test_each_reason_is_the_planted_one(small):
    answer = small.spread("c0008-000", top=20)
    reasons = {
        user: tuple(rest) for user, *rest in answer["user_id", "reason_key", "reason_name", "reason_count"].rows()
    }
    assert reasons["fan"] == ("reposts_author", "明星", 2)
    assert reasons["echo"] == ("reposts_after", "relay", 3)
    assert reasons["lurker"] == ("follows_author", "明星", None)
    assert reasons["friend"] == ("follows_member", "relay", None)
    assert reasons["gourmet"] == ("similar_text", None, 2)
    assert reasons["drifter"] == ("active", None, 1)
    assert reasons["x0"] == ("frequent", None, 1)
    assert answer.filter(user_id="fan")["reason"].item() == "joined 2 of 明星's cascades"
    assert set(answer["reason_key"]) <= set(REASONS)
    assert not {"star", "relay"} & set(reasons)
    assert answer.equals(small.spread("c0008-001", top=20))


def test_a_post_is_answered_readably(cli, small):
    out = cli("spread", "c0008-000", store=small).out
    assert "[bold]Fan" in out
    assert "people the store has never seen" in out
    assert "Answered by auto (votes)" in out


def test_a_draft_takes_its_authors_name(cli, small):
    rows = cli("spread", "--text", "hello", "--author", "明星", "--top", 3, "--json", store=small).json
    assert len(rows) == 3
    assert "fan" in [row["user_id"] for row in rows]
    assert small.spread(text="spicy noodles")["user_id"][0] in ("gourmet", "y")


def test_a_batch_goes_through_files(cli, small, tmp_path):
    (tmp_path / "in.csv").write_text('id,users\n007,"[""x0"", ""relay""]"\n2,"[""nobody""]"\n', "utf-8")
    done = cli("spread", "--input", tmp_path / "in.csv", "--output", tmp_path / "out.parquet", "--top", 2, store=small)
    assert done.status == 0, done.err
    answers = pl.read_parquet(tmp_path / "out.parquet")
    assert answers["id", "rank"].rows() == [("007", 1), ("007", 2), ("2", 1), ("2", 2)]
    assert answers["user_id"][0] == "echo"
    assert answers["note"].is_null().to_list() == [True, True, False, False]
    assert small.batch("spread", answers.select("id").clear()).is_empty()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give one of"),
        (["c0008-000", "--text", "hi"], "Give one of"),
        (["missing"], "no post `missing`"),
        (["--text", "hi", "--author", "nobody"], "no user `nobody`"),
        (["c0008-000", "--top", "0"], "`top`"),
        (["--topics", "--model", "auto"], "learns no topics"),
    ],
)
def test_bad_usage_gets_one_message(cli, small, arguments, message):
    done = cli("spread", *arguments, store=small)
    assert done.status == 2
    assert message in done.err


@pytest.mark.skipif(not has_extra("neural"), reason="needs the neural extra")
def test_tans_topics_and_ablations_are_shown(cli, store):
    quick = ["--model", "tan", "--encoder", "corpus", "--epochs", 1, "--layers", 1, "--topics", 2, "--device", "cpu"]
    assert cli("train", "spread", *quick, store=store).status == 0
    topics = cli("spread", "--topics", "--json", store=store).json
    assert [topic["topic"] for topic in topics] == [1, 2]
    assert all(topic["words"] and topic["names"] for topic in topics)
    table = cli("evaluate", "spread", *quick, "--ablate", "--json", store=store).json
    ablations = ["tan: one topic", "tan: added positions", "tan: no decay", "tan: no text"]
    assert [row["model"] for row in table] == ["naive", "tan", *ablations]
    assert len({row["mrr"] for row in table}) >= 5
