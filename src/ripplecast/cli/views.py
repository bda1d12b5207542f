"""`serve` and `report`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from ripplecast.cli.app import VIEWS, app, run
from ripplecast.cli.terminal import emit, say


@app.command(group=VIEWS, sort_key=0)
def serve(
    *,
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65_535))] = 8000,
    host: str = "127.0.0.1",
    token: Annotated[str | None, Parameter(env_var="RIPPLECAST_TOKEN")] = None,
) -> None:
    """Run the web app and the HTTP API.

    Parameters
    ----------
    port
        0 picks a free one.
    host
        The address to listen on. Any but a loopback address needs a token.
    token
        A secret of 16 characters or more, which every request to the API must then carry.
    """
    from ripplecast.web.server import listen, serve

    with listen(host, port, token) as (listener, url):
        emit({"url": url})
        say(f"Open {url} in your browser. Ctrl-C stops the server.")
        sys.stdout.flush()
        serve(run.store.storage.location, listener, token)


@app.command(group=VIEWS, sort_key=1)
def report(
    *,
    output: Path = Path("ripplecast-report.html"),
    language: Literal["en", "zh"] | None = None,
    anonymise: Annotated[bool, Parameter(alias="--anonymize")] = False,
) -> None:
    """Write one HTML file that opens offline.

    Parameters
    ----------
    output
        The file to write.
    language
        The language it opens in. By default, that of its reader's browser.
    anonymise
        Hide account names, and the ids and links that lead to them.
    """
    written = run.store.report(output, language=language, anonymise=anonymise)
    emit({"output": written, "bytes": written.stat().st_size})
    say(f"Wrote {written} ({written.stat().st_size / 1e6:.1f} MB). Open it in a browser, or send it on.")
