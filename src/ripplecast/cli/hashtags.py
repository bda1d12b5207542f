"""`hashtags`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ripplecast.cli.app import QUESTIONS, BatchInput, BatchOutput, ModelName, app, run
from ripplecast.cli.terminal import deliver, emit, footnotes, table
from ripplecast.errors import InputError


@app.command(group=QUESTIONS, sort_key=4)
def hashtags(
    text: str | None = None,
    /,
    *,
    image: list[Path] | None = None,
    author: str | None = None,
    platform: str | None = None,
    top: int = 5,
    model: ModelName = "auto",
    input: BatchInput = None,
    output: BatchOutput = None,
) -> None:
    """Which hashtags fit a draft?

    Parameters
    ----------
    text
        The draft. Hashtags that it already has guide the rest.
    image
        A picture of the draft; repeat it for more.
    author
        Who will post it: an id or a name.
    platform
        weibo writes #话题#, and others #tag. By default, the store's.
    top
        The most hashtags to suggest.
    """
    from ripplecast.tables.files import check_suffix

    if input and (text is not None or image or author or platform):
        raise InputError("Give a draft or --input, not both. A batch has its pictures and authors in its columns.")
    if output:
        check_suffix(output)
    if input:
        return deliver(run.store.batch("hashtags", input, model, top), output)
    found = run.store.hashtags(text, image or (), author, top=top, model=model, platform=platform)
    if output:
        return deliver(found, output)
    emit(found)
    table([_line(row) for row in found.filter("fits").iter_rows(named=True)])
    return footnotes(found)


def _line(row: dict[str, Any]) -> dict[str, Any]:
    return {
        "hashtag": row["written"],
        "confidence": f"{row['confidence']:.0%}",
        "why": row["reason"],
        "uses": row["uses"],
        "last used": row["last_used"] and f"{row['last_used']:%Y-%m-%d}",
        "recent median reposts": row["median_reposts"],
        "likes": row["median_likes"],
    }
