"""Posts under way, through the API and the command line."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from ripplecast.errors import InputError, NotFound, TooLittleData
from ripplecast.questions.popularity.reasons import REASONS


@pytest.fixture(scope="module")
def originals(simulation):
    return simulation.posts.filter(kind="original")


@pytest.fixture(scope="module")
def hit(originals):
    return originals.head(-100).sort("reposts")["post_id"][-1]


@pytest.fixture(scope="module")
def crawls(originals):
    """Four readings of each post's likes, which grow along one curve to a level of their own."""
    rng = np.random.default_rng(0)
    posts = originals.select("post_id", "created_at", "text").head(300).with_columns(level=rng.lognormal(5, 1, 300))
    return [
        posts.with_columns(
            counted_at=pl.col("created_at") + timedelta(hours=age), likes=(pl.col("level") * age / (age + 3)).cast(int)
        ).drop("level")
        for age in (1, 4, 24, 72)
    ]


def test_a_batch_answers_every_row_in_order_and_within_bounds(store, originals):
    found = store.batch("popularity", originals.select("post_id").reverse(), observe="3h")
    assert found["post_id"].to_list() == originals["post_id"].to_list()[::-1]
    assert (np.diff(found.select("observed", "low", "forecast", "high").to_numpy()) >= 0).all()
    assert "young" in found["note_keys"][0]
    assert {key.partition(".")[0] for key in found["reason_keys"].explode()} <= {*REASONS, "typical"}
    assert found.filter(pl.col("observed") >= pl.col("hot"))["p_hot"].min() == 1


def test_posts_of_every_age_share_one_model(store, originals):
    store.popularity(originals["post_id"][-1])
    before = store.saved_models()
    for post, created_at, reposts in originals.select("post_id", "created_at", "reposts").gather([0, -200, -20]).rows():
        row = store.popularity(post).row(0, named=True)
        assert row["age_hours"] == pytest.approx((originals["counted_at"][0] - created_at) / timedelta(hours=1))
        assert row["observed"] == reposts and row["horizon_hours"] > row["age_hours"]
    assert store.popularity(originals["post_id"][-20], horizon="5d")["horizon_hours"].item() == 120
    assert store.saved_models() == before


def test_a_post_past_its_horizon_has_its_known_total(store, hit):
    row = store.popularity(hit, horizon="2h").row(0, named=True)
    assert row["observed"] == row["low"] == row["forecast"] == row["high"] > 0
    assert "over" in row["note_keys"]


@pytest.mark.parametrize("options", [{"observe": "1h"}, {}])
def test_the_curve_rises_from_the_count_to_the_forecast(store, hit, options):
    curve, row = store.popularity_curve(hit, **options), store.popularity(hit, **options)
    ahead = curve.drop_nulls("forecast")
    assert ahead.select("observed", "forecast", "low", "high").row(0) == (row["observed"].item(),) * 4
    assert ahead.select("forecast", "low", "high").row(-1) == pytest.approx(
        row.select("forecast", "low", "high").row(0)
    )
    assert all(column.drop_nulls().is_sorted() for column in curve)


def test_hot_is_a_number_or_a_percentile(store, hit):
    usual, rare, huge = (store.popularity(hit, observe="1h", hot=hot) for hot in (None, "99.9%", 100_000))
    assert usual["hot"].item() < rare["hot"].item() < huge["hot"].item() == 100_000
    assert usual["p_hot"].item() >= rare["p_hot"].item() > huge["p_hot"].item()


def test_one_post_is_refused_where_the_unknown_would_pass_for_zero(imported, simulation, originals):
    store = imported(simulation.posts, originals.head(1).with_columns(post_id=pl.lit("partial"), reposts=5_000))
    with pytest.raises(TooLittleData, match="Few or none of its reposts"):
        store.popularity("partial", observe="1h", model="log-count")
    with pytest.raises(TooLittleData, match="ends before the window"):
        store.popularity(originals["post_id"][-1], observe="6h", model="log-count")


def test_counter_readings_alone_give_the_planted_curve(imported, crawls):
    new = crawls[1].tail(1).with_columns(post_id=pl.lit("new"), likes=100)
    store = imported(*crawls, new, new.with_columns(post_id=pl.lit("undated"), counted_at=None))
    row = store.popularity("new", target="likes").row(0, named=True)
    assert (row["observed"], row["age_hours"]) == (100, 4)
    assert row["forecast"] == pytest.approx(100 * (24 / 27) / (4 / 7), rel=0.1)
    assert store.popularity_curve("new", target="likes")["observed"].drop_nulls().to_list() == [0, 100]
    with pytest.raises(TooLittleData, match="no dated reading"):
        store.popularity("undated", target="likes")
    with pytest.raises(TooLittleData, match="repost lists"):
        store.popularity("new")


def test_unknown_posts_and_reposts_are_named(store, simulation):
    repost = simulation.posts.filter(kind="repost").row(0, named=True)
    with pytest.raises(NotFound, match="nothing"):
        store.popularity("nothing")
    with pytest.raises(InputError, match=f"Ask about `{repost['root_id']}`"):
        store.popularity(repost["post_id"])


def test_ablation_finds_that_propagation_matters_most(store):
    table = store.evaluate("popularity", observe="1h", ablate=True)
    msle = dict(table.select("model", "msle").rows())
    assert msle["auto"] < msle["log-count"] < msle["naive"]
    assert max((name for name in msle if "without" in name), key=msle.get) == "auto: without propagation"


def test_the_command_shows_a_forecast_and_writes_a_batch(cli, store, hit, tmp_path):
    (row,) = cli("popularity", hit, "--observe", "1h", "--json", store=store).json
    shown = cli("popularity", hit, "--observe", "1h", store=store).out
    assert f"{round(row['forecast'])} reposts (80% range" in shown and row["reasons"][0] in shown

    pl.DataFrame({"post_id": [hit]}).write_csv(asked := tmp_path / "asked.csv")
    cli("popularity", "--observe", "1h", "--input", asked, "--output", tmp_path / "out.csv", store=store)
    assert pl.read_csv(tmp_path / "out.csv")["forecast"].to_list() == [row["forecast"]]


@pytest.mark.parametrize(
    "arguments",
    [(), ("p1", "--text", "a"), ("p1", "--observe", "0"), ("--text", "a", "--observe", "1h"), ("p1", "--versus", "b")],
)
def test_muddled_commands_get_one_message(cli, store, arguments):
    outcome = cli("popularity", *arguments, store=store)
    assert outcome.status == 2 and len(outcome.err.strip().splitlines()) == 1
