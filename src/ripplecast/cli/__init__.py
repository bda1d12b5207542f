"""The command line. Commands parse, call the Python API and render; each module registers its own."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Annotated, Any

from cyclopts import CycloptsError, Parameter

import ripplecast
from ripplecast.cli import data, demo, hashtags, influence, learning, overview, popularity, search, spread, views  # noqa: F401
from ripplecast.cli.app import app, run
from ripplecast.cli.terminal import note, reporting
from ripplecast.errors import InputError

BAD_INPUT, FAILED, INTERRUPTED = 2, 1, 130
_RAISE: dict[str, Any] = {"exit_on_error": False, "print_error": False}
app.meta.suppress_keyboard_interrupt = False


@app.meta.default
def _with_shared_options(
    *tokens: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    store: str | None = None,
    json: bool = False,
    cluster: str | None = None,
) -> None:
    """Microblog analytics in Chinese and English. Start with `ripplecast demo`.

    Parameters
    ----------
    store
        A folder or an s3:// URL. By default $RIPPLECAST_STORE, else ./ripplecast-store.
    json
        Print the result as one JSON value.
    cluster
        The address of a Dask scheduler, whose workers then do the heavy work.
    """
    run.begin(store, json=json)
    with reporting(), ripplecast.cluster(cluster) if cluster else nullcontext():
        app(tokens, **_RAISE)


def main(arguments: Sequence[str] | None = None) -> int:
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # idle threads would otherwise spin, and burn CPU
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app.meta(_shared_first(sys.argv[1:] if arguments is None else arguments), **_RAISE)
    except CycloptsError as error:
        return _fail(f"{error} See `ripplecast --help`.", BAD_INPUT)
    except InputError as error:
        return _fail(str(error), BAD_INPUT)
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        return _fail(str(error), BAD_INPUT if error.filename else FAILED)
    except KeyboardInterrupt:
        return _fail("Interrupted. The store is whole; run the command again to finish it.", INTERRUPTED)
    return 0


def _shared_first(arguments: Sequence[str]) -> list[str]:
    """Move the shared options before the command, or `train` would take them for settings of its model."""
    shared, own, tokens = [], [], iter(arguments)
    for token in tokens:
        if token == "--":
            own += [token, *tokens]
        elif token in ("--store", "--cluster"):
            if (value := next(tokens, None)) is None:
                raise InputError(f"{token} needs a value.")
            shared.append(f"{token}={value}")
        elif token == "--json" or token.startswith(("--store=", "--cluster=")):
            shared.append(token)
        else:
            own.append(token)
    return [*shared, *own]


def _fail(message: str, status: int) -> int:
    note(message)
    return status
