import math
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ripplecast
from ripplecast.errors import InputError
from ripplecast.questions.search import query as queries
from ripplecast.questions.search.features.duan import FEATURES
from ripplecast.questions.search.reasons import WORDS, key_of

START = datetime(2024, 5, 1, tzinfo=UTC)
TEXTS = {
    "news": "Water shortages hit the valley as reservoirs fall https://news.example/valley-drought-deepens",
    "copy": "RT @ann: Water shortages hit the valley as reservoirs fall",
    "near": "Water shortages hit the valley, as the reservoirs fall!!",
    "order": "Shortages of staff at the water park #Summer",
    "chat": "@Ann lol I want water 😀",
    "storm": "北京今晚有大暴雨，请注意交通安全 #北京暴雨#",
    "sun": "北京明天晴，小猫很开心",
    "mixed": "新款iPhone15发布会今晚开始",
    "french": "Water polo ce soir",
}


def make_store(folder, posts, users=None):
    store = ripplecast.open(folder)
    store.import_(pl.DataFrame(posts, infer_schema_length=None))
    if users:
        store.import_(pl.DataFrame(users))
    return store


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    posts = [
        {"post_id": name, "text": text, "created_at": START + timedelta(hours=hour), "author_id": f"u{hour % 2}"}
        | {"lang": "fr-FR" if name == "french" else None}
        for hour, (name, text) in enumerate(TEXTS.items())
    ]
    posts.append(
        {"post_id": "passed", "root_id": "news", "text": "so little water", "created_at": START + timedelta(1)}
    )
    posts.append({"post_id": "silent", "root_id": "news", "created_at": START + timedelta(2)})
    posts.append({"post_id": "undated", "text": "a glass of water"})
    return make_store(tmp_path_factory.mktemp("small"), posts, [{"user_id": "u0", "name": "Ann"}])


def found(store, query, **options):
    return set(store.search(query, 50, fold=False, **options)["post_id"])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SHORTAGE", {"news", "copy", "near", "order"}),
        ('"water shortages"', {"news", "copy", "near"}),
        ("“shortages of staff” water", {"order"}),
        ("#summer water", {"order"}),
        ("@ann", {"copy", "chat"}),
        ("drought", {"news"}),
        ("resevoirs", {"news", "copy", "near"}),
        ("暴雨", {"storm"}),
        ("猫", {"sun"}),
        ("注意安全", {"storm"}),
        ('"暴雨 请注意"', {"storm"}),
        ("#北京暴雨#", {"storm"}),
        ("ｉｐｈｏｎｅ发布会", {"mixed"}),
        ("😀", {"chat"}),
        ("zebra", set()),
        ("", set()),
    ],
)
def test_queries_find_their_posts(small, query, expected):
    assert found(small, query) == expected


def test_a_condition_that_nothing_meets_falls_back_to_words_and_says_so(small):
    answer = small.search('"staff shortages"')
    assert answer["post_id"][0] == "order"
    assert "exact phrases" in answer["note"][0]
    assert small.search("water zebra")["note"][0] == "No post has `zebra`."


@pytest.mark.parametrize("model", ["auto", "bm25"])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"at": START + timedelta(hours=1)}, {"news", "copy", "undated"}),
        ({"at": START.date()}, {"news", "undated"}),
        ({"since": "2024-05-01 04:00"}, {"chat", "french", "passed"}),
        ({"author": "@Ann"}, {"news", "near", "chat", "french"}),
        ({"lang": "FR"}, {"french"}),
        ({"lang": "zh"}, set()),
        ({"links": True}, {"news"}),
        ({"links": False, "at": "2024-05-01T01:00:00Z"}, {"copy", "undated"}),
    ],
)
def test_filters(small, model, options, expected):
    assert found(small, "water", model=model, **options) == expected


def test_filters_phrases_and_folding_apply_before_the_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(queries, "DEPTH", 60)
    texts = ["a long and early report on the fire alarm downtown", *["alarm fire"] * 300]
    posts = [{"post_id": str(n), "text": text, "created_at": START + timedelta(n)} for n, text in enumerate(texts)]
    store = make_store(tmp_path, posts)
    assert found(store, "fire", model="bm25", at=START) == found(store, '"fire alarm"', model="bm25") == {"0"}
    assert store.search("fire", model="bm25").select("post_id", "folded").rows() == [("1", 299), ("0", 0)]
    assert store.search("fire", model="chronological", fold=False)["post_id"][0] == "300"


