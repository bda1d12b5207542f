"""The one way in which loops are compiled: cached on disk, free of the GIL, and announced while compiling."""

from __future__ import annotations

import threading
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.extending import is_jitted

from ripplecast.progress import step

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    return _compiled(function)


def fast_kernel(function: F) -> F:
    """A kernel whose sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.

    Never call one from another kernel: numba then keeps two copies that round differently, and the run that compiles
    would not repeat those that load the cache.
    """
    return _compiled(function, fastmath={"reassoc", "contract", "arcp", "nsz", "afn"})


def _compiled(function: F, **options: Any) -> F:
    # numba renews its cache only when a kernel's own file changes, yet compiles in the kernels and numbers that the
    # file imports. Cache files are named after `__qualname__`, so a digest of those goes there.
    borrowed = [
        (value.py_func.__qualname__, Path(value.py_func.__code__.co_filename).stat().st_mtime_ns)
        if is_jitted(value)
        else value
        for value in function.__globals__.values()
        if isinstance(value, int | float) or (is_jitted(value) and value.__module__ != function.__module__)
    ]
    function.__qualname__ += f"_{zlib.crc32(repr(borrowed).encode()):08x}"
    return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)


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
