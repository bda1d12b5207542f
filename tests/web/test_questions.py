"""HTTP gives the Python API's answers, and refuses bad input by its field."""

import pytest

from tests.web.servers import answer, plain, refusal, upload

DRAFT = "More bus news, and subway news too."
AT = "2024-03-20T08:00:00Z"


def test_each_question_is_answered_as_in_python(client, marked, leading):
    post, author = leading["post_id"], leading["author_id"]
    exposed = marked.influence(post)["user_id"][0]
    asked = [
        ("popularity", marked.popularity, {"post": post}),
        ("popularity", marked.popularity, {"text": DRAFT, "author": author, "at": AT}),
        ("popularity/curve", marked.popularity_curve, {"post": post}),
        ("popularity/compare", marked.compare_drafts, {"first": DRAFT, "second": "今晚暴雨", "at": AT}),
        ("popularity/volume", marked.volume_forecast, {"keyword": "news"}),
        ("spread", marked.spread, {"post": post, "top": 3}),
        ("spread", marked.spread, {"text": DRAFT, "author": author}),
        ("influence", marked.influence, {"post": post}),
        ("influence", marked.influence, {"post": post, "user": exposed}),
        ("search", marked.search, {"query": "bus 台风", "why": True, "at": AT, "fold": False}),
        ("hashtags", marked.hashtags, {"text": DRAFT, "author": author}),
    ]
    for path, method, body in asked:
        found = answer(client.post(f"/api/{path}", json=body))
        assert found
        assert found == plain(method(**body)), path


def test_each_batch_is_answered_as_in_python(client, marked, leading):
    members = marked.tree(leading["post_id"]).nodes["author_id"].to_list()
    drafts = [{"id": "a", "text": DRAFT, "created_at": AT}, {"id": "b", "text": "今晚暴雨", "created_at": AT}]
    asked = [
        ("popularity", marked.top_posts(3).select("post_id").to_dicts(), {}),
        ("popularity", drafts, {"observe": "0"}),
        ("spread", [{"id": "a", "users": members[:2]}, {"id": "b", "users": members[:4]}], {"top": 3}),
        ("influence", [{"id": user, "user_id": user, "users": members[:3], "at": AT} for user in members[3:6]], {}),
        ("search", [{"id": "a", "text": "bus"}, {"id": "b", "text": "台风", "at": AT}], {"top": 4}),
        ("hashtags", drafts, {"top": 2}),
    ]
    for question, rows, options in asked:
        found = answer(client.post(f"/api/{question}/batch", json={"rows": rows, **options}))
        assert len(found) >= len(rows)
        assert found == plain(marked.batch(question, rows, **options)), question


def test_the_overview_is_as_in_python(client, marked):
    views = {
        "status": marked.status,
        "volume": marked.volume,
        "top/posts": marked.top_posts,
        "top/hashtags": marked.top_hashtags,
        "rising": marked.rising,
        "influencers": marked.influencers,
        "popularity/hours": marked.best_hours,
        "models": marked.models,
    }
    for path, method in views.items():
        assert answer(client.get(f"/api/{path}")) == plain(method()), path


def test_a_trees_columns_link_each_repost_to_its_parent(client, marked, leading):
    nodes = answer(client.get("/api/tree", params={"post": leading["post_id"]}))["nodes"]
    whole = marked.tree(leading["post_id"]).nodes
    names = dict(whole.select("node", "name").rows())
    links = [(nodes["name"][parent], name) for parent, name in zip(nodes["parent"][1:], nodes["name"][1:], strict=True)]
    assert sorted(links) == sorted((names[parent], name) for parent, name in whole.select("parent", "name").rows()[1:])


def test_an_uploaded_picture_counts_as_its_file_does(client, marked, picture):
    body = {"images": [upload(client, picture.name, picture.read_bytes())]}
    assert answer(client.post("/api/hashtags", json=body)) == plain(marked.hashtags(images=[picture]))


def test_a_broken_picture_is_refused_under_the_name_it_came_with(client):
    body = {"text": DRAFT, "images": [upload(client, "street.jpg", b"not a picture")]}
    response = client.post("/api/popularity", json=body)
    assert refusal(response) == (422, "images")
    assert "street.jpg" in response.text
    assert "ripplecast-" not in response.text


def test_a_judgment_is_kept(client, marked, leading):
    answer(client.post("/api/judgments", json={"query": "ferry", "post_id": leading["post_id"], "grade": 2}))
    assert marked.judgments("ferry").select("post_id", "grade").rows() == [(leading["post_id"], 2)]
    assert answer(client.get("/api/judgments", params={"query": "ferry"})) == plain(marked.judgments("ferry"))


@pytest.mark.parametrize(
    ("path", "body", "status", "field"),
    [
        ("popularity", {"post": "absent"}, 404, "post"),
        ("popularity", {}, 422, "post"),
        ("popularity", {"post": "p0000", "horizon": "soon"}, 422, "horizon"),
        ("popularity", {"post": "p0000", "target": "fame"}, 422, "target"),
        ("popularity", {"post": "p0000", "hot": "very"}, 422, "hot"),
        ("popularity", {"post": "p0000", "model": "oracle"}, 404, "model"),
        ("popularity", {"text": "hi", "author": "nobody"}, 404, "author"),
        ("spread", {"post": "p0000", "top": 0}, 422, "top"),
        ("spread", {"post": "p0000", "colour": "red"}, 422, "colour"),
        ("influence", {"post": "p0000", "user": "nobody"}, 404, "user"),
        ("search", {}, 422, "query"),
        ("search", {"query": "bus", "since": "whenever"}, 422, "since"),
        ("search", {"query": "bus", "since": "2024-05-02", "at": "2024-05-01"}, 422, "since"),
        ("hashtags", {"text": " "}, 422, "text"),
        ("judgments", {"query": "bus", "post_id": "absent", "grade": 1}, 404, "post_id"),
        ("search/batch", {"rows": [{"id": "1", "text": "bus"}, {"id": "2"}]}, 422, "rows.1.text"),
        ("search/batch", {"rows": [{"id": "1", "text": "bus", "at": "whenever"}]}, 422, "rows"),
        ("train", {"question": "weather"}, 422, "question"),
        ("train", {"question": "spread", "model": "oracle"}, 404, "model"),
        ("train", {"question": "spread", "options": {"colour": 1}}, 422, "options.colour"),
        ("train", {"question": "spread", "observe": "1h"}, 422, "observe"),
        ("evaluate", {"question": "spread", "seeds": [-1]}, 422, "seeds.0"),
        ("import", {"upload": "absent"}, 404, "upload"),
        ("import", {"upload": "absent", "timezone": "Mars/Olympus"}, 422, "timezone"),
    ],
)
def test_bad_input_is_refused_by_its_field(client, path, body, status, field):
    assert refusal(client.post(f"/api/{path}", json=body)) == (status, field)


@pytest.mark.parametrize(
    "content", [b"{", b"[]", b"\xff\xfe\xfd", b"[" * 100_000, b'{"query": "\\ud800"}'], ids=lambda raw: repr(raw[:12])
)
def test_a_body_that_is_not_sound_json_is_refused(client, content):
    response = client.post("/api/search", content=content, headers={"Content-Type": "application/json"})
    assert response.status_code in (400, 422)
    assert response.json()["field"] in ("body", "query")
