import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ripplecast.text import words as module
from ripplecast.text.words import tokenize, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("今晚北京暴雨，请注意", ["今晚", "北京", "暴雨", "请", "注意"]),
        ("Running iPhone15发布会", ["running", "iphone", "15", "发布会"]),
        ("ＡＢＣ　１２ #Tag's❤️\nnext", ["abc", "12", "tag", "s", "next"]),
        ("Café москва", ["café", "москва"]),
        ("?!", []),
        (None, []),
    ],
)
def test_text_is_cut_into_words(text, expected):
    assert words(pl.Series([text])).to_list() == [expected]


def test_stop_words_go_before_stemming():
    found = words(pl.Series(["This was the floods", "北京的暴雨"]), stem=True, drop_stop_words=True)
    assert found.to_list() == [["flood"], ["北京", "暴雨"]]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.none() | st.text("ab 1,北京暴雨的\n", max_size=12), max_size=8))
def test_a_text_is_cut_alike_alone_and_in_any_block(texts):
    alone = [words(pl.Series([text], dtype=pl.String)).to_list()[0] for text in texts]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "_TEXTS_AT_ONCE", 3)
        patch.setattr(module, "_RUNS_AT_ONCE", 2)
        tokens = tokenize(pl.Series(texts, dtype=pl.String))
    assert tokens.lists().to_list() == alone
    assert tokens.vocabulary.to_list() == sorted({word for found in alone for word in found})
