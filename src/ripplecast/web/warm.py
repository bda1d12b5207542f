"""The store that answers requests. It never trains, and a large one is replaced only once its successor is warm."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ripplecast.api import Store
from ripplecast.corpus import Corpus
from ripplecast.errors import InputError
from ripplecast.learning.catalogue import find_entry
from ripplecast.learning.training import Fitted
from ripplecast.progress import log
from ripplecast.settings import Settings
from ripplecast.store.models import model_path

SMALL = 100_000  # posts: up to here, a new version is read about as quickly as a request is answered
_JUDGED = ("queries", "judgments")


class Untrained(Exception):
    """A question needs a model that the store does not have yet."""

    def __init__(self, question: str, model: str, task: Settings, key: tuple[str, str]) -> None:
        self.question, self.model, self.task, self.key = question, model, task, key


class Pinned(Store):
    """One version of the data, though with the latest judgments and models."""

    def __init__(self, location: str) -> None:
        super().__init__(location)
        self.unsavable: set[tuple[str, str]] = set()
        self.untrainable: dict[tuple[str, str], InputError] = {}

    @property
    def is_outdated(self) -> bool:
        versions = self._snapshot[1] if self._snapshot else {}
        return self.storage.has_moved_on({name: at for name, at in versions.items() if name not in _JUDGED})

    def _current(self) -> tuple[Corpus, dict[str, int]]:
        if self._snapshot is None:
            return super()._current()
        with self._opening:
            corpus, versions = self._snapshot
            if self.storage.has_moved_on({name: versions[name] for name in _JUDGED}):
                tables = {name: self.storage.table(name) for name in _JUDGED}
                judged = corpus.with_tables(**{name: table.scan().collect() for name, table in tables.items()})
                self._snapshot = judged, versions | {name: table.version for name, table in tables.items()}
            return self._snapshot

    def _fitted(self, question: str, model: str, corpus: Corpus, task: Settings) -> Fitted:
        entry, path = find_entry(question, model), model_path(question, model, task.model_dump(mode="json"))
        key = path, str(self._current()[1])
        if self.storage.stamp(path) is None and key not in self.unsavable:
            entry.load()  # a missing extra is said at once
            if reason := self.untrainable.get(key):
                raise type(reason)(str(reason))
            raise Untrained(question, model, task, key)
        return super()._fitted(question, model, corpus, task)


class Warm:
    def __init__(self, location: str) -> None:
        self._location = location
        self._store = Pinned(location)
        self._renewing = threading.Lock()
        self.importing: Callable[[], bool] = lambda: False

    def current(self) -> Pinned:
        """Our own import commits table by table, so it is followed only when it ends."""
        store = self._store
        if store.is_outdated and not self.importing():
            if len(store.corpus) <= SMALL:
                self.renew()
            elif not self._renewing.locked():
                threading.Thread(target=self.renew, daemon=True).start()
        return self._store

    def renew(self) -> None:
        with self._renewing:
            if self._store.is_outdated:
                successor = Pinned(self._location)
                successor._warm = self._store._warm
                if len(self._store.corpus) > SMALL:
                    warm_up(successor)
                self._store = successor


def warm_up(store: Pinned) -> None:
    """Ask each question once, which loads its saved model and builds what it reads."""

    def leading() -> dict[str, Any]:
        return store.top_posts(1).row(0, named=True)

    def words() -> str:
        return leading()["text"] or "ripplecast"

    for ask in (
        store.status,
        lambda: store.search(words()),
        lambda: store.popularity(leading()["post_id"]),
        lambda: store.popularity(text=words()),
        lambda: store.spread(leading()["post_id"]),
        lambda: store.influence(leading()["post_id"]),
        lambda: store.hashtags(words()),
        store.influencers,
        store.top_hashtags,
    ):
        try:
            with suppress(InputError, Untrained):
                if store.status()["posts"]:
                    ask()
        except Exception:  # the request that needs it will fail, and no other should
            log.exception("Could not warm a question up.")
