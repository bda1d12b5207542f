"""A process that does jobs at a low priority, so that they hold neither the server's locks nor its interpreter."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

import orjson

from ripplecast import progress
from ripplecast.api import Store
from ripplecast.api.data import ImportFailed
from ripplecast.errors import InputError
from ripplecast.jsonable import to_json
from ripplecast.web.faults import Refusal

Work = Callable[[Store], Any]
Step = dict[str, Any]  # `description`, `done`, and `total` where that is known
_NICENESS = 5
_BETWEEN_REPORTS = 0.1  # seconds


@dataclass(frozen=True)
class Outcome:
    """A failed import has both."""

    result: Any = None
    refusal: Refusal | None = None


class Worker:
    def __init__(self, location: str) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(location, theirs), daemon=True)
        self._process.start()
        theirs.close()

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def run(self, work: Work, on_steps: Callable[[list[Step]], None], on_note: Callable[[str], None]) -> Outcome:
        try:
            self._pipe.send(work)
            while not isinstance(event := self._pipe.recv(), Outcome):
                (on_note if isinstance(event, str) else on_steps)(event)
        except (EOFError, OSError):
            self._process.join()
            return Outcome(refusal=Refusal(500, "The job's process was stopped, perhaps for want of memory."))
        return event

    def stop(self) -> None:
        """Safe at any moment: the store's writes are all or nothing."""
        self._process.kill()
        self._process.join()


def _serve(location: str, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to handle
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    store, reporter = Store(location), _Reporter(pipe)
    progress.log.setLevel(logging.INFO)
    progress.log.addHandler(reporter)
    with progress.listening(reporter.step), suppress(EOFError, OSError):  # the server has gone
        while True:
            reporter.send(_outcome(pipe.recv(), store))


def _outcome(work: Work, store: Store) -> Outcome:
    try:
        return Outcome(orjson.loads(to_json(work(store))))
    except InputError as error:
        account = orjson.loads(to_json(error.account)) if isinstance(error, ImportFailed) else None
        return Outcome(account, Refusal.of(error, {}))
    except Exception:
        traceback.print_exc()
        return Outcome(refusal=Refusal(500, "The job failed. The server's terminal has the details."))


class _Reporter(logging.Handler):
    """Sends the library's notes, and the steps that are under way, to the server."""

    def __init__(self, pipe: Connection) -> None:
        super().__init__()
        self._pipe, self._sending = pipe, threading.Lock()
        self._steps: list[Step] = []
        self._reported = 0.0

    def send(self, event: Outcome | str | list[Step]) -> None:
        with self._sending:
            self._pipe.send(event)

    def emit(self, record: logging.LogRecord) -> None:
        self.send(record.getMessage())

    @contextmanager
    def step(self, description: str, total: float | None) -> Iterator[progress.Advance]:
        step: Step = {"description": description, "done": 0.0, "total": total and float(total)}

        def advance(done: float) -> None:
            step["done"] += float(done)
            if time.monotonic() > self._reported + _BETWEEN_REPORTS:
                self._reported = time.monotonic()
                self.send(self._steps)

        self._steps = [*self._steps, step]
        self.send(self._steps)
        try:
            yield advance
        finally:
            self._steps = [other for other in self._steps if other is not step]
            self.send(self._steps)
