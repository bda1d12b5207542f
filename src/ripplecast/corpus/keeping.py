"""Arrays of a large store, kept in its cache so that the next command need not work them out again."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ripplecast import saved
from ripplecast.errors import InputError
from ripplecast.tables.files import replacing

if TYPE_CHECKING:
    from ripplecast.corpus.view import Corpus

T = TypeVar("T")
FOLDER = "arrays"
LEAST_POSTS = 100_000  # fewer are worked out as quickly as they are read
_BUILDERS = ("corpus", "graph", "questions")


def kept(build: Callable[[Corpus], T]) -> Callable[[Corpus], T]:
    """Goes under `@derived`, for a result that `ripplecast.saved` can hold. Only the latest state's are kept."""

    @wraps(build)
    def from_disk(corpus: Corpus) -> T:
        if corpus.stamp is None or len(corpus) < LEAST_POSTS:
            return build(corpus)
        path = corpus.cache / FOLDER / f"{corpus.stamp}-{_code_stamp()}" / f"{build.__module__}.{build.__name__}"
        with suppress(OSError, saved.Unreadable):
            return saved.loads(path.read_bytes())[0]
        value = build(corpus)
        for outdated in set(path.parent.parent.glob("*")) - {path.parent}:
            shutil.rmtree(outdated, ignore_errors=True)
        with suppress(InputError), replacing(path) as draft:  # a full disk only costs the next command its time
            draft.write_bytes(saved.dumps(value))
        return value

    return from_disk


@cache
def _code_stamp() -> int:
    """Arrays that other code worked out are not to be trusted."""
    package = Path(saved.__file__).parent
    return max(file.stat().st_mtime_ns for part in _BUILDERS for file in (package / part).rglob("*.py"))
