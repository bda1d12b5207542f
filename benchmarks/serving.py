"""The server's latency, 32 clients during an import, and a large tree in Chromium.

python -m benchmarks.serving [POSTS | STORE]

A store's missing models are trained and kept. The import goes into a copy of it.
"""

import io
import itertools
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright

import ripplecast
from benchmarks.measure import serving, simulated_store
from ripplecast.learning.catalogue import QUESTIONS
from ripplecast.simulate import simulate

ASKED, LEADING, CLIENTS, IMPORTED, REPOSTS = 200, 20, 32, 100_000, 50_000
_ZOOM = """async (button) => {
  const started = performance.now();
  button.click();
  await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
  return performance.now() - started;
}"""


def requests(store):
    """For each question, its path and bodies. A tenth are about the most reposted posts, and the rest about any."""
    reposted = store.top_posts(100_000).filter(pl.col("held") > 0).drop_nulls("text")
    chosen = pl.concat([reposted[:LEADING], reposted[LEADING:].sample(ASKED - LEADING, seed=0)]).to_dicts()
    posts = [{"post": post["post_id"]} for post in chosen]
    drafts = [{"text": post["text"].split("#")[0] or "news", "author": post["author_id"]} for post in chosen]
    words = [" ".join(draft["text"].split()[:3]) if draft["text"].isascii() else draft["text"][:6] for draft in drafts]
    return {
        "popularity of a post": ("popularity", posts),
        "popularity of a draft": ("popularity", drafts),
        "spread": ("spread", posts),
        "influence": ("influence", posts),
        "search": ("search", [{"query": query} for query in words]),
        "hashtags": ("hashtags", drafts),
    }


def connect(url):
    return httpx.Client(base_url=f"{url}/api", timeout=None, trust_env=False)


def ask(client, path, body):
    """The status, and the milliseconds taken."""
    started = time.perf_counter()
    try:
        status = client.post(path, json=body).status_code
    except httpx.TransportError as error:
        status = type(error).__name__
    return status, 1000 * (time.perf_counter() - started)


def summary(replies):
    statuses, times = zip(*replies, strict=True)
    median, p95, most = np.percentile(times, [50, 95, 100])
    return f"median {median:.0f} ms, p95 {p95:.0f} ms, most {most:.0f} ms; statuses {dict(Counter(statuses))}"


def one_client(url, asked):
    with connect(url) as client:
        started = time.perf_counter()
        for path, bodies in asked.values():
            client.post(path, json=bodies[-1])
        client.get("top/hashtags")
        print(f"Every question is warm {time.perf_counter() - started:.1f} s after the start.", flush=True)
        for name, (path, bodies) in asked.items():
            print(f"{name}: {summary(ask(client, path, body) for body in bodies)}", flush=True)


def import_posts(client, posts):
    posts.write_parquet(file := io.BytesIO())
    upload = client.post("uploads", params={"name": "posts.parquet"}, content=file.getvalue()).json()["upload"]
    job = client.post("import", json={"upload": upload}).json()
    while job["state"] in ("waiting", "running"):
        job = client.get(f"jobs/{job['id']}", params={"wait": 60}).json()
    assert job["state"] == "done", job


def crowd(url, asked):
    """Clients ask without a pause, from before an import until its posts are being answered about."""
    mixed = [(path, bodies[turn]) for turn in range(ASKED) for path, bodies in asked.values()]
    more = simulate(IMPORTED, seed=2).posts.with_columns(pl.col("post_id", "parent_id", "root_id") + "-new")
    over = threading.Event()

    def keep_asking(number):
        turns = itertools.takewhile(lambda _: not over.is_set(), itertools.count(number * 37))
        with connect(url) as client:
            return [ask(client, *mixed[turn % len(mixed)]) for turn in turns]

    with ThreadPoolExecutor(CLIENTS) as pool, connect(url) as client:
        before, started = client.get("status").json()["posts"], time.perf_counter()
        replies = pool.map(keep_asking, range(CLIENTS))
        try:
            import_posts(client, more)
        finally:
            over.set()
        took, replies = time.perf_counter() - started, list(itertools.chain(*replies))
        assert client.get("status").json()["posts"] == before + IMPORTED
    print(f"{CLIENTS} clients during a {took:.0f} s import, {len(replies) / took:.0f} a second: {summary(replies)}")


def large_tree(location):
    ids = pl.int_range(REPOSTS + 1, eager=True).cast(pl.String)
    parents = (np.arange(REPOSTS) * np.random.default_rng(0).random(REPOSTS) ** 3).astype(int)
    posts = pl.DataFrame({"post_id": ids, "author_id": ids, "parent_id": ids.gather([None, *parents.tolist()])})
    ripplecast.open(location).import_(posts)
    with serving(location) as url, connect(url) as client, sync_playwright() as playwright:
        client.get("tree", params={"post": "0"}).raise_for_status()
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.route("**/api/{popularity,spread,influence}", lambda route: route.fulfill(json={"lacks": "Not timed."}))
        started = time.perf_counter()
        page.goto(f"{url}/#post?id=0")
        page.get_by_title("Show the whole tree").evaluate(_ZOOM)
        opened = time.perf_counter() - started
        zooms = [page.get_by_title("Zoom in").evaluate(_ZOOM) for _ in range(8)]
    print(f"A tree of {REPOSTS:,} reposts opens in {opened:.1f} s, and a zoom takes at most {max(zooms):.0f} ms.")


def main(source):
    store = simulated_store(int(source)) if source.isdigit() else ripplecast.open(source)
    for question in QUESTIONS:
        store.fitted(question)
    store.fitted("popularity", observe=0)
    asked = requests(store)
    with tempfile.TemporaryDirectory() as folder:
        with serving(shutil.copytree(store.storage.location, Path(folder, "copy"))) as url:
            one_client(url, asked)
            crowd(url, asked)
        large_tree(Path(folder, "tree"))


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "1000000")
