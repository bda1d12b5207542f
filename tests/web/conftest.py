from dataclasses import replace

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import ripplecast
from ripplecast.learning.catalogue import QUESTIONS
from ripplecast.simulate import simulate
from tests.web.browsing import Tab
from tests.web.servers import MARKUP, serving


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("web")


@pytest.fixture(scope="session")
def marked(folder):
    """A small trained store with markup in every name, text and hashtag."""
    made = simulate(1_500)
    posts = made.posts.with_columns(
        text=MARKUP + pl.col("text") + " </script><!--", hashtags=pl.col("hashtags").list.eval(MARKUP + pl.element())
    )
    replace(made, posts=posts, users=made.users.with_columns(name=MARKUP + pl.col("name"))).write(folder / "tables")
    store = ripplecast.open(folder / "store")
    store.import_(folder / "tables")
    for question in QUESTIONS:
        store.train(question)
    store.train("popularity", observe=0)
    return ripplecast.open(folder / "store")  # which reads its models back, as the server does


@pytest.fixture(scope="session")
def leading(marked):
    """The most reposted post with a hashtag and reposts of reposts."""
    posts = marked.top_posts(20).to_dicts()
    return next(post for post in posts if "#" in post["text"] and marked.tree(post["post_id"]).depth > 1)


@pytest.fixture(scope="session")
def picture(marked, folder):
    return min((folder / "tables" / "pictures").iterdir())


@pytest.fixture(scope="session")
def client(marked):
    with serving(marked.storage.location) as client:
        yield client


@pytest.fixture(scope="module")
def browser(program):
    """Not for the session: while it is open, this thread can run no other event loop."""
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Open an address in a new tab, which must end the test with no fault."""
    tabs = []

    def open_(address, **options):
        tabs.append(Tab(browser, str(address), **options))
        return tabs[-1]

    yield open_
    assert [fault for tab in tabs for fault in tab.close()] == []