@given(st.text(max_size=30) | st.text('"#@*:()\\-+ 水a1“', max_size=12))
def test_whatever_is_typed_is_a_query(small, text):
    assert small.search(text, why=True)["score"].is_finite().all()


def test_a_whole_essay_is_a_query(small):
    assert small.search("reservoirs #nowhere valley " * 5_000)["post_id"][0] in ("news", "near")


def test_reposts_and_near_copies_fold_with_a_count(small):
    answer = small.search("water shortages")
    assert answer.select("post_id", "folded").row(0) == ("news", 4)
    assert not {"copy", "near", "passed"} & set(answer["post_id"])
    assert small.search("water shortages", at=START + timedelta(hours=5))["folded"][0] == 2
    assert {"news", "copy", "near", "passed"} <= set(small.batch("search", [{"id": 1, "text": "water"}])["post_id"])


def test_matched_words_are_located(small):
    for query, words in {"shortage water": ["Water", "shortages"], "暴雨 北京": ["北京", "暴雨", "北京暴雨"]}.items():
        hit = small.search(query).row(0, named=True)
        assert hit["matched"] == words
        assert {hit["text"][span["start"] : span["end"]] for span in hit["spans"]} == set(words)


def test_reasons_name_what_moved_a_post(small):
    reasons = dict(small.search("water shortages", fold=False, why=True).select("post_id", "reasons").iter_rows())
    pushes = {name: {reason["key"]: reason["effect"] for reason in told} for name, told in reasons.items()}
    assert pushes["news"]["match"] > 0 > pushes["chat"]["match"]
    assert pushes["copy"]["originality"] < 0
    assert {key_of(name) for name in FEATURES[9:]} == {"author"} and {key_of(name) for name in FEATURES} <= set(WORDS)


def test_bm25_follows_its_formula(tmp_path):
    texts = ["red fox", "red red wine from spain", "blue fox runs", "green tea"]
    store = make_store(tmp_path, [{"post_id": text, "text": text} for text in texts])
    idf = math.log(1 + (4 - 2 + 0.5) / (2 + 0.5))

    def bm25(words):
        return sum(idf * n * 2.2 / (n + 1.2 * (0.25 + 0.75 * len(words) / 3)) for n in map(words.count, ("red", "fox")))

    scores = dict(store.search("red fox", model="bm25").select("post_id", "score").iter_rows())
    assert scores == pytest.approx({text: bm25(text.split()) for text in texts[:3]})


def test_age_counts_only_when_asked_and_authority_always(tmp_path):
    posts = [
        {"post_id": name, "text": f"bridge closed {name}", "created_at": START + timedelta(day), "author_id": name}
        for day, name in zip((0, 30, 60), ("old", "known", "new"), strict=True)
    ]
    users = [{"user_id": name, "followers": count} for name, count in (("old", 5), ("known", 10**6), ("new", 5))]
    store = make_store(tmp_path, posts, users)
    scores = dict(store.search("bridge").select("post_id", "score").iter_rows())
    assert scores["known"] > scores["old"] == pytest.approx(scores["new"])
    assert store.search("bridge", recency="1d")["post_id"].to_list() == ["new", "known", "old"]
    assert store.search("bridge", model="authority")["post_id"][0] == "known"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top": 0}, "top"),
        ({"at": "soon"}, "at"),
        ({"since": "2025-01-01", "at": "2024-01-01"}, "later than"),
        ({"author": "nobody"}, "no user"),
        ({"recency": "fast"}, "duration"),
        ({"model": "ranksvm"}, "ripplecast judge"),
        ({"model": "authority"}, "follower counts"),
    ],
)
def test_bad_options_get_a_clear_message(small, options, message):
    with pytest.raises(InputError, match=message):
        small.search("water", **options)


def test_a_store_with_no_text_says_so(tmp_path):
    store = make_store(tmp_path, [{"post_id": "1", "author_id": "a"}])
    for ask in (lambda: store.search("water"), lambda: store.batch("search", [{"id": "1", "text": "water"}])):
        with pytest.raises(InputError, match="No post has text"):
            ask()
