"""What users get, from a store with a planted reason for each hashtag."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from PIL import Image

import ripplecast
from ripplecast.errors import InputError, NotFound, TooLittleData

START, DAYS, POSTS = datetime(2024, 1, 1, tzinfo=UTC), 60, 1_500
CHATTER = ["today", "really", "good", "time", "people", "look", "little", "great", "again", "morning"]
COLOURS = {"red": "Sunset", "blue": "Ocean", "green": "Forest"}


def planted(number, rng, folder):
    day = DAYS * number / POSTS
    chatter, coined = " ".join(rng.choice(CHATTER, 4)), "".join(rng.choice(list("bcdfgklmnprstv"), 7)).title()
    colour, author, pair = list(COLOURS)[rng.integers(3)], rng.integers(5), rng.integers(6)
    post = [
        {
            "text": f"{chatter} espresso beans #{'CoffeeTime' if number % 5 else 'coffeetime'}",
            "reposts": 7,
            "likes": 30,
        },
        {"text": "今晚暴雨，请注意安全 #防汛 提醒#"},
        {"text": f"{chatter} #Diary{author}", "author_id": f"writer{author}"},
        {"text": f"#{COLOURS[colour]}", "images": [str(folder / f"{colour}.png")]},
        {"text": f"{chatter} #Team{pair} #Coach{pair}"},
        {"text": f"storm warning issued #Storm{int(day // 10)}"},
        {"text": f"{chatter} visiting {coined} #{coined}"},
    ][rng.integers(7)]
    return {"post_id": f"p{number}", "author_id": f"u{number}", "created_at": START + timedelta(day), **post}


def imported(folder, posts):
    pl.DataFrame(posts, infer_schema_length=None).write_parquet(folder / "posts.parquet")
    (opened := ripplecast.open(folder / "store")).import_(folder / "posts.parquet")
    return opened


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    for colour in COLOURS:
        Image.new("RGB", (40, 40), colour).save(folder / f"{colour}.png")
    return folder


@pytest.fixture(scope="module")
def shop(folder):
    rng = np.random.default_rng(0)
    echoes = [
        {"post_id": f"r{n}", "root_id": "p0", "text": "espresso beans #Echo", "created_at": START} for n in range(400)
    ]
    return imported(folder, [planted(number, rng, folder) for number in range(POSTS)] + echoes)


def best(store, *draft, **options):
    return store.hashtags(*draft, **options).row(0, named=True)


def test_a_suggestion_has_its_usual_spelling_a_reason_and_a_history(shop):
    found = best(shop, "fresh espresso beans")
    assert (found["written"], found["reason_key"], found["model"]) == ("#CoffeeTime", "similar_posts", "auto")
    assert (found["median_reposts"], found["median_likes"], found["recent_posts"]) == (7, 30, 20)
    assert found["last_used"] == shop.corpus.posts("created_at", "likes").drop_nulls()["created_at"].max()
    assert found["confidence"] > 0.8
    assert found["examples"] == POSTS


def test_reposts_teach_nothing(shop):
    assert "Echo" not in shop.hashtags("espresso beans", top=10_000)["hashtag"]


def test_the_form_is_the_platforms(shop):
    assert best(shop, "暴雨来了")["written"] == "#防汛 提醒#"
    assert best(shop, "暴雨来了", platform="twitter")["written"] == "#防汛提醒"
    assert best(shop, "espresso beans", platform="Weibo")["written"] == "#CoffeeTime#"


def test_each_kind_of_evidence_is_used_and_named(shop, folder):
    def said(*draft, **options):
        found = best(shop, *draft, **options)
        return found["hashtag"], found["reason_key"]

    assert said("good morning people", author="writer3") == ("Diary3", "author_habit")
    assert said(images=folder / "blue.png") == ("Ocean", "similar_pictures")
    assert said("good morning people #team4") == ("Coach4", "goes_with")
    assert said("good morning people visiting Zanzibar") == ("Zanzibar", "new")


def test_the_drafts_own_hashtags_are_not_repeated(shop):
    found = shop.hashtags("espresso beans, visiting Zanzibar #COFFEETIME #zanzibar", top=50)["hashtag"]
    assert len(found) == found.n_unique() == 50
    assert not {"coffeetime", "zanzibar"} & set(found.str.to_lowercase())


def test_past_news_fades(shop):
    found = shop.hashtags("storm warning issued", top=50)
    assert found["hashtag"][0] == "Storm5"
    assert not found.filter(pl.col("hashtag").str.contains("Storm[0-3]"))["fits"].any()


def test_the_answer_says_when_now_is_long_ago(shop):
    found = best(shop, "espresso")
    assert found["note_keys"] == ["old_store"]
    assert "2024-02-29" in found["note"]


def test_where_nothing_fits_it_says_so_but_a_batch_still_ranks(tmp_path, cli):
    posts = [{"post_id": str(n), "text": f"item{n} of the day #only{n}x"} for n in range(200)]
    store = imported(tmp_path, posts)
    assert best(store, "of the day")["note_keys"] == ["nothing_fits"]
    shown = cli("hashtags", "of the day", store=store).out
    assert "No hashtag fits" in shown and "#" not in shown
    found = store.batch("hashtags", [{"id": "a", "text": None}, {"id": "b", "text": "?"}], top=40)
    assert found["rank"].to_list() == [*range(1, 41)] * 2
    assert found["score"].is_finite().all()


@pytest.mark.parametrize("model", ["auto", "naive", "tv-ttm", "twtm", "naive-bayes", "svm"])
def test_ten_posts_are_enough_and_nine_are_not(tmp_path, model):
    posts = [{"post_id": str(n), "text": ["kitten purrs #cats", "heavy rain #storm"][n % 3 > 0]} for n in range(10)]
    with pytest.raises(TooLittleData, match="at least 10 posts"):
        imported(tmp_path, posts[:9]).hashtags("kitten", model=model)
    found = best(imported(tmp_path, posts), "my kitten", model=model)
    assert found["hashtag"] == ("storm" if model == "naive" else "cats")
    assert found["model"] == ("auto (fixed weights)" if model == "auto" else model)


@pytest.mark.parametrize("model", ["auto", "t-ttm", "svm"])
def test_posts_with_nothing_but_hashtags_give_the_commonest(tmp_path, model):
    posts = [{"post_id": str(n), "hashtags": ["often", "", None] if n % 4 else ["#seldom"]} for n in range(20)]
    assert imported(tmp_path, posts).hashtags("a", model=model)["hashtag"].to_list() == ["often", "seldom"]


def test_bad_drafts_are_refused(shop, folder):
    for fault, draft in {
        "text, a picture": {"text": " "},
        "is missing": {"images": [folder / "gone.png"]},
        "is corrupt": {"images": [folder / "posts.parquet"]},
        "20,000 characters": {"text": "a " * 10_001},
    }.items():
        with pytest.raises(InputError, match=fault):
            shop.hashtags(**draft)
    with pytest.raises(NotFound):
        shop.hashtags("hello", author="nobody")


def test_the_command_answers_one_draft_and_a_batch(shop, folder, cli):
    assert "#CoffeeTime" in cli("hashtags", "espresso beans", store=shop).out
    assert cli("hashtags", "--image", folder / "red.png", "--json", store=shop).json[0]["hashtag"] == "Sunset"
    pl.DataFrame({"id": ["007", "8"], "text": ["espresso", None], "images": [None, "green.png"]}).write_csv(
        folder / "in.csv"
    )
    assert (
        cli("hashtags", "--input", folder / "in.csv", "--output", folder / "out.parquet", "--top", 1, store=shop).status
        == 0
    )
    assert pl.read_parquet(folder / "out.parquet").select("id", "hashtag").rows() == [
        ("007", "CoffeeTime"),
        ("8", "Forest"),
    ]
    assert cli("hashtags", "hello", "--input", folder / "in.csv", store=shop).status == 2


def test_each_ablation_loses_what_was_planted_for_it(shop):
    rows = {row["model"]: row for row in shop.evaluate("hashtags", ablate=True).iter_rows(named=True)}
    whole = rows["auto"]
    assert whole["unseen"] > 0.1
    assert all(f"{name}_{k}" in whole for name in ("precision", "recall", "f1") for k in range(1, 11))
    for part in ("pictures", "author", "recency"):
        assert rows["naive"]["map"] < rows[f"auto: no {part}"]["map"] < whole["map"] - 0.01


def test_confidence_matches_how_often_the_first_suggestion_is_right(store):
    outcomes = store.backtest("hashtags").predictions.filter(model="auto").sort("confidence")
    halves = outcomes.head(outcomes.height // 2), outcomes.tail(outcomes.height // 2)
    for half in halves:
        assert half["confidence"].mean() == pytest.approx(half["hit_1"].mean(), abs=0.15)
    assert halves[0]["hit_1"].mean() < halves[1]["hit_1"].mean() - 0.15
