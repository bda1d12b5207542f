"""Imports, training, backtests and reports over HTTP, and a server that keeps up with its store."""

import io
import zipfile

import polars as pl
import pytest

import ripplecast
from ripplecast.web import warm
from tests.web.servers import FLOOD, answer, ended, plain, refusal, serving, upload

TAGGED = [
    {"post_id": f"t{n}", "created_at": f"2024-05-{2 + n // 4:02}T0{n % 4}:00Z", "text": f"{word} {n} #{word}s"}
    for n, word in enumerate(["river", "storm", "river"] * 30)
]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return ripplecast.open(tmp_path_factory.mktemp("jobs") / "store")


@pytest.fixture(scope="module")
def client(store):
    with serving(store.storage.location) as client:
        assert answer(client.get("/api/status"))["posts"] == 0
        assert imported(client, {"crawl/flood.csv": FLOOD})["state"] == "done"
        yield client


def imported(client, files, **options):
    held = None
    for name, content in files.items():
        held = upload(client, name, content, held)
    return ended(client, client.post("/api/import", json={"upload": held, **options}))


def found(client, query):
    return [row["post_id"] for row in answer(client.post("/api/search", json={"query": query}))]


def test_a_first_question_trains_its_model_and_an_import_is_picked_up(client, store):
    assert found(client, "暴雨") == ["1"]
    assert ("search", "auto") in [(card.question, card.name) for card in store.saved_models()]
    table = "编号,正文\n4,地铁停运\n".encode("gbk")
    job = imported(client, {"表/自制.csv": table, "notes.txt": "hello"}, map={"post_id": "编号", "text": "正文"})
    assert {row["file"]: row["posts"] for row in job["result"]} == {"表/自制.csv": 1, "notes.txt": 0}
    assert found(client, "地铁") == ["4"]


def test_an_import_by_another_program_is_picked_up(client, store):
    assert found(client, "ferry") == []
    store.import_(pl.DataFrame({"post_id": ["5"], "text": ["The ferry is running"]}))
    assert found(client, "ferry") == ["5"]


def test_a_large_store_answers_from_the_old_version_until_the_new_is_warm(client, store, monkeypatch):
    current = warm.Warm(store.storage.location)
    before = len(current.current().corpus)
    monkeypatch.setattr(warm, "SMALL", 0)
    seen_meanwhile = []
    monkeypatch.setattr(warm, "warm_up", lambda _: seen_meanwhile.append(len(current.current().corpus)))
    store.import_(pl.DataFrame({"post_id": ["6"], "text": ["Schools are shut"]}))
    current.renew()
    assert (seen_meanwhile, len(current.current().corpus)) == ([before], before + 1)


def test_a_new_model_is_picked_up(client, store):
    def examples():
        return answer(client.post("/api/hashtags", json={"text": "暴雨", "model": "naive"}))[0]["examples"]

    store.import_(pl.DataFrame(TAGGED))
    job = ended(client, client.post("/api/train", json={"question": "hashtags", "model": "naive"}))
    assert job["result"]["examples"] == examples()
    store.import_(pl.DataFrame({"post_id": ["7"], "text": ["Boats wanted #flood"]}))
    assert store.train("hashtags", "naive").examples == examples() == job["result"]["examples"] + 1


def test_an_impatient_client_is_sent_the_training_job(client):
    def ask():
        return client.post("/api/search", json={"query": "暴雨", "model": "naive"}, headers={"Prefer": "respond-async"})

    assert ended(client, ask())["state"] == "done"
    assert answer(ask())[0]["model"] == "naive"


def test_a_zip_is_read_and_a_dry_run_keeps_nothing(client, store):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("more.csv", "post_id,text\n8,Roads are dry\n")
    job = imported(client, {"crawl.zip": packed.getvalue()}, dry_run=True)
    assert [(row["file"], row["added"]) for row in job["result"]] == [("crawl.zip/more.csv", 1)]
    assert "8" not in store.table("posts")["post_id"]


def test_a_failed_import_names_the_clients_file(client):
    job = imported(client, {"broken.parquet": b"PAR1 and no more"})
    assert job["state"] == "failed"
    assert job["error"].startswith("Could not read broken.parquet:")
    assert "ripplecast-" not in str(job)


def test_an_uploaded_table_cannot_name_a_picture_on_the_server(client, store, tmp_path):
    (private := tmp_path / "private.png").write_bytes(b"private")
    assert imported(client, {"posts.csv": f"post_id,text,images\n9,Look,{private}\n"})["state"] == "done"
    assert not store.table("posts").filter(post_id="9")["images"].to_list()[0]


def test_an_upload_is_used_up(client):
    body = {"upload": upload(client, "flood.csv", FLOOD)}
    assert ended(client, client.post("/api/import", json=body))["state"] == "done"
    assert refusal(client.post("/api/import", json=body)) == (404, "upload")


def test_a_backtest_equals_pythons(client, store):
    store.import_(pl.DataFrame(TAGGED))
    job = ended(client, client.post("/api/evaluate", json={"question": "hashtags", "models": ["naive-bayes"]}))
    ours, theirs = pl.DataFrame(job["result"]["table"]), store.evaluate("hashtags", ["naive-bayes"])
    scores = ["model", *job["result"]["metrics"]]
    assert plain(ours.select(scores)) == plain(theirs.select(scores))


def test_thin_data_fails_a_job_with_the_reason(client):
    job = ended(client, client.post("/api/train", json={"question": "spread"}))
    assert job["state"] == "failed"
    assert "repost" in job["error"]
    assert refusal(client.get(f"/api/jobs/{job['id']}/report")) == (404, "id")


def test_a_cancelled_job_leaves_the_next_to_run(client):
    first, second, third = (client.post("/api/report", json={"language": "zh"}) for _ in range(3))
    assert [answer(client.delete(one.headers["location"]))["state"] for one in (second, first)] == ["cancelled"] * 2
    job = ended(client, third)
    report = client.get(f"/api/jobs/{job['id']}/report")
    assert len(report.content) == job["result"]["bytes"]
    assert '<html lang="zh">' in report.text
