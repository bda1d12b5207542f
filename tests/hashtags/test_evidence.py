"""The evidence that `auto` ranks by, and the metrics."""

import ir_measures
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ripplecast.questions.hashtags import scoring
from ripplecast.questions.hashtags.calibration import Calibration
from ripplecast.questions.hashtags.posts import Tags, tagged_posts
from ripplecast.questions.hashtags.ranking.candidates import propose
from ripplecast.questions.hashtags.ranking.features import describe
from ripplecast.questions.hashtags.ranking.memory import Memory
from ripplecast.questions.hashtags.ranking.replay import replay
from ripplecast.questions.hashtags.ranking.sight import Sight, index_of
from ripplecast.questions.hashtags.ranking.wording import Phrases, Wording, fingerprints, letters
from ripplecast.testing import simulated
from ripplecast.times import seconds


@given(st.lists(st.lists(st.integers(0, 3)), min_size=1), st.integers(-1, 3), st.integers(0, 12), st.integers(-1, 12))
def test_a_sight_counts_what_it_sees(posts, term, before, skip):
    pairs = np.array([(post, each) for post, terms in enumerate(posts) for each in terms], int).reshape(-1, 2)
    index, sight = index_of(*pairs.T, (len(posts), 4)), Sight(np.array([before]), np.array([skip]))
    seen = [post for post, terms in enumerate(posts[:before]) if term in terms and post != skip]
    assert sight.count(index, np.array([term]))[0] == len(seen)
    assert sight.latest(index, np.array([term]), 3)[0].tolist() == [*seen[::-1], -1, -1, -1][:3]


def test_phrases_are_adjacent_words_within_a_clause():
    wording = Wording.of(pl.Series(["At the met gala, with @NASA", "", "台风 来了"]))
    phrases = Phrases.of(wording, np.zeros(0, np.uint64))
    spelt = wording.spell(phrases.first, phrases.length)
    assert set(spelt.filter(phrases.plausible & (phrases.text == 0))) == {"met", "gala", "MetGala", "NASA"}
    assert "台风" in spelt.filter(phrases.text == 2)
    assert (phrases.key == fingerprints(letters(spelt))).all()


@pytest.mark.parametrize("dated", [True, False])
def test_a_replayed_post_learns_nothing_from_its_own_or_later_hashtags(dated):
    posts = tagged_posts(simulated()[1], 300)
    tags, times = Tags.of(posts), seconds(posts["created_at"]) if dated else None

    def evidence(posts):
        memory = Memory.of(posts, tags, times, {}, None)
        asked, drafts = replay(memory, posts, {}, 300, np.random.default_rng(0))
        row = int(np.flatnonzero(asked == 200)[0])
        alone = drafts[row : row + 1]
        found = propose(memory, alone)
        return found.tag, describe(memory, found)

    number = pl.int_range(pl.len())
    hidden = (number >= 200) if dated else (number == 200)
    repeated = posts["tags"].list.len().is_in([posts["tags"].list.len()[200]]) & (
        posts["tags"] != posts["tags"][200:201]
    )
    other = posts["tags"].filter(repeated)[:1]
    changed = posts.with_columns(
        pl.when(hidden & (pl.col("tags").list.len() == len(other[0]))).then(other).otherwise("tags").alias("tags")
    )
    (tags_before, before), (tags_after, after) = evidence(posts), evidence(changed)
    assert not changed["tags"].equals(posts["tags"])
    assert tags_before.tolist() == tags_after.tolist()
    for name, values in before.items():
        np.testing.assert_allclose(values, after[name], rtol=1e-5, err_msg=name)


def test_metrics_agree_with_trec_eval():
    rng = np.random.default_rng(0)
    truth = [[f"t{tag}" for tag in rng.permutation(30)[: rng.integers(1, 13)]] for _ in range(50)]
    rows = [(row, rank, f"T{tag}") for row in range(50) for rank, tag in enumerate(rng.permutation(30)[:10], 1)]
    hits = scoring.hit_table(pl.DataFrame(rows, ["row", "rank", "hashtag"], orient="row"), pl.Series(truth))
    wanted = np.array([len(tags) for tags in truth])
    expected = ir_measures.calc_aggregate(
        [precision := ir_measures.P @ 3, recall := ir_measures.R @ 3, ir_measures.AP],
        {str(row): dict.fromkeys(tags, 1) for row, tags in enumerate(truth)},
        [ir_measures.ScoredDoc(str(row), tag.lower(), -rank) for row, rank, tag in rows],
    )
    found, p, r = scoring.metrics(hits, wanted), expected[precision], expected[recall]
    assert (found["precision_3"], found["recall_3"], found["f1_3"]) == pytest.approx((p, r, 2 * p * r / (p + r)))
    assert scoring.average_precision(hits, wanted).mean() == pytest.approx(expected[ir_measures.AP])


def test_calibration_recovers_planted_chances():
    rng = np.random.default_rng(0)
    score = -np.sort(-rng.normal(0, 2, (2_000, 10))).ravel()
    ranked = pl.DataFrame({"row": np.repeat(range(2_000), 10), "rank": np.tile(range(1, 11), 2_000), "score": score})
    chance = 1 / (1 + np.exp(2 - score / 2))
    confidence = Calibration.fit(ranked, rng.random(len(score)) < chance)(ranked)
    assert np.abs(confidence.to_numpy() - chance).mean() < 0.01
