"""TF-IDF, its reduction and nearest texts."""

import numpy as np
import polars as pl
import pytest
from scipy.sparse import random_array
from sklearn.feature_extraction.text import TfidfVectorizer

from ripplecast.text import tfidf
from ripplecast.text.latent import Latent
from ripplecast.text.nearest import Index
from ripplecast.text.tfidf import Tfidf


def cosines(rows):
    return (rows @ rows.T).toarray()


def reference(texts, **options):
    return cosines(TfidfVectorizer(sublinear_tf=True, min_df=2, **options).fit_transform(texts))


def sentences(pool, gap):
    rng = np.random.default_rng(0)
    return [gap.join(rng.choice(list(pool), rng.integers(2, 9))) for _ in range(60)]


def test_english_is_half_words_and_half_character_threes_and_fours():
    texts = sentences(["rain", "storm", "flood", "river", "bank", "train", "cat", "dog", "frog"], " ")
    expected = reference(texts) + reference([f" {text} " for text in texts], analyzer="char", ngram_range=(3, 4))
    assert cosines(Tfidf.fit(pl.Series(texts)).transform(pl.Series(texts))) == pytest.approx(expected / 2, abs=1e-5)


def test_chinese_has_single_characters_and_pairs():
    texts = sentences("暴雨救援地铁河南安全", "")
    fitted = Tfidf.fit(pl.Series(texts))
    grams = fitted.transform(pl.Series(texts))[:, len(fitted.words) :].toarray()
    grams /= np.linalg.norm(grams, axis=1, keepdims=True)
    assert grams @ grams.T == pytest.approx(reference(texts, analyzer="char", ngram_range=(1, 2)), abs=1e-5)


def test_nulls_links_and_unknown_words_give_empty_rows():
    fitted = Tfidf.fit(pl.Series(["heavy rain https://a.example/x", "rain again https://a.example/x"]))
    rows = fitted.transform(pl.Series([None, "", "https://a.example/x", "zzz", "RAINING"]))
    assert (np.diff(rows.indptr) > 0).tolist() == [False, False, False, False, True]
    assert Tfidf.fit(pl.Series([], dtype=pl.String)).transform(pl.Series(["rain"])).shape == (1, 0)


def test_chunks_do_not_change_the_rows(simulation, monkeypatch):
    texts = simulation.posts["text"].head(300)
    whole = Tfidf.fit(texts).transform(texts)
    monkeypatch.setattr(tfidf, "_CHUNK", 70)
    assert (Tfidf.fit(texts).transform(texts) != whole).nnz == 0


def test_the_reduction_keeps_the_cosines_of_rows_of_low_rank():
    texts = pl.Series(["storm and flood", "flood warning", "kitten naps", "a kitten plays"] * 5)
    rows = Tfidf.fit(texts).transform(texts)
    dense = Latent.fit(rows, 6, np.random.default_rng(0)).transform(rows)
    assert dense @ dense.T == pytest.approx(cosines(rows), abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_nearest_agrees_with_comparing_all_pairs(seed):
    rng = np.random.default_rng(seed)
    rows = random_array((80, 40), density=0.08, format="csr", rng=rng)
    before, skip = rng.integers(81, size=80), np.arange(80)
    found, likeness = Index.of(rows).nearest(rows, 5, before=before, skip=skip)
    exact = cosines(rows) * (skip < before[:, None]) * (skip != skip[:, None])
    assert likeness == pytest.approx(-np.sort(-exact)[:, :5], abs=1e-5)
    assert np.where(found < 0, 0, np.take_along_axis(exact, found, 1)) == pytest.approx(likeness, abs=1e-5)


def test_only_the_latest_rows_of_a_term_are_read():
    rows = Tfidf.fit(texts := pl.Series(["rain"] * 10)).transform(texts)
    assert set(Index.of(rows).nearest(rows[:1], 5, depth=3)[0][0]) == {7, 8, 9, -1}
