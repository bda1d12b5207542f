"""`status` and `tree`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ripplecast.cli.app import DATA, VIEWS, app, run
from ripplecast.cli.terminal import cell, emit, say, table

if TYPE_CHECKING:
    from ripplecast.corpus.trees import Tree

GROWTH_STEPS = (0.1, 0.25, 0.5, 0.75, 0.9, 1.0)
MOST_TEXT = 200  # characters of the original


@app.command(group=DATA, sort_key=1)
def status() -> None:
    """Say what the store holds, what the crawl covered, and which questions it can answer."""
    found = run.store.status()
    emit(found)
    if not (found["posts"] or found["users"] or found["follows"]):
        say(f"There is nothing in {found['store']} yet. Next: ripplecast import FILE, or try `ripplecast demo`.")
        return
    say(found["store"], "bold")
    _list(_holdings(found))
    if found["coverage"]["notes"]:
        say("\nThe crawl", "bold")
        for note in found["coverage"]["notes"]:
            say(f"  {note}")
    say("\nQuestions", "bold")
    _list({each["question"]: "ready" if each["ready"] else f"not yet. {each['needs']}" for each in found["questions"]})
    if found["models"]:
        say()
        table([_model_row(card) for card in found["models"]], "Saved models")
    if largest := found["cascades"]["largest_id"]:
        say(f"\nThe largest cascade: ripplecast tree {largest}", "dim")


@app.command(group=VIEWS, sort_key=0)
def tree(post: str, /, *, top: int = 10, output: Path | None = None) -> None:
    """Show a post's repost tree: its shape, its growth and its key spreaders.

    Parameters
    ----------
    post
        The id of an original, or of any of its reposts.
    top
        How many key spreaders to list.
    output
        Also write the tree: .gexf or .graphml for Gephi, or its edges as .csv, .tsv, .xlsx, .jsonl or .parquet.
    """
    found = run.store.tree(post, top)
    if output:
        found.export(output)
    emit(found)
    root = found.nodes.row(0, named=True)
    by = root["name"] or root["author_id"]
    say(f"Repost tree of {found.post_id or 'an unnamed original'}" + (f", by {by}" if by else ""), "bold")
    if root["text"]:
        say(" ".join(root["text"].split())[:MOST_TEXT], "dim")
    _list(_figures(found))
    for title, rows in (("Growth", _growth_rows(found)), ("Key spreaders", found.spreaders.to_dicts())):
        if rows:
            say()
            table(rows, title if found.whole else f"{title}, among the reposts held")
    for note in found.notes:
        say(f"\nNote: {note}")
    if output:
        say(f"\nWrote {found.nodes.height:,} posts and {found.nodes.height - 1:,} links to {output}.")


def _list(lines: dict[str, str | None]) -> None:
    width = max(map(len, lines))
    for label, text in lines.items():
        if text:
            say(f"  {label:<{width}}  {text}")


def _counts(*counted: tuple[int, str]) -> str:
    return ", ".join(f"{count:,} {what}" for count, what in counted if count)


def _holdings(found: dict[str, Any]) -> dict[str, str | None]:
    kinds, cascades, counters = found["kinds"], found["cascades"], found["counters"]
    plurals = {"original": "originals", "repost": "reposts", "quote": "quotes", "reply": "replies"}
    by_kind = _counts(*((kinds[kind], plural) for kind, plural in plurals.items()))
    held = _counts(
        (cascades["reposts"], "reposts held"),
        (cascades["largest"], "in the largest"),
        (cascades["fragments"], "only a fragment of what was counted"),
        (cascades["without_original"], "without their original"),
    )
    by_count: dict[int, list[str]] = {}
    for name in ("reposts", "replies", "likes", "views"):
        by_count.setdefault(counters[name], []).append(name)
    counted = "; ".join(f"{', '.join(names)} on {count:,} posts" for count, names in by_count.items() if count)
    oddities = _counts((counters["read_again"], "read more than once"), (counters["at_cap"], "at the platform's cap"))
    pictures = _counts((found["with_pictures"], "posts with files"), (found["with_picture_links"], "posts with links"))
    return {
        "Posts": f"{found['posts']:,}" + (f" ({by_kind})" if by_kind else ""),
        "Platforms": ", ".join(found["platforms"]),
        "Span": _span(found),
        "Accounts": _counts((found["authors"], "authors"), (found["users"], "profiles")) or "none",
        "Text": _counts((found["with_text"], "posts with text"), (found["with_hashtags"], "with hashtags")) or "none",
        "Cascades": f"{cascades['count']:,} ({held})" if cascades["count"] else "none",
        "Counters": "; ".join(filter(None, (counted, oddities))) or "none",
        "Pictures": pictures or "none",
        "Follow graph": _counts((found["follows"], "follows")) or "none",
        "Judgments": _counts((found["judged_queries"], "queries")),
    }


def _span(found: dict[str, Any]) -> str:
    start, end, first = found["coverage"]["start"], found["coverage"]["end"], found["first_post"]
    parts = [f"{cell(start or first)} to {cell(end or found['last_post'])} UTC"] if first else []
    if start and first < start:
        parts.append(f"posts carried in by others go back to {first:%Y-%m-%d}")
    parts.append(_counts((found["undated"], "posts undated"), (found["no_calendar"], "posts with no real calendar")))
    return "; ".join(filter(None, parts))


def _model_row(card: dict[str, Any]) -> dict[str, Any]:
    from ripplecast.times import spell

    options = (f"{name} {spell(value) if isinstance(value, float) else value}" for name, value in card["task"].items())
    return {
        "question": card["question"],
        "model": card["name"] + (f" (falls back to {card['fallback']})" if card["fallback"] else ""),
        "options": ", ".join(options),
        "examples": card["examples"],
        "trained (UTC)": card["trained_at"],
        "note": "the store has changed since" if card["stale"] else None,
    }


def _figures(found: Tree) -> dict[str, str | None]:
    from ripplecast.times import spell

    counted = f" of {'at least ' * found.counted_at_cap}{found.counted:,} counted" if found.counted is not None else ""
    at_least = f"at least {found.depth_seen:,}" if found.depth_seen else None
    return {
        "Reposts held": f"{found.held:,}{counted}",
        "Period": f"{cell(found.first_repost)} to {cell(found.last_repost)} UTC" if found.first_repost else None,
        "Accounts": _counts((found.accounts, "reposted it"), (found.repeat_reposters, "of them more than once")),
        "Inferred": _counts((found.inferred, "more reposts that others name, but the store lacks")),
        "Depth": cell(found.depth) or at_least,
        "Breadth": cell(found.breadth),
        "Structural virality": cell(found.structural_virality),
        "Half came within": None if found.half_time is None else spell(found.half_time),
    }


def _growth_rows(found: Tree) -> list[dict[str, Any]]:
    from ripplecast.times import spell

    totals = found.growth["reposts"]
    places = {totals.search_sorted(round(share * totals[-1]), "left") for share in GROWTH_STEPS if len(totals)}
    return [
        {"after": None if after is None or after < 0 else spell(after), "time (UTC)": time, "reposts": reposts}
        for after, time, reposts in found.growth[sorted(places)].iter_rows()
    ]
