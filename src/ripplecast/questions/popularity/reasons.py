"""Why a forecast is what it is: a stable key for programs, and plain words for people."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import polars as pl

from ripplecast.arrays import Floats

# The key `pace.up` means that the pace raises the forecast, and `pace.down` that it lowers it.
REASONS = {
    "count": "its count so far",
    "pace": "its latest pace",
    "trend": "how its pace is changing",
    "age": "its age and the time left",
    "depth": "how far it has moved beyond the author's own followers",
    "hubs": "the pull of its key reposters",
    "reach": "its reposters' following",
    "crowd": "who has reposted it",
    "comments": "how people comment on it",
    "record": "how the author's earlier posts did",
    "audience": "the author's following",
    "account": "the author's kind of account",
    "activity": "how often the author posts",
    "wording": "how posts with similar words did",
    "novelty": "how new its subject is",
    "topic": "its topic",
    "length": "its length",
    "hashtags": "its number of hashtags",
    "mentions": "its number of mentions",
    "links": "its number of links",
    "emoji": "its number of emoji",
    "tone": "its tone",
    "style": "its use of figures, quotes and headlines",
    "video": "whether it has a video",
    "pictures": "its number of pictures",
    "look": "how its pictures look",
    "hour": "the time of day",
    "weekday": "the day of the week",
    "date": "how other posts did around that date",
}
TYPICAL = "typical"
_MOST = 3
_NOTICEABLE = np.log2(1.05)


def explain(effects: Mapping[str, Floats], rows: int) -> pl.DataFrame:
    """Each row's main reasons, strongest first: `reasons`, `reason_keys`, and the factor that each puts on growth."""
    names = [TYPICAL, *effects]
    sizes = np.column_stack([np.full(rows, _NOTICEABLE), *effects.values()])
    order = np.argsort(-np.abs(sizes), axis=1, kind="stable")[:, :_MOST]
    shown = np.cumsum(order == 0, axis=1) == 0
    shown[:, 0] = bool(effects)  # `typical` stands alone, and only for a model that can explain itself
    sizes = np.where(order == 0, 0, np.take_along_axis(sizes, order, axis=1))

    keys = [TYPICAL] * 2 + [f"{name}.{way}" for name in names[1:] for way in ("up", "down")]
    words = ["Nothing sets it apart from a typical post"] * 2
    words += [f"{way} {REASONS[name]}" for name in names[1:] for way in ("Raised by", "Lowered by")]
    chosen = (2 * order + (sizes < 0)).ravel()
    columns = {
        "reasons": pl.Series(words).gather(chosen),
        "reason_keys": pl.Series(keys).gather(chosen),
        "reason_factors": pl.Series(np.round(2 ** sizes.ravel(), 2)),
    }
    lists = pl.DataFrame({name: column.reshape(order.shape).arr.to_list() for name, column in columns.items()})
    return lists.select(pl.all().list.head(pl.lit(pl.Series(shown.sum(axis=1)))))
