"""The one way in which loops are compiled: cached on disk, free of the GIL, and announced while compiling."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

import numba
from numba.core import event

from ripplecast.progress import step

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def fast_kernel(function: F) -> F:
    """A kernel whose sums may be reordered, so that they vectorise. NaN and infinity keep their meaning."""
    relaxed = {"reassoc", "contract", "arcp", "nsz", "afn"}
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=relaxed)(function)


class _Compiling(event.Listener):
    """Shows one step for each outermost compilation, which only the first run after installing has."""

    def __init__(self) -> None:
        self._open = threading.local()

    def on_start(self, started: event.Event) -> None:
        steps = vars(self._open).setdefault("steps", [])
        steps.append(ExitStack())
        if len(steps) == 1:
            steps[0].enter_context(step(f"Compiling {started.data['dispatcher'].__name__} (first run only)"))

    def on_end(self, _: event.Event) -> None:
        self._open.steps.pop().close()


event.register("numba:compile", _Compiling())
