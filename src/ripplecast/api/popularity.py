"""The popularity part of the API."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timedelta
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from ripplecast.api.base import Workspace, check_count, frame_of
from ripplecast.errors import InputError, TooLittleData
from ripplecast.learning.catalogue import find_question
from ripplecast.times import duration

if TYPE_CHECKING:
    from ripplecast.corpus import Corpus
    from ripplecast.learning.training import Fitted
    from ripplecast.questions.popularity.comparing import Comparison
    from ripplecast.questions.popularity.hours import Hours
    from ripplecast.questions.popularity.rising import Rising
    from ripplecast.questions.popularity.volume.outlook import Volume

Span = str | float | timedelta | None
Pictures = Sequence[str | PathLike[str]]
_QUESTION = "popularity"


class PopularityApi(Workspace):
    def popularity(
        self,
        post: str | None = None,
        *,
        text: str | None = None,
        author: str | None = None,
        at: str | datetime | None = None,
        images: Pictures = (),
        video: bool = False,
        observe: Span = None,
        horizon: Span = None,
        target: str = "reposts",
        hot: str | float | None = None,
        model: str = "auto",
    ) -> pl.DataFrame:
        """One row: the total that a stored `post` or a draft's `text` will reach, its 80% range, and the reasons."""
        options: dict[str, Any] = {"horizon": horizon, "target": target, "hot": hot}
        if (post is None) == (text is None and not images):
            raise InputError("Give either a post's id or a draft's text.")
        if post is None:
            if observe is not None and duration(observe):
                raise InputError("A draft has nothing to observe: leave out `observe`.")
            rows = self._drafts([text], author, at, images, video)
            return self.batch(_QUESTION, rows, model, observe=0, **options).drop("id")
        if author or at or images or video:
            raise InputError("`author`, `at`, `images` and `video` describe a draft, not a stored post.")
        fitted, asked = self._about_post(post, model, observe=observe, **options)
        return fitted.sign(find_question(_QUESTION).answer(fitted.model, self.corpus, asked, 1))

    def popularity_curve(
        self, post: str, *, observe: Span = None, horizon: Span = None, target: str = "reposts", model: str = "auto"
    ) -> pl.DataFrame:
        """By `age_hours`: `observed` up to the window, then `forecast`, `low` and `high` up to the horizon."""
        from ripplecast.questions.popularity.curves import curve_of

        fitted, asked = self._about_post(post, model, observe=observe, horizon=horizon, target=target)
        return curve_of(fitted.model, self.corpus, asked)

    def compare_drafts(
        self,
        first: str,
        second: str,
        *,
        author: str | None = None,
        at: str | datetime | None = None,
        images: Pictures = (),
        video: bool = False,
        target: str = "reposts",
        model: str = "auto",
    ) -> Comparison:
        """Which of two wordings will do better, or that there is no detectable difference."""
        from ripplecast.questions.popularity.comparing import compare

        rows = self._drafts([first, second], author, at, images, video)
        drafts = self.batch(_QUESTION, rows, model, observe=0, target=target).drop("id")
        return compare(self.fitted(_QUESTION, model, observe=0, target=target).model, drafts)

    def best_hours(self, target: str = "reposts") -> Hours:
        """The hours at which posts did best, or why none can be named."""
        from ripplecast.questions.popularity.hours import best_hours

        corpus, task = self._task(observe=0, target=target)
        return best_hours(corpus, task)

    def volume_forecast(
        self, *, hashtag: str | None = None, keyword: str | None = None, horizon: Span = None
    ) -> Volume:
        """How many posts will use a hashtag or keyword over the horizon (a day by default), and when it peaks."""
        from ripplecast.questions.popularity.volume.outlook import volume_of

        if (hashtag is None) == (keyword is None):
            raise InputError("Give either a hashtag or a keyword.")
        corpus, task = self._task(horizon=horizon)
        return volume_of(corpus, hashtag or keyword or "", task.horizon, is_hashtag=keyword is None)

    def rising(self, top: int = 10, *, horizon: Span = None, target: str = "reposts", model: str = "auto") -> Rising:
        """The recent posts and hashtags with the most growth to come over the horizon (a day by default)."""
        from ripplecast.questions.popularity.rising import Rising, fastest_posts, rising_posts
        from ripplecast.questions.popularity.volume.outlook import rising_hashtags

        check_count("top", top)
        (corpus, task), notes = self._task(horizon=horizon, target=target), {}
        fastest = fastest_posts(corpus, task, top)
        try:
            fitted = self._fitted(_QUESTION, model, corpus, task)
            posts = fitted.sign(rising_posts(fitted.model, corpus, task, top))
        except TooLittleData as reason:
            posts = fastest
            notes["posts"] = (
                f"{'These are ranked by their pace so far, with no forecast. ' * bool(posts.height)}{reason}"
            )
        try:
            hashtags = rising_hashtags(corpus, task.horizon, top)
        except TooLittleData as reason:
            hashtags, notes["hashtags"] = pl.DataFrame(), str(reason)
        return Rising(posts, hashtags, notes)

    def _task(self, **options: Any) -> tuple[Corpus, Any]:
        return self._setup(_QUESTION, options, training=False)[:2]

    def _about_post(self, post: str, model: str, **options: Any) -> tuple[Fitted, pl.DataFrame]:
        """The model and the asked row. Unlike a batch, one post is refused where the unknown would pass for zero."""
        from ripplecast.questions.popularity.answers import seen
        from ripplecast.questions.popularity.doubts import refuse_if_blind

        corpus, task = self._task(**options)
        if task.is_draft:
            raise InputError("An `observe` of 0 means a draft: give its text in place of a post's id.")
        row = corpus.post_ids.values.slice(corpus.find_post(post), 1)
        asked = find_question(_QUESTION).prepare(corpus, task, row.to_frame("post_id"))
        fitted = self._fitted(_QUESTION, model, corpus, task)
        refuse_if_blind(seen(fitted.model, corpus, asked))
        return fitted, asked

    def _drafts(
        self, texts: Sequence[str | None], author: str | None, at: Any, images: Pictures, video: bool
    ) -> pl.DataFrame:
        from ripplecast.images.looks import looks

        paths = [str(Path(path).absolute()) for path in ([images] if isinstance(images, str | PathLike) else images)]
        if paths:
            looks(pl.Series([paths]), self.corpus.cache, strict=True)
        draft = {"author_id": author and self.corpus.find_user(author), "created_at": at, "images": paths or None}
        return frame_of([{"id": str(row), "text": text, "has_video": video, **draft} for row, text in enumerate(texts)])
