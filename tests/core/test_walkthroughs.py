import re
from pathlib import Path

import polars as pl
import pytest

from benchmarks.importing import FIRST_MID, numbered, write_crawler_csv
from ripplecast.cli.app import app
from ripplecast.simulate import simulate

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


@pytest.fixture(scope="module")
def small():
    return simulate(2_000, seed=0)


@pytest.fixture
def largest(small, tmp_path):
    """Writes a crawl, and gives the id of its most reposted post."""
    (tmp_path / "crawl").mkdir()
    write_crawler_csv(small.posts, tmp_path / "crawl" / "暴雨.csv")
    return numbered(small.posts, FIRST_MID)["root_id"].drop_nulls().mode().min()


def test_from_a_crawl_to_a_report(walk, largest, tmp_path):
    outcomes = walk("event", {"POST": largest})
    assert "Nothing was written" in outcomes[0].out
    assert f"ripplecast tree {largest}" in outcomes[2].out
    assert "Key spreaders" in outcomes[4].out
    assert all((tmp_path / name).stat().st_size for name in ("tree.gexf", "report.html", "posts.xlsx"))


def test_the_chinese_quick_start(walk, largest):
    assert sum("Answered by auto" in outcome.out for outcome in walk("zh", {"POST": largest})) == 6


def test_the_python_page_runs_and_names_every_method(largest, tmp_path, monkeypatch):
    page, names = (ROOT / "docs/python.md").read_text(encoding="utf-8"), {}
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"(?s)```python\n(.*?)```", page)[1], names)
    assert names["post"] == largest
    inner = {"corpus", "fitted", "is_stale", "storage"}
    assert {name for name in dir(names["store"]) if name[0] != "_" and f"`{name}" not in page} == inner


def test_comparing_models_on_research_sets(walk, small, tmp_path):
    number = {name: pl.col(name).rank("dense") for name in ("author_id", "post_id")}
    posts = small.posts.filter(pl.col("kind").is_in(["original", "repost"])).sort("created_at")
    rows = posts.select(**number, cascade=pl.coalesce("root_id", "post_id"), time=pl.col("created_at").dt.epoch("s"))
    user, time = pl.col("author_id"), pl.col("time")
    path = pl.format("{}/{}:{}", user.first(), user, time - time.first())
    cascades = rows.group_by("cascade", maintain_order=True).agg(
        pl.col("post_id", "author_id", "time").first(),
        size=pl.len() - 1,
        paths=path.slice(1).str.join(" "),
        line=pl.format("{} {}", user, time).str.join(","),
    )
    cascades = cascades.filter(pl.col("size") > 0)
    # CasFlow's filter wants ten participants within the hour, so every cascade gets that many.
    early = " ".join(f"{{}}/{9_000 + n}:{n}" for n in range(10))
    paths = pl.format(f"{{}}:0 {early} {{}}", *["author_id"] * 11, "paths")
    plain = {"include_header": False, "quote_style": "never"}
    cascades.select("post_id", "author_id", "time", "size", paths=paths).write_csv(
        tmp_path / "dataset.txt", separator="\t", **plain
    )
    cascades.select("line").write_csv(tmp_path / "cascades.txt", **plain)
    small.follows.select(pl.all().rank("dense")).write_csv(tmp_path / "edges.txt", **plain)
    small.posts.write_parquet(tmp_path / "tweets.parquet")
    small.queries.write_csv(tmp_path / "topics.csv")
    small.judgments.select("id", pl.lit(0), "post_id", "grade").write_csv(
        tmp_path / "qrels.txt", separator=" ", **plain
    )

    outcomes = walk("research")
    assert "at random" in outcomes[2].out and "at random" not in outcomes[1].out
    assert "hawkes &" in (tmp_path / "results" / "table.tex").read_text(encoding="utf-8")
    assert (tmp_path / "instances" / "adjacency_matrix.npy").exists()
    assert (tmp_path / "runs" / "ranksvm.run").stat().st_size


def test_the_reference_names_every_command():
    page = (ROOT / "docs/cli.md").read_text(encoding="utf-8")
    assert not [name for name in app if not name.startswith("-") and f"`{name}" not in page]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
