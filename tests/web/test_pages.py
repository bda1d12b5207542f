"""Each page, driven in Chromium. `visit` fails a test on any console error, foreign request or live markup."""

import pytest
from playwright.sync_api import expect

from tests.web.servers import FLOOD, MARKUP, TOKEN, serving


@pytest.fixture
def app(visit, client):
    return lambda where, **options: visit(client.base_url.join(where), **options)


def test_overview(app, marked):
    tab = app("/")
    expect(tab.page.locator(".totals")).to_contain_text("1,500")
    for title in ("Leading posts", "Rising posts", "Leading hashtags", "Influencers"):
        expect(tab.card(title)).to_contain_text(MARKUP)
    expect(tab.tooltip(tab.card("Volume over time"))).to_contain_text("2024-03")
    tab.card("Leading posts").get_by_role("link").first.click()
    expect(tab.page.locator(".original .text")).to_have_text(marked.top_posts(1)["text"][0])


def test_post(app, marked, leading):
    post = leading["post_id"]
    tab = app(f"/#post?id={post}")
    expect(tab.card("Growth and forecast").locator(".lead")).to_have_text(
        f"{marked.popularity(post)['forecast'][0] + 1e-9:.0f}"
    )
    expect(tab.card("Likely next reposters")).to_contain_text(marked.spread(post)["name"][0])
    expect(tab.tree_tooltip()).to_contain_text(MARKUP)

    tree = tab.page.locator(".tree canvas")
    whole = tree.evaluate("(canvas) => canvas.toDataURL()")
    tab.press("Zoom in")
    tab.page.wait_for_function("(whole) => document.querySelector('.tree canvas').toDataURL() !== whole", arg=whole)

    second = marked.influence(post)["name"][1]
    tab.press(second)
    expect(tab.card("Exposed users").locator(".legend")).to_contain_text(second)
    expect(tab.tooltip(tab.card("Exposed users"))).to_contain_text(second)


def test_compose(app, picture):
    tab = app("/#compose")
    draft, expected = tab.page.locator("textarea[name=text]"), tab.card("What to expect")
    draft.fill("More bus news, and subway news too. Commuters should leave early.")
    expect(expected).to_contain_text("80% range")
    for title in ("Hashtags", "Similar past posts", "Likely first audience"):
        expect(tab.card(title)).to_contain_text(MARKUP)

    with tab.page.expect_request("**/api/popularity") as asked:
        tab.page.locator(".chip").first.click()
    assert MARKUP in asked.value.post_data_json["text"]
    tab.settle()
    with tab.page.expect_response("**/api/popularity") as answered:
        tab.page.locator("input[type=file]").set_input_files(picture)
    assert (answered.value.status, len(answered.value.request.post_data_json["images"])) == (200, 1)

    tab.press("Compare two wordings")
    expect(expected.locator(".verdict")).to_contain_text("No detectable difference")
    tab.settle()


def test_search(app, marked):
    tab = app("/#search")
    tab.page.get_by_role("searchbox").fill("subway")
    tab.page.get_by_text("Filters").click()
    tab.page.get_by_label("Language").select_option("en")
    tab.press("Search")
    hits = marked.search("subway", 20, lang="en")
    expect(tab.page.locator(".hits .text")).to_have_text(hits["text"].to_list())
    expect(tab.page.locator("mark").first).to_have_text("subway", ignore_case=True)
    expect(tab.page.locator(".hits .reasons").first).to_be_visible()
    tab.press("Spot on")
    expect(tab.page.locator("[aria-pressed=true]")).to_have_text("Spot on")
    assert marked.judgments("subway").select("post_id", "grade").rows() == [(hits["post_id"][0], 2)]


def test_models(app, marked):
    tab = app("/#models?question=influence")
    tab.page.get_by_label("Also test without each part").check()
    tab.press("Evaluate")
    expect(tab.page.locator(".job progress")).to_be_visible()
    tab.settle()
    expect(tab.page.locator(".job .verdict")).to_contain_text("naive")
    for plot in ("Calibration", "Ablation"):
        expect(tab.page.get_by_role("img", name=plot).locator("canvas")).to_be_visible()

    tab.page.locator("[value=auto]").uncheck()
    tab.page.locator("[value=naive]").check()
    tab.press("Train and keep")
    expect(tab.card("Saved in this store")).to_contain_text("naive")
    assert ("influence", "naive") in [(card.question, card.name) for card in marked.saved_models()]


def test_the_api_reference(app, client):
    tab = app("/docs")
    operations = [
        f"{how.upper()} {path}" for path, ways in client.get("/openapi.json").json()["paths"].items() for how in ways
    ]
    expect(tab.page.locator(".operation summary > code")).to_have_text(operations)


def test_every_page_follows_a_chinese_browser_and_fits_a_phone(app, leading):
    tab = app("/", locale="zh-CN", width=375)
    for where in ("overview", f"post?id={leading['post_id']}", "search?query=台风", "models", "import", "compose"):
        tab.go(where)
        assert (tab.untranslated(), tab.overflows) == ([], False), where
    tab.page.locator("textarea[name=text]").fill("今晚台风，请注意安全")
    expect(tab.page.locator(".lead")).to_be_visible()
    tab.settle()
    assert (tab.untranslated(), tab.overflows) == ([], False)
    tab.press("English")
    expect(tab.page.locator("h1")).to_have_text("Compose")


def test_from_an_empty_store_with_a_token_to_a_downloaded_report(visit, tmp_path):
    with serving(tmp_path / "store", TOKEN) as client:
        tab = visit(client.base_url)
        assert "401" in tab.faults.pop()
        tab.page.get_by_label("Token").fill(TOKEN)
        tab.press("Continue")
        expect(tab.page.locator("h1")).to_have_text("Import")
        tab.drop("flood.csv", FLOOD)
        expect(tab.page.locator(".job progress")).to_be_visible()
        tab.settle()
        expect(tab.page.locator(".job tbody td")).to_contain_text(["flood.csv", "3", "0", "0"])
        expect(tab.page.locator(".subtitle")).to_have_text("The store holds 3 posts.")

        tab.page.get_by_role("link", name="See the overview").click()
        expect(tab.card("What this data can answer")).to_contain_text("Needs data")
        tab.press("Write a report")
        with tab.page.expect_download() as download:
            tab.press("Download")
        assert "The bridge is closed" in download.value.path().read_text(encoding="utf-8")
