"""Who will join a cascade that they have seen, who sways them, and who brings in the most."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import polars as pl

from ripplecast.api.base import Workspace, check_count
from ripplecast.corpus import Corpus

if TYPE_CHECKING:
    from ripplecast.questions.influence.sway import Sway

MOST_SEEDS = 1_000
LARGEST_RANDOM_SEED = 2**31 - 1


class InfluenceApi(Workspace):
    @overload
    def influence(self, post: str, user: None = None, *, top: int = 10, model: str = "auto") -> pl.DataFrame: ...

    @overload
    def influence(self, post: str, user: str, *, top: int = 10, model: str = "auto") -> Sway: ...

    def influence(
        self, post: str, user: str | None = None, *, top: int = 10, model: str = "auto"
    ) -> pl.DataFrame | Sway:
        """The users who have seen a stored post and not joined, by their chance of joining from now on.

        With `user` (an id or name): that user's chance, the `top` neighbours who sway them, and their ego network.
        For many rows, use `batch("influence", rows)`.
        """
        from ripplecast.questions.influence.answers import exposed_users, post_exposure
        from ripplecast.questions.influence.sway import sway

        check_count("top", top)
        corpus, task, _ = self._setup("influence", {}, training=False)
        cascade, user_id = post_exposure(corpus, post), None if user is None else corpus.find_user(user)
        fitted = self._fitted("influence", model, corpus, task)
        if user_id is None:
            return fitted.sign(exposed_users(fitted.model, corpus, cascade, top))
        return sway(fitted, corpus, cascade, user_id, top)

    def influencers(self, hashtag: str | None = None, *, top: int = 10, seeds: int | None = None) -> pl.DataFrame:
        """Accounts by the number of others they are `expected` to bring in, beside followers and PageRank.

        With `seeds`, that many accounts with the widest expected `joint_reach`. These are predictions, not causes.
        """
        from ripplecast.questions.influence.influencers import ranking, seed_set

        if seeds is None:
            return ranking(self._influence_corpus(), check_count("top", top), hashtag)
        return seed_set(self._influence_corpus(), check_count("seeds", seeds, MOST_SEEDS), hashtag)

    def backtest_influencers(self, hashtag: str | None = None, *, seeds: int = 10) -> pl.DataFrame:
        """How many people the accounts picked from older reposts went on to reach, beside other ways of picking."""
        from ripplecast.questions.influence.influencers import backtest

        return backtest(self._influence_corpus(), check_count("seeds", seeds, MOST_SEEDS), hashtag)

    def export_deepinf(self, folder: str | PathLike[str], seed: int = 0, **sampling: Any) -> dict[str, Any]:
        """Write the store's exposures in the layout that DeepInf's own code reads. Returns what was written."""
        from ripplecast.questions.influence.deepinf.published import export

        check_count("seed", seed, LARGEST_RANDOM_SEED, least=0)
        return export(self._influence_corpus(), Path(folder), sampling, seed)

    def evaluate_deepinf(
        self,
        folder: str | PathLike[str],
        models: Sequence[str] | str = ("deepinf-gat",),
        *,
        seed: int = 0,
        shuffle: bool = True,
        ablate: bool = False,
        **options: Any,
    ) -> pl.DataFrame:
        """Train and test the paper's models on a folder in its layout, by its protocol. The store is not used."""
        from ripplecast.questions.influence.deepinf.published import evaluate

        check_count("seed", seed, LARGEST_RANDOM_SEED, least=0)
        names = [models] if isinstance(models, str) else models
        return evaluate(Path(folder), names, options, seed, shuffle=shuffle, ablate=ablate)

    def _influence_corpus(self) -> Corpus:
        return self._setup("influence", {}, training=False)[0]
