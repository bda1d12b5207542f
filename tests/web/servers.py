"""A real server on a free loopback port, and what the tests send it."""

import json
import threading
from contextlib import contextmanager

import httpx

from ripplecast.jsonable import to_json
from ripplecast.web.server import listen, server

MARKUP = "<img/src=x>"
TOKEN = "a-token-of-24-characters"
FLOOD = """post_id,author_id,created_at,text,reposts
1,ann,2024-05-01T08:00:00Z,今晚暴雨，请注意安全 #暴雨#,12
2,bob,2024-05-01T09:00:00Z,The bridge is closed #flood,3
3,ann,2024-05-01T11:00:00Z,救援队已经到达,0
"""


@contextmanager
def serving(location, token=None):
    """A client of the server."""
    with listen("127.0.0.1", 0, token) as (listener, url):
        running = server(str(location), token)
        thread = threading.Thread(target=running.run, args=[[listener]])
        thread.start()
        try:
            with httpx.Client(base_url=url, timeout=300, trust_env=False) as client:
                yield client
        finally:
            running.should_exit = True
            thread.join()


def answer(response):
    assert response.is_success, response.text
    return response.json()


def refusal(response):
    return response.status_code, response.json()["field"]


def plain(value):
    return json.loads(to_json(value))


def upload(client, name, content, beside=None):
    where = {"name": name} | ({"upload": beside} if beside else {})
    return answer(client.post("/api/uploads", params=where, content=content))["upload"]


def ended(client, response):
    """The job that a request began, once it is over."""
    job = answer(response)
    assert (response.status_code, response.headers["location"]) == (202, f"/api/jobs/{job['id']}")
    while job["state"] in ("waiting", "running"):
        job = answer(client.get(response.headers["location"], params={"wait": 60}))
    return job
