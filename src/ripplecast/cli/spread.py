"""`spread`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ripplecast.cli.app import QUESTIONS, BatchInput, BatchOutput, app, run
from ripplecast.cli.terminal import deliver, emit, footnotes, say, show, table
from ripplecast.errors import InputError

if TYPE_CHECKING:
    import polars as pl


@app.command(group=QUESTIONS, sort_key=1)
def spread(
    post: str | None = None,
    /,
    *,
    text: str | None = None,
    author: str | None = None,
    top: int = 10,
    topics: bool = False,
    model: str | None = None,
    input: BatchInput = None,
    output: BatchOutput = None,
) -> None:
    """Who joins it next?

    Parameters
    ----------
    post
        The id of a stored post.
    text
        A draft, whose first audience is wanted.
    author
        The draft's author: an id or a name.
    top
        How many users to list.
    topics
        Show the topics that `tan` learned, with their words and users.
    model
        The model that answers, by default `auto`; `ripplecast models` lists them.
    """
    from ripplecast.tables.files import check_suffix

    if [post is not None, text is not None or author is not None, input is not None, topics].count(True) != 1:
        raise InputError("Give one of: a post's id, --text DRAFT with --author USER, --input FILE or --topics.")
    if output:
        check_suffix(output)
    if input:
        return deliver(run.store.batch("spread", input, model or "auto", top), output)
    if topics:
        found = run.store.spread_topics(model or "tan")
        return deliver(found, output) if output else show(found, columns=["topic", "share", "words", "names"])
    answer = run.store.spread(post, text=text, author=author, top=top, model=model or "auto")
    if output:
        return deliver(answer, output)
    emit(answer)
    return show_spread(answer, "Likely first audience" if post is None else "Likely next reposters")


def show_spread(answer: pl.DataFrame, title: str) -> None:
    if answer.is_empty():
        return say("Everyone whom the model knows has joined already. Import more cascades to get candidates.")
    rows = answer.select("rank", "user_id", "name", "probability", "reason").to_dicts()
    table([row | {"probability": f"{100 * row['probability']:.2g}%"} for row in rows], title)
    say(
        f"About {answer['newcomer_share'][0]:.0%} of the next reposts should come from people the store has never seen."
    )
    return footnotes(answer)
