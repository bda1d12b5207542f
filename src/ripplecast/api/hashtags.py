"""The hashtags part of the API."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from os import PathLike, fspath

import polars as pl

from ripplecast.api.base import Workspace
from ripplecast.errors import InputError

FITS = 0.05  # the least confidence of a hashtag that fits
LONG_AGO = timedelta(days=30)
Picture = str | PathLike[str]


class HashtagsApi(Workspace):
    def hashtags(
        self,
        text: str | None = None,
        images: Sequence[Picture] | Picture = (),
        author: str | None = None,
        *,
        top: int = 5,
        model: str = "auto",
        platform: str | None = None,
    ) -> pl.DataFrame:
        """The `top` hashtags for a draft, best first; those worth using have `fits`. A picture alone will do.

        `author` is an id or a name. `platform` decides between `#tag` and `#话题#`; by default it is the store's.
        """
        from ripplecast.questions.hashtags.history import HISTORY, history, usual_platform, written
        from ripplecast.questions.hashtags.reasons import NOTES, REASONS

        paths = [fspath(path) for path in ([images] if isinstance(images, str | PathLike) else images)]
        if not (paths or (text or "").strip()):
            raise InputError("Give the draft's text, a picture, or both.")
        corpus = self.corpus
        draft = {"id": "draft", "text": text, "author_id": author and corpus.find_user(author), "images": paths}
        platform = platform.lower() if platform else usual_platform(corpus)
        found = self.batch("hashtags", [{**draft, "platform": platform}], model, top)
        fits = found["confidence"] >= FITS
        old = corpus.has_calendar and corpus.newest is not None and datetime.now(UTC) - corpus.newest > LONG_AGO
        notes = [key for key, holds in (("nothing_fits", not fits.any()), ("old_store", old)) if holds]
        return found.hstack(history(corpus, found["hashtag"])).select(
            "rank",
            "hashtag",
            written(pl.col("hashtag"), platform, text or "").alias("written"),
            "score",
            "confidence",
            fits.alias("fits"),
            "reason_key",
            pl.col("reason_key").replace(REASONS).alias("reason"),
            *HISTORY,
            as_of=pl.lit(corpus.newest if corpus.has_calendar else None, HISTORY["last_used"]),
            note=pl.lit(" ".join(NOTES[key].format(newest=corpus.newest) for key in notes) or None, pl.String),
            note_keys=pl.lit(notes, pl.List(pl.String)),
            model="model",
            examples="examples",
        )
