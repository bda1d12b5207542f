"""Tagged posts and drafts in the one shape that models take, and the hashtags that a model knows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ripplecast.arrays import Ints, flat, offsets
from ripplecast.corpus import Corpus
from ripplecast.corpus.view import derived
from ripplecast.errors import TooLittleData
from ripplecast.ids import UNKNOWN, Ids
from ripplecast.saved import saved
from ripplecast.text import entities

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LEAST_TAGGED = 10
READ = 3_000  # characters of a text that models read
_SIGNS = "[#＃]"


def folded(tag: pl.Expr) -> pl.Expr:
    """What two spellings of one hashtag have in common."""
    return tag.str.replace_all(rf"\s|{_SIGNS}", "").str.to_lowercase()


def folded_list(tags: pl.Expr) -> pl.Expr:
    return tags.list.eval(folded(pl.element())).list.filter(pl.element() != "").list.unique(maintain_order=True)


def bare(text: pl.Expr, platform: pl.Expr | None = None, *, tagged: bool = True) -> pl.Expr:
    """The text as it was before it had hashtags. A model that saw them, or their gaps, would learn to copy."""
    cut = entities.without_urls(text)
    cut = (entities.without_hashtags(cut, platform) if tagged else cut).fill_null("")
    return cut.str.replace_all(r"[\s#＃]+", " ").str.strip_chars().str.head(READ)


@derived
def tagged_rows(corpus: Corpus) -> Ints:
    """The posts to learn from, oldest first. A plain repost only repeats someone else's choice."""
    named = pl.col("hashtags").list.join("").str.contains(r"[^\s#＃]")
    usable = corpus.posts("kind", "hashtags").select(pl.col("kind").ne_missing("repost") & named.fill_null(False))
    return np.flatnonzero(usable.to_series().to_numpy())


def shortage(corpus: Corpus) -> str | None:
    if (count := len(tagged_rows(corpus))) >= LEAST_TAGGED:
        return None
    return (
        f"Hashtags need at least {LEAST_TAGGED} posts that have one, not counting plain reposts; there are {count}. "
        "Import a search for your subject, or the timelines of accounts like yours."
    )


def tagged_posts(corpus: Corpus, most: int) -> pl.DataFrame:
    """The latest `most`, with `tags` (folded) and `hashtags` (as spelt) beside the columns of a draft."""
    if missing := shortage(corpus):
        raise TooLittleData(missing)
    columns = "post_id", "text", "author_id", "created_at", "images", "hashtags", "platform"
    return corpus.take(tagged_rows(corpus)[-most:], *columns).with_columns(
        text=bare(pl.col("text"), pl.col("platform")),
        tags=folded_list(pl.col("hashtags")),
        given=pl.lit([], pl.List(pl.String)),
    )


def usual_spellings(hashtags: pl.Series) -> pl.DataFrame:
    """Each `tag` in order of first use, with its commonest `spelling`."""
    spelt = flat(hashtags).str.replace_all(_SIGNS, "").str.strip_chars().to_frame("spelling")
    counted = spelt.group_by("spelling", maintain_order=True).len().with_columns(tag=folded(pl.col("spelling")))
    usual = pl.col("spelling").get(pl.col("len").arg_max())
    return counted.filter(pl.col("tag") != "").group_by("tag", maintain_order=True).agg(usual)


@saved
@dataclass(frozen=True)
class Tags:
    """Hashtags, numbered in order of first use."""

    keys: Ids
    spellings: pl.Series

    @classmethod
    def of(cls, posts: pl.DataFrame) -> Tags:
        usual = usual_spellings(posts["hashtags"])
        return cls(Ids(usual["tag"]), usual["spelling"])

    def __len__(self) -> int:
        return len(self.keys)

    def matrix(self, lists: pl.Series) -> csr_array:
        """Rows by hashtags, from lists of folded ones. Unknown ones are left out."""
        from scipy.sparse import csr_array

        numbers = self.keys.index(flat(lists))
        known = numbers != UNKNOWN
        indptr = offsets(known)[offsets(lists.list.len().fill_null(0).to_numpy())].astype(np.int32)
        return csr_array((np.ones(known.sum(), np.float32), numbers[known], indptr), (len(lists), len(self)))
