"""`demo`: the real commands, run one after another on simulated posts."""

from __future__ import annotations

import io
import json
import shlex
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from ripplecast.cli.app import VIEWS, app, run
from ripplecast.cli.terminal import emit, say

_NEXT = """\
All of this was simulated. To look around it in a browser:
  ripplecast serve --store {store}
For your own files (crawler output, an account archive, a spreadsheet):
  ripplecast import FOLDER
  ripplecast status
  ripplecast serve"""


@app.command(group=VIEWS, sort_key=9)
def demo(*, folder: Path = Path("ripplecast-demo"), posts: int = 10_000) -> None:
    """Take the tour, on simulated posts in a store of its own.

    Parameters
    ----------
    folder
        Where its files, store and report go.
    posts
        How many posts to simulate.
    """
    from ripplecast.simulate import simulate

    tables, store = folder / f"simulated-{posts}", folder / f"store-{posts}"
    run.begin(str(store), json=run.json)
    say(f"Simulating {posts:,} posts in Chinese and English. The first run also compiles, which later ones skip.")
    made = simulate(posts)
    made.write(tables)
    results = [_present("Read the files", "import", tables), _present("What is in here?", "status")]

    post = run.store.rising(top=1).posts["post_id"][0]
    draft, author = _draft_like_a_hit()
    steps: list[tuple[Any, ...]] = [
        ("How far will a young post go?", "popularity", post),
        ("And a draft?", "popularity", "--text", draft, "--author", author),
        ("Who joins it next?", "spread", post, "--top", 5),
        ("Which exposed users will join?", "influence", post, "--top", 5),
        ("Which posts matter for a query?", "search", made.queries["text"][0], "--top", 3),
        ("Which hashtags fit the draft?", "hashtags", draft, "--author", author),
        ("One file to send on", "report", "--output", folder / "report.html"),
    ]
    results += [_present(*step) for step in steps]
    emit(results)
    say()
    say(_NEXT.format(store=shlex.quote(str(store))))


def _draft_like_a_hit() -> tuple[str, str]:
    """The words and the author of a much reposted post with a hashtag, less its hashtags and links."""
    import polars as pl

    from ripplecast.text.entities import without_hashtags, without_urls

    tagged = run.store.corpus.posts().filter(pl.col("hashtags").list.len() > 0, kind="original")
    bare = without_hashtags(without_urls(pl.col("text")), pl.col("platform")).str.strip_chars()
    return tagged.sort("reposts", "post_id").select(bare, "author_id").row(-1)


def _present(title: str, *arguments: object) -> dict[str, Any]:
    """Show a command and run it. Under `--json`, its result is returned and not printed."""
    tokens = [str(argument) for argument in arguments]
    command = f"ripplecast {shlex.join(tokens)}"
    say()
    say(title, "bold cyan")
    say(f"$ {command}", "dim")
    if not run.json:
        app(tokens)
        return {"command": command}
    with redirect_stdout(io.StringIO()) as printed:
        app(tokens)
    return {"command": command, "result": json.loads(printed.getvalue())}
