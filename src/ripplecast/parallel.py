"""Independent tasks, run on threads or, inside `cluster`, on Dask workers."""

from __future__ import annotations

import operator
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

from ripplecast.errors import InputError, require_extra
from ripplecast.progress import step

T = TypeVar("T")
R = TypeVar("R")
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Cluster:
    executor: Executor
    threads: int  # over all workers
    client: Any

    def share(self, function: Callable[[T], R]) -> Callable[[T], R]:
        """A handle that Dask turns back into the function, so that a model inside it is sent once and not per task."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of its size
            return self.client.submit(_same, function, pure=False)


_cluster: ContextVar[Cluster | None] = ContextVar("cluster", default=None)


def current_cluster() -> Cluster | None:
    return _cluster.get()


def map_tasks(function: Callable[[T], R], items: Iterable[T], description: str, threads: int = CORES) -> list[R]:
    """`function` of each item, in order. On a cluster a task may run twice, so it must be safe to repeat.

    Use a top-level function, or a `partial` of one. A `Corpus` among its arguments travels as a reference, and the
    worker reads it from the store. `threads` bounds the tasks that run at once on this machine.
    """
    items = list(items)
    with step(description, len(items)) as advance, _executor(min(threads, len(items))) as executor:
        remote = current_cluster()
        shared = remote.share(function) if remote else function
        futures = [executor.submit(operator.call, shared, item) for item in items] if executor else []
        try:
            results = []
            for result in (future.result() for future in futures) if executor else map(function, items):
                results.append(result)
                advance(1)
            return results
        finally:
            for future in futures:
                future.cancel()


@contextmanager
def cluster(address: str) -> Iterator[None]:
    """Run the tasks started inside on the Dask scheduler at `address`."""
    require_extra("cluster", "--cluster")
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Start one, or leave out --cluster.") from error
    with client:
        if not (threads := sum(client.nthreads().values())):
            raise InputError(f"The scheduler at {address} has no workers. Start some with `dask worker {address}`.")
        token = _cluster.set(Cluster(client.get_executor(pure=False), threads, client))
        try:
            yield
        finally:
            _cluster.reset(token)


@contextmanager
def _executor(threads: int) -> Iterator[Executor | None]:
    if remote := current_cluster():
        yield remote.executor
    elif threads > 1:
        with ThreadPoolExecutor(threads) as pool:
            yield pool
    else:
        yield None


def _same(value: T) -> T:
    return value
