"""`influence`, `influencers` and `deepinf`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from cyclopts import App

from ripplecast.cli.app import MODELS, QUESTIONS, BatchInput, BatchOutput, ModelName, app, run
from ripplecast.cli.learning import ModelOptions
from ripplecast.cli.terminal import deliver, emit, footnotes, say, show, table
from ripplecast.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from ripplecast.questions.influence.sway import Sway

_RANKING = ("rank", "user_id", "name", "expected", "brought_in", "counted_reposts", "followers", "pagerank")
_SEEDS = ("rank", "user_id", "name", "adds", "joint_reach", "expected", "followers", "pagerank")


@app.command(group=QUESTIONS, sort_key=2)
def influence(
    post: str | None = None,
    /,
    *,
    user: str | None = None,
    top: int = 10,
    model: ModelName = "auto",
    input: BatchInput = None,
    output: BatchOutput = None,
) -> None:
    """Will this exposed user join, and who sways them?

    Parameters
    ----------
    post
        The id of a stored post.
    user
        One user, by id or name. Without it, the exposed users are ranked.
    top
        How many users to list.
    """
    from ripplecast.tables.files import check_suffix

    if (post is None) == (input is None) or (input and user is not None):
        raise InputError("Give either a post's id, with or without --user, or --input FILE.")
    if output and user is not None:
        raise InputError("The answer for one user is not a table. Use --json in place of --output.")
    if output:
        check_suffix(output)
    if post is None:
        return deliver(run.store.batch("influence", input, model), output)
    if user is not None:
        emit(swayed := run.store.influence(post, user, top=top, model=model))
        return show_sway(swayed)
    ranked = run.store.influence(post, top=top, model=model)
    if output:
        return deliver(ranked, output)
    emit(ranked)
    return show_exposed(ranked)


@app.command(group=QUESTIONS, sort_key=2.5)
def influencers(
    *,
    hashtag: str | None = None,
    top: int = 10,
    seeds: int | None = None,
    backtest: bool = False,
    output: BatchOutput = None,
) -> None:
    """Which accounts bring in the most others?

    Parameters
    ----------
    hashtag
        Count only the cascades with this hashtag.
    top
        How many accounts to list.
    seeds
        Pick this many accounts with the widest expected joint reach.
    backtest
        Pick from the older reposts and count the reach in the newer, beside picking by followers or degree.
    """
    from ripplecast.tables.files import check_suffix

    if output:
        check_suffix(output)
    if backtest:
        found = run.store.backtest_influencers(hashtag, seeds=top if seeds is None else seeds)
    else:
        found = run.store.influencers(hashtag, top=top, seeds=seeds)
    if output:
        return deliver(found, output)
    if backtest:
        title = f"People reached after {found['cut'][0]:%Y-%m-%d %H:%M} UTC by accounts picked before it"
        return show(found, title, ["picked_by", "accounts", "reached", "share", "expected"])
    emit(found)
    return show_influencers(found)


deepinf = App(name="deepinf", help="Write and read instances in DeepInf's own layout.", group=MODELS, sort_key=3)
app.command(deepinf)


@deepinf.command(name="export")
def export_deepinf(*, output: Path, seed: int = 0, **options: ModelOptions) -> None:
    """Write the store's exposures as a folder that DeepInf's own code reads.

    Parameters
    ----------
    output
        The folder.
    """
    emit(wrote := run.store.export_deepinf(output, seed, **_underscored(options)))
    say(f"Wrote {wrote['instances']:,} instances, {wrote['positives']:,} of them positive, to {output}.")


@deepinf.command(name="evaluate")
def evaluate_deepinf(
    folder: Path,
    /,
    *,
    model: list[str] | None = None,
    seed: int = 0,
    in_order: bool = False,
    ablate: bool = False,
    **options: ModelOptions,
) -> None:
    """Train and test the paper's models on a folder in its layout, split 75 / 12.5 / 12.5.

    Parameters
    ----------
    folder
        It holds adjacency_matrix.npy and the rest.
    model
        A model to run; repeat it, or say `all`. By default `deepinf-gat`.
    in_order
        Split in the files' order, and do not shuffle.
    ablate
        Also run each model without instance normalisation, and without vertex features.
    """
    models = model or ["deepinf-gat"]
    show(
        run.store.evaluate_deepinf(
            folder, models, seed=seed, shuffle=not in_order, ablate=ablate, **_underscored(options)
        )
    )
    if not in_order:
        say("Instances were shuffled, so one cascade may be on both sides of the split, which flatters scores.", "dim")


def show_exposed(ranked: pl.DataFrame) -> None:
    if ranked.is_empty():
        return say("The store knows nobody who has seen this and not joined. Import follows or more cascades.")
    rows = ranked.select("rank", "user_id", "name", "probability", "active_neighbours", "reason").to_dicts()
    title = f"Likeliest to join, of {ranked['exposed'][0]:,} exposed users"
    table([row | {"probability": _percent(row["probability"])} for row in rows], title)
    return footnotes(ranked)


def show_sway(found: Sway) -> None:
    say(f"{found.name or found.user_id} joins with a chance of {_percent(found.probability)}.", "bold")
    for _, text, effect in found.reasons.head(4).iter_rows():
        say(f"  {'+' if effect > 0 else '-'} {text}")
    rows = [row | {"sway": f"{100 * row['sway']:+.2g} points"} for row in found.neighbours.to_dicts()]
    table(rows, "Neighbours who have joined, by what each adds to the chance")
    say(f"The ego network has {found.nodes.height} users and {found.edges.height} ties; --json lists them.")
    for remark in found.notes:
        say(f"Note: {remark.text}")
    say(f"Answered by {found.model}, from {found.examples:,} examples.", "dim")


def show_influencers(found: pl.DataFrame) -> None:
    if found.is_empty():
        return say("Nobody has been reposted there. Try another hashtag, or import repost lists.")
    together = "joint_reach" in found
    table(
        found.select(_SEEDS if together else _RANKING).to_dicts(),
        "Widest reach together" if together else "Influencers",
    )
    if found["expected"][0] is not None:
        say("`expected` is the people brought in while the store's reposts grow by a quarter.", "dim")
    return footnotes(found)


def _percent(chance: float) -> str:
    return f"{100 * chance:.2g}%" if chance < 0.1 else f"{chance:.0%}"


def _underscored(options: dict[str, str]) -> dict[str, Any]:
    return {name.replace("-", "_"): value for name, value in options.items()}
