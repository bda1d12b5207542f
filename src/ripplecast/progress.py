"""Progress of long work. The library reports it here; the command line and the web app listen."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Advance = Callable[[float], None]
Listener = Callable[[str, float | None], AbstractContextManager[Advance]]

log = logging.getLogger("ripplecast")  # notes for the user go to log.info and log.warning
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def step(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """A stretch of work: `with step("Reading", size) as advance: ...; advance(done_now)`."""
    listener = _listener.get()
    return listener(description, total) if listener else nullcontext(lambda _: None)


def track(items: Collection[T], description: str) -> Iterator[T]:
    with step(description, len(items)) as advance:
        for item in items:
            yield item
            advance(1)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
