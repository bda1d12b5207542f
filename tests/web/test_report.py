"""The report, read as data and opened in Chromium."""

import json
import re

import polars as pl
import pytest
from playwright.sync_api import expect

import ripplecast
from ripplecast.report.anonymous import anonymised
from ripplecast.report.contents import CASCADES, MOST_NODES
from ripplecast.report.page import page
from ripplecast.report.shapes import tree_shape
from tests.web.servers import FLOOD, MARKUP, plain


def contents_of(path):
    return json.loads(re.search('id="contents">(.*?)</script>', path.read_text(encoding="utf-8"))[1])


@pytest.fixture(scope="module")
def backtests(marked):
    return [marked.backtest("popularity", observe="1h"), marked.backtest("spread"), marked.backtest("influence")]


@pytest.fixture(scope="module")
def report(marked, backtests, folder):
    return marked.report(folder / "report.html", backtests=backtests)


def test_it_holds_the_apis_answers(report, marked, backtests):
    contents = contents_of(report)
    assert contents["posts"]["answer"] == plain(marked.top_posts())
    assert contents["influencers"]["answer"] == plain(marked.influencers())
    held = marked.top_posts(1_000)["held"].sort(descending=True)
    assert [cascade["tree"]["held"] for cascade in contents["cascades"]] == held[:CASCADES].to_list()
    first = contents["cascades"][0]
    assert first["forecast"]["answer"] == plain(marked.popularity(first["tree"]["original"]["post_id"]))[0]
    assert contents["accuracy"][1]["answer"]["table"] == plain(backtests[1].table)
    assert marked.storage.location not in report.read_text(encoding="utf-8")


def test_it_opens_offline_and_markup_stays_text(report, visit):
    tab = visit(report.as_uri())
    for title in ("Leading posts", "Influencers", "Leading hashtags", "Repost tree"):
        expect(tab.card(title)).to_contain_text(MARKUP)
    expect(tab.page.locator(".tree canvas")).to_have_count(CASCADES)
    expect(tab.tree_tooltip()).to_contain_text(MARKUP)
    expect(tab.card("Growth and forecast")).to_contain_text("80% range")
    expect(tab.card("Spread").locator(".verdict")).to_contain_text("naive")


def test_it_follows_a_chinese_browser_and_fits_a_phone(report, visit):
    tab = visit(report.as_uri(), locale="zh-CN", width=375)
    assert tab.untranslated() == []
    assert not tab.overflows
    tab.press("English")
    expect(tab.page.locator("h1")).to_have_text("Microblog report")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_thin_data_says_why_in_the_language_asked_for(cli, visit, tmp_path, language):
    (tmp_path / "flood.csv").write_text(FLOOD, encoding="utf-8")
    assert cli("import", tmp_path / "flood.csv").status == 0
    written = cli("report", "--output", tmp_path / "thin.html", "--language", language, "--json").json
    assert written["bytes"] == (tmp_path / "thin.html").stat().st_size
    tab = visit((tmp_path / "thin.html").as_uri(), locale="fr-FR")
    expect(tab.page.locator("#accuracy .empty")).to_have_count(tab.page.locator("#accuracy .card").count())
    if language == "en":
        expect(tab.page.locator("#cascades")).to_contain_text("counters but no reposts")
        expect(tab.card("Hashtags")).to_contain_text("at least 10 posts")
    else:
        assert tab.untranslated() == []


def test_anonymised_it_names_nobody(marked, backtests, report, visit, tmp_path):
    hidden = marked.report(tmp_path / "hidden.html", anonymise=True, backtests=backtests)
    users, posts = marked.table("users"), marked.table("posts")
    telling = [*users["name"].str.strip_prefix(MARKUP), *users["user_id"], *posts["post_id"], "https://"]

    def told(path):
        return pl.Series([json.dumps(contents_of(path), ensure_ascii=False)]).str.extract_many(telling)[0].to_list()

    assert len(told(report)) > 100
    assert told(hidden) == []
    expect(visit(hidden.as_uri()).card("Influencers")).to_contain_text("user-")


def test_names_are_hidden_inside_posts_and_hashtags():
    text = "谢谢@小明同学 和人民日报APP //@Bob_1:see t.cn/abc by ANN, not Anne #CySmithDay"
    contents = {"posts": [{"name": "Ann", "text": text, "hashtag": "人民日报评论"}, {"name": "Ann"}, {"name": "Cy"}]}
    assert anonymised(contents, pl.Series(["人民日报", "cysmith", None]))["posts"] == [
        {"name": "user-1", "text": "谢谢@… 和…APP //@…:see … by …, not Anne #…Day", "hashtag": "…评论"},
        {"name": "user-1"},
        {"name": "user-2"},
    ]


def test_the_largest_trees_with_the_longest_names_stay_under_10_mb(report, tmp_path):
    size = MOST_NODES + 2_000
    ids = pl.int_range(size, eager=True).cast(pl.String)
    parents = [None, *(str(node // 3) for node in range(size - 1))]
    store = ripplecast.open(tmp_path / "store")
    store.import_(pl.DataFrame({"post_id": ids, "author_id": "<" * 200 + ids, "parent_id": parents}))
    tree = plain(tree_shape(store.tree("0"), MOST_NODES))
    assert (tree["nodes_left_out"], tree["nodes"]["parent"].count(None)) == (2_000, 1)
    contents = contents_of(report)
    contents["cascades"] = [{**cascade, "tree": tree} for cascade in contents["cascades"]]
    assert len(page(contents, None).encode()) < 10_000_000


def test_a_refused_report_leaves_the_old_file(tmp_path):
    (old := tmp_path / "old.html").write_text("kept")
    store = ripplecast.open(tmp_path / "store")
    with pytest.raises(ripplecast.TooLittleData, match="nothing to report"):
        store.report(old)
    with pytest.raises(ripplecast.InputError, match=r"must end in \.html"):
        store.report(tmp_path / "posts.csv")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.html", "kept")]
