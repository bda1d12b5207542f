"""`popularity` and `rising`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ripplecast.cli.app import QUESTIONS, BatchInput, BatchOutput, ModelName, app, run
from ripplecast.cli.terminal import cell, deliver, emit, footnotes, say, table
from ripplecast.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from ripplecast.questions.popularity.volume.outlook import Volume

_CURVE_ROWS = 5
_EXCERPT = 50


@app.command(group=QUESTIONS, sort_key=0)
def popularity(
    post: str | None = None,
    /,
    *,
    text: str | None = None,
    versus: str | None = None,
    author: str | None = None,
    at: str | None = None,
    image: list[Path] | None = None,
    video: bool = False,
    hashtag: str | None = None,
    keyword: str | None = None,
    observe: str | None = None,
    horizon: str | None = None,
    target: str = "reposts",
    hot: str | None = None,
    model: ModelName = "auto",
    input: BatchInput = None,
    output: BatchOutput = None,
) -> None:
    """How far will a post, a draft or a hashtag go?

    Parameters
    ----------
    post
        The id of an original in the store.
    text
        A draft.
    versus
        Another wording of the draft, to compare it with.
    author
        The draft's author: an id or a name.
    at
        When the draft will be posted, such as "2026-03-01 20:00+08:00". UTC where it has no zone.
    image
        A picture of the draft; repeat it for more.
    video
        The draft has a video.
    hashtag
        Forecast this hashtag's volume.
    keyword
        Forecast the volume of posts with this word.
    observe
        How much of the post's life to go by, such as 1h. By default, all of it so far. 0 means a batch of drafts.
    horizon
        The age to forecast the total at, 24h by default. For a volume, how far ahead.
    target
        reposts, replies, likes, views, heat, or a weighted sum such as 2*reposts+likes.
    hot
        The total from which a post is hot, or a percentile of past totals. By default 80%.
    """
    from ripplecast.tables.files import check_suffix

    if sum(given is not None for given in (post, text if text is not None else image, hashtag, keyword, input)) != 1:
        raise InputError("Give one of: a post's id, --text, --hashtag, --keyword, or --input.")
    if text is None and image is None and (versus or author or at or video):
        raise InputError("--versus, --author, --at and --video describe a draft: give its --text.")
    if output:
        check_suffix(output)
    task: dict[str, Any] = {"observe": observe, "horizon": horizon, "target": target, "model": model}
    draft: dict[str, Any] = {"author": author, "at": at, "images": image or (), "video": video}
    if input:
        deliver(run.store.batch("popularity", input, hot=hot, **task), output)
    elif hashtag is not None or keyword is not None:
        found = run.store.volume_forecast(hashtag=hashtag, keyword=keyword, horizon=horizon)
        deliver(found.curve, output) if output else _show_volume(found)
    elif versus is not None:
        _compare(text or "", versus, output, target=target, model=model, **draft)
    else:
        answer = run.store.popularity(post, text=text, hot=hot, **draft, **task)
        deliver(answer, output) if output else _show_forecast(answer, post, task)


@app.command(group=QUESTIONS, sort_key=5)
def rising(*, top: int = 10, horizon: str | None = None, target: str = "reposts", model: ModelName = "auto") -> None:
    """The recent posts and hashtags with the most growth still to come.

    Parameters
    ----------
    top
        How many of each.
    horizon
        How far ahead, 24h by default.
    target
        The counter that posts are ranked on.
    """
    found = run.store.rising(top, horizon=horizon, target=target, model=model)
    emit(found)
    columns = ("post_id", "age_hours", "observed", "growth", "forecast", "low", "high", "per_hour", "usual", "text")
    for name, rows in (("posts", found.posts), ("hashtags", found.hashtags)):
        say(f"Rising {name}" + (": none" if rows.is_empty() else ""), "bold")
        shown = rows.select(column for column in ("hashtag", *columns) if column in rows.columns)
        table([row | ({"text": _excerpt(row["text"])} if "text" in row else {}) for row in shown.to_dicts()])
        footnotes(rows)
        if name in found.notes:
            say(f"Note: {found.notes[name]}")


def _show_forecast(answer: pl.DataFrame, post: str | None, task: dict[str, Any]) -> None:
    from ripplecast.times import HOUR, spell

    row, target = answer.row(0, named=True), task["target"]
    if post is None:
        hours = run.store.best_hours(target)
        emit([row | {"best_hours": hours}])
        say(f"Forecast: {_with_range(row, target)}", "bold")
        say(f"Chance of any: {row['p_any']:.0%}")
    else:
        curve = run.store.popularity_curve(post, **task)
        emit([row | {"curve": curve}])
        say(f"So far: {row['observed']:,} {target} in {spell(row['age_hours'] * HOUR)}")
        say(f"Forecast at {spell(row['horizon_hours'] * HOUR)}: {_with_range(row, target)}", "bold")
    say(f"Chance of being hot ({row['hot']:,.0f} or more): {row['p_hot']:.0%}")
    if "p_capped" in row:
        say(f"Chance of reaching the platform's cap: {row['p_capped']:.0%}")
    for reason, factor in zip(row["reasons"], row["reason_factors"], strict=True):
        say(f"  {reason}" + (f" (×{factor:.2f})" if factor != 1 else ""))
    if post is None:
        say(hours.note)
    else:
        ahead = curve.drop_nulls("forecast").tail(-1)
        points = ahead.reverse().gather_every(max(ahead.height // _CURVE_ROWS, 1)).reverse().to_dicts()
        table([{"age": spell(point["age_hours"] * HOUR), **_whole(point)} for point in points])
        own = answer.columns[answer.columns.index("horizon_hours") + 1 : answer.columns.index("reasons")]
        table(answer.select(own).to_dicts(), "Fitted parameters")
    footnotes(answer)


def _compare(first: str, second: str, output: Path | None, **options: Any) -> None:
    found = run.store.compare_drafts(first, second, **options)
    if output:
        return deliver(found.drafts, output)
    emit(found)
    rows = zip((first, second), found.drafts.to_dicts(), strict=True)
    table([{"text": _excerpt(text), **_whole(row), "reasons": row["reasons"]} for text, row in rows])
    say(found.verdict, "bold")
    return footnotes(found.drafts)


def _show_volume(found: Volume) -> None:
    from ripplecast.times import HOUR, spell

    span = spell(found.horizon_hours * HOUR)
    emit(found)
    say(f"{found.term}: {found.observed:,} posts in the last {span}; {found.usual:,.0f} is usual")
    say(f"Forecast for the next {span}: {_with_range(vars(found), 'posts')}", "bold")
    if found.peak_passed:
        say(f"It peaked around {cell(found.peak_at)} UTC. Busiest still to come: around {cell(found.busiest_at)} UTC.")
    else:
        say(f"It should peak around {cell(found.peak_at)} UTC.")
    for reason in found.reasons:
        say(f"  {reason}")
    say(f"Answered by {found.model}, from {found.examples:,} examples.", "dim")


def _with_range(row: dict[str, Any], unit: str) -> str:
    return "{forecast:,} {unit} (80% range {low:,} to {high:,})".format(**_whole(row), unit=unit)


def _whole(row: dict[str, Any]) -> dict[str, int]:
    return {name: round(row[name]) for name in ("forecast", "low", "high")}


def _excerpt(text: str | None) -> str:
    words = " ".join((text or "").split())
    return words[:_EXCERPT] + "…" * (len(words) > _EXCERPT)
