"""The hashtags question: its batches, its backtest and its metrics."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import polars as pl

from ripplecast.arrays import flat
from ripplecast.corpus import Corpus
from ripplecast.errors import InputError, TooLittleData
from ripplecast.learning.metrics import calibration_curve
from ripplecast.learning.question import Fold, Question
from ripplecast.learning.splits import Plan, divide
from ripplecast.questions.hashtags import scoring
from ripplecast.questions.hashtags.history import usual_platform
from ripplecast.questions.hashtags.model import HashtagModel
from ripplecast.questions.hashtags.posts import bare, folded_list, shortage, tagged_rows
from ripplecast.settings import Settings
from ripplecast.tables.casting import cast
from ripplecast.tables.schema import POSTS, STRINGS, TIME
from ripplecast.text import entities

DRAFT = pl.Schema(
    {"id": pl.String(), **{name: POSTS[name] for name in ("text", "author_id", "created_at", "images", "platform")}}
)
MOST_CHARACTERS = 20_000
TEST_SHARE = 0.2
MOST_TESTED = 20_000
_HITS = [f"hit_{rank}" for rank in range(1, scoring.DEPTH + 1)]


class Hashtags(Question):
    name = "hashtags"
    headline = "map"
    backtest_top = scoring.DEPTH

    def lacks(self, corpus: Corpus) -> str | None:
        return shortage(corpus)

    def prepare(self, present: Corpus, task: Settings, rows: pl.DataFrame) -> pl.DataFrame:
        asked = cast(rows, DRAFT)
        if asked.is_empty() or asked["id"].has_nulls():
            raise InputError("A batch needs one row or more, each with an `id`, and a `text` or `images`.")
        if (long := asked.filter(pl.col("text").str.len_chars() > MOST_CHARACTERS)).height:
            raise InputError(f"The draft `{long['id'][0]}` has over {MOST_CHARACTERS:,} characters. Shorten it.")
        if asked["images"].list.len().sum():
            from ripplecast.images.looks import looks

            looks(asked["images"], present.cache, strict=True)  # models skip a bad picture, as they must in a store
        return asked

    def answer(self, model: HashtagModel, present: Corpus, asked: pl.DataFrame, top: int) -> pl.DataFrame:
        ranked = model.predict(drafts_of(asked, present), present.cache, top)
        ids = asked["id"].gather(ranked["row"])
        return ranked.select(ids, "rank", "hashtag", "score", "confidence", "reason_key")

    def folds(self, corpus: Corpus, task: Settings, plan: Plan) -> Iterable[Fold]:
        if missing := shortage(corpus):
            raise TooLittleData(missing)
        rows = tagged_rows(corpus)
        times = corpus.times[rows] if corpus.has_calendar else np.full(len(rows), np.nan)
        split = divide(corpus.post_ids[rows], times, plan, TEST_SHARE)
        past = (
            corpus.as_of(split.cut) if split.cut else corpus.where(~np.isin(np.arange(len(corpus)), rows[~split.train]))
        )
        tested = rows[split.test][:: -(-split.test.sum() // MOST_TESTED)]
        posts = corpus.take(tested, "post_id", "text", "author_id", "created_at", "images", "hashtags", "platform")
        text = bare(pl.col("text"), pl.col("platform"))
        known = flat(past.take(tagged_rows(past), "hashtags").select(folded_list(pl.first())).to_series()).unique()
        tags = folded_list(pl.col("hashtags"))
        unseen = tags.list.eval(~pl.element().is_in(known.implode())).list.sum()
        leak = "" if split.cut else " Posts about one event may fall on both sides, which flatters every model."
        return [
            Fold(
                past,
                past,
                posts.with_columns(id="post_id", text=text).select(DRAFT.names()),
                posts.select(id="post_id", tags=tags, unseen=unseen),
                split.table(),
                f"{len(rows):,} tagged posts, split {split.how}. Rare hashtags stay in the truth.{leak}",
            )
        ]

    def outcomes(self, fold: Fold, answers: pl.DataFrame) -> pl.DataFrame:
        truth = fold.truth.with_row_index("group")
        ranked = answers.join(truth.select("id", row="group"), on="id", maintain_order="left")
        hits = pl.DataFrame(scoring.hit_table(ranked, truth["tags"]), _HITS, orient="row")
        offered = ranked.group_by("id").agg(suggested="hashtag", confidence=pl.col("confidence").first())
        joined = truth.join(offered, on="id", how="left", maintain_order="left")
        return joined.with_columns(pl.col("confidence").fill_null(0), wanted=pl.col("tags").list.len()).hstack(hits)

    def metrics(self, outcomes: pl.DataFrame) -> dict[str, float]:
        hits, wanted = outcomes.select(_HITS).to_numpy(), outcomes["wanted"].to_numpy()
        bins = self.curves(outcomes)["calibration"].to_numpy()
        return {
            "map": float(scoring.average_precision(hits, wanted).mean()),
            "map5": float(scoring.average_precision(hits[:, :5], wanted).mean()),
            "unseen": float(outcomes["unseen"].sum() / wanted.sum()),
            "ece": float(np.average(np.abs(bins[:, 0] - bins[:, 1]), weights=bins[:, 2])),
            **scoring.metrics(hits, wanted),
        }

    def curves(self, outcomes: pl.DataFrame) -> dict[str, pl.DataFrame]:
        return {"calibration": calibration_curve(outcomes["hit_1"].to_numpy(), outcomes["confidence"].to_numpy())}


def drafts_of(asked: pl.DataFrame, present: Corpus) -> pl.DataFrame:
    """A draft with no time is written now, which is when the store's newest post was."""
    text = pl.col("text")
    platform = pl.coalesce(pl.col("platform").str.to_lowercase(), pl.lit(usual_platform(present), pl.String))
    tagged = asked["text"].str.contains("[#＃]").any()  # the patterns take longer to compile than one draft to read
    return asked.with_columns(
        text=bare(text, platform, tagged=tagged),
        given=folded_list(entities.hashtags(text, platform)).fill_null([]) if tagged else pl.lit([], STRINGS),
        created_at=pl.col("created_at").fill_null(pl.lit(present.newest, TIME)),
    )


QUESTION = Hashtags()
