"""Who joins a cascade next."""

from __future__ import annotations

import polars as pl

from ripplecast.api.base import Workspace, check_count
from ripplecast.corpus.prefixes import post_prefix
from ripplecast.errors import InputError

MOST_EXPLAINED = 10_000


class SpreadApi(Workspace):
    def spread(
        self,
        post: str | None = None,
        *,
        text: str | None = None,
        author: str | None = None,
        top: int = 10,
        model: str = "auto",
    ) -> pl.DataFrame:
        """The likely next reposters of a stored post, or the first audience of a draft by `author` (an id or name).

        `probability` is each user's chance of being the very next, and `newcomer_share` that of someone whom the
        store has never seen. For many rows, use `batch("spread", rows)`.
        """
        from ripplecast.questions.spread.chains import read_prefixes
        from ripplecast.questions.spread.question import BATCH, tabulate
        from ripplecast.questions.spread.reasons import explain

        if (post is None) == (text is None and author is None):
            raise InputError("Give either a post's id, or a draft's text and author.")
        check_count("top", top, MOST_EXPLAINED)
        corpus, task, _ = self._setup("spread", {}, training=False)
        if post is None:
            users = [] if author is None else [corpus.find_user(author)]
            asked = pl.DataFrame([("draft", users, [corpus.newest] * len(users), text)], BATCH, orient="row")
        else:
            asked = post_prefix(corpus, post)
        fitted = self._fitted("spread", model, corpus, task)
        prefix = read_prefixes(corpus, asked)
        ranking = fitted.model.predict(corpus, prefix, asked["text"], top)
        answer = tabulate(corpus, asked, prefix, ranking).rename({"score": "probability"})
        answer = answer.hstack(explain(corpus, prefix, ranking))
        return fitted.sign(
            answer.select("rank", "user_id", "name", "probability", "^reason.*$", "newcomer_share", "note")
        )

    def spread_topics(self, model: str = "tan") -> pl.DataFrame:
        """The topics that TAN learned: each one's share of the reposts, typical words and leading users."""
        from ripplecast.learning.catalogue import find_entry

        if not hasattr(find_entry("spread", model).load(), "topics"):
            raise InputError(f"The model `{model}` learns no topics. Use `tan`.")
        fitted = self.fitted("spread", model)
        topics = fitted.model.topics
        names = [self.corpus.profiles(users)["name"].fill_null(users) for users in topics["user_ids"]]
        return fitted.sign(topics.with_columns(names=pl.Series(names, dtype=pl.List(pl.String))))
