"""Who may ask, how much, and that nothing asked can name a file."""

import http.client
import json
import os
import signal
import subprocess
import sys

import httpx
import pytest

from ripplecast.web import bodies, guard
from tests.web.servers import TOKEN, answer, refusal, serving, upload


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("guarded") / "store") as client:
        yield client


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1", "[::1]:8000", "LOCALHOST"])
def test_loopback_names_are_answered(empty, host):
    assert answer(empty.get("/api/status", headers={"Host": host, "Origin": f"http://{host}"}))["posts"] == 0


@pytest.mark.parametrize("host", ["site.example", "localhost.example", "127.0.0.1.example", "localhost@site.example"])
@pytest.mark.parametrize("path", ["/", "/api/status"])
def test_another_host_name_is_refused(empty, host, path):
    assert refusal(empty.get(path, headers={"Host": host})) == (403, "Host")


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://site.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
@pytest.mark.parametrize(("method", "path"), [("GET", "status"), ("POST", "uploads?name=a.csv"), ("OPTIONS", "train")])
def test_another_site_can_neither_read_nor_write(empty, headers, method, path):
    response = empty.request(method, f"/api/{path}", headers=headers)
    assert refusal(response) == (403, "Origin")
    assert "access-control-allow-origin" not in response.headers


def test_pages_may_load_nothing_from_elsewhere_nor_be_framed(empty):
    policy = empty.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy


def test_a_token_is_needed_by_every_operation(tmp_path):
    with serving(tmp_path / "store", TOKEN) as client:
        for path, methods in answer(client.get("/openapi.json"))["paths"].items():
            for method in methods:
                assert refusal(client.request(method, path)) == (401, "Authorization")
        assert client.get("/api/status", headers={"Authorization": f"Bearer {TOKEN}x"}).status_code == 401
        assert answer(client.get("/api/status", headers={"Authorization": f"Bearer {TOKEN}", "Host": "office:8000"}))


@pytest.mark.parametrize(
    ("options", "advice"), [(["--host", "0.0.0.0"], "needs --token"), (["--token", "short"], "16 or more")]
)
def test_serve_will_not_start_unprotected(cli, monkeypatch, options, advice):
    monkeypatch.delenv("RIPPLECAST_TOKEN", raising=False)
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("It tried to listen."))
    outcome = cli("serve", *options)
    assert outcome.status == 2
    assert advice in outcome.err


def test_serve_listens_on_loopback_and_leaves_no_upload_behind(tmp_path):
    command = [sys.executable, "-m", "ripplecast", "serve", "--port", "0", "--json", "--store", tmp_path / "store"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env={**os.environ, "TMPDIR": str(tmp_path)}) as server:
        try:
            with httpx.Client(base_url=json.loads(server.stdout.readline())["url"], trust_env=False, timeout=60) as own:
                assert own.base_url.host == "127.0.0.1"
                upload(own, "posts.csv", b"text")
                assert list(tmp_path.rglob("*.csv"))
        finally:
            server.send_signal(signal.SIGINT)
    assert (server.returncode, list(tmp_path.rglob("*.csv"))) == (0, [])


def test_a_port_in_use_is_named(cli, empty):
    outcome = cli("serve", "--port", empty.base_url.port)
    assert outcome.status == 2
    assert "Try another --port" in outcome.err


def test_no_request_can_name_a_file(empty, tmp_path):
    (file := tmp_path / "private.png").write_bytes(b"private")
    path = str(file)[-100:]
    asked = [
        ("hashtags", {"images": [path]}, (404, "images")),
        ("popularity", {"images": [path]}, (404, "images")),
        ("hashtags/batch", {"rows": [{"id": "1", "images": [path]}]}, (404, "rows.0.images")),
        ("search/batch", {"rows": path}, (422, "rows")),
        ("import", {"upload": path}, (404, "upload")),
        ("report", {"output": path}, (422, "output")),
        ("evaluate", {"question": "spread", "options": {"export": path}}, (422, "options.export")),
        ("train", {"question": "search", "options": {"queries": path}}, (422, "options.queries")),
        ("train", {"question": "hashtags", "options": {"encoder": path}}, (422, "options.encoder")),
    ]
    for route, body, refused in asked:
        assert refusal(empty.post(f"/api/{route}", json=body)) == refused, route
    assert empty.get("/app/pages/%2e%2e/main.js").status_code == 200
    assert empty.get("/app/%2e%2e/guard.py").status_code == 404


def test_an_uploads_name_is_never_a_path(empty, tmp_path):
    for name in (str(tmp_path / "a.csv"), f"../../../../..{tmp_path}/b.csv"):
        upload(empty, name, b"text")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("path", ["/api/search", "/api/uploads?name=a.csv"])
def test_a_body_declared_too_large_is_refused_before_it_is_sent(empty, path):
    connection = http.client.HTTPConnection(empty.base_url.host, empty.base_url.port, timeout=60)
    connection.request("POST", path, headers={"Content-Length": str(guard.MOST_UPLOAD_BYTES + 1)})
    assert connection.getresponse().status == 413
    connection.close()


@pytest.mark.parametrize("path", ["/api/search", "/api/uploads?name=a.csv"])
def test_a_body_of_no_declared_length_is_cut_off(empty, monkeypatch, path):
    monkeypatch.setattr(guard, "MOST_JSON_BYTES", 1_000)
    monkeypatch.setattr(guard, "MOST_UPLOAD_BYTES", 1_000)
    assert refusal(empty.post(path, content=iter([b" " * 600] * 2))) == (413, "body")


@pytest.mark.parametrize(("rows", "top"), [(bodies.MOST_ROWS + 1, 1), (501, 1_000)])
def test_a_batch_that_is_too_large_is_refused(empty, rows, top):
    body = {"rows": [{"id": "1", "text": "bus"}] * rows, "top": top}
    assert refusal(empty.post("/api/search/batch", json=body)) == (413, "rows")


def test_an_empty_store_says_what_it_lacks(empty):
    response = empty.post("/api/search", json={"query": "bus"})
    assert refusal(response) == (409, None)
    assert "ripplecast import" in response.json()["error"]
