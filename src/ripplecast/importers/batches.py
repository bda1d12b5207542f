"""A batch of records, from JSON or from a table, whose fields are read a column at a time by dotted path.

Tools' files come in both forms (people save JSON Lines as CSV or xlsx), so each format is written once, against this.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from itertools import compress, repeat
from typing import Any, TypedDict

import msgspec
import polars as pl

from ripplecast.errors import InputError
from ripplecast.tables.casting import as_frame, series_of
from ripplecast.tables.cells import literal, parse_lists, parse_strings
from ripplecast.tables.schema import STRINGS

_NOTHING: dict[str, Any] = {}
_JOINER = "\x1f"  # polars builds a list column from one string many times faster than from a Python list


def shape(fields: str, **nested: Any) -> Any:
    """A type for JSON objects that keeps only these fields. Skipping the rest makes parsing several times faster."""
    types = dict.fromkeys(fields.split(), Any) | {name: kind | None for name, kind in nested.items()}
    return TypedDict("Shape", types, total=False)  # type: ignore[operator]


class Batch(ABC):
    height: int

    @property
    @abstractmethod
    def names(self) -> set[str]:
        """The fields at the top."""

    @abstractmethod
    def has(self, *names: str) -> bool:
        """Whether all these fields occur."""

    @abstractmethod
    def objects(self, path: str) -> list[Any]:
        """Each record's value as a Python object, or None."""

    @abstractmethod
    def at(self, *paths: str) -> Batch:
        """For each record, the object at the first of the paths that has one; an empty one if none has."""

    @abstractmethod
    def filter(self, keep: pl.Series) -> Batch: ...

    @abstractmethod
    def table(self) -> pl.DataFrame: ...

    @abstractmethod
    def _column(self, path: str) -> pl.Series | None: ...

    def get(self, *paths: str) -> pl.Series:
        """Each record's value at the first of the paths that has one."""
        found = []
        for path in paths:
            if (column := self._column(path)) is not None and column.count():
                found.append(column.alias(paths[0]))
                if not column.has_nulls():
                    break
        if len({column.dtype for column in found}) > 1:
            found = [parse_strings(column) for column in found]
        first, *others = found or [pl.Series(paths[0], dtype=pl.String).clear(self.height)]
        for other in others:
            first = first.fill_null(other)
        return first

    def text(self, *paths: str) -> pl.Series:
        return parse_strings(self.get(*paths))

    def strings(self, path: str, *keys: str, where: tuple[str, str] | None = None) -> pl.Series:
        """A list column of the strings at `path`, or of one of `keys` in its objects that pass `where`."""

        def picked(item: Any) -> Any:
            if type(item) is not dict:
                return item
            if where is None or where[1] in str(item.get(where[0])):
                for key in keys:
                    if value := item.get(key):
                        return value
            return None

        lists = self.objects(path)
        if not any(lists):
            return pl.Series(path, dtype=STRINGS).clear(self.height)
        joined = [
            _JOINER.join([value for value in map(picked, items) if type(value) is str]) or None
            if items and type(items) is list
            else None
            for items in lists
        ]
        return series_of(path, joined).cast(pl.String).str.split(_JOINER)

    def lists(self, *paths: str) -> pl.Series:
        """A list column from a field that is a list in JSON and is spelled in some way in a table."""
        return parse_lists(self.get(*paths))

    def each(self, *paths: str) -> Records:
        """The objects at these paths, those in lists too, as a batch of their own."""
        items, owners = [], []
        for path in paths:
            for owner, value in enumerate(self.objects(path)):
                if value:
                    for item in value if type(value) is list else (value,):
                        if type(item) is dict:
                            items.append(item)
                            owners.append(owner)
        return Records(items, owners)


class Records(Batch):
    def __init__(self, items: list[dict[str, Any]], owners: list[int] | None = None) -> None:
        self.items, self.height = items, len(items)
        self._owners = owners or []
        self._children: dict[str, Records] = {}

    def inherit(self, values: pl.Series) -> pl.Series:
        """For a batch made by `each`: the value of the record that each object came from."""
        return values.gather(pl.Series(self._owners, dtype=pl.UInt32))

    @cached_property
    def names(self) -> set[str]:
        return set().union(*self.items)

    @cached_property
    def _is_void(self) -> bool:
        return not any(self.items)

    def has(self, *names: str) -> bool:
        return self.names.issuperset(names)

    def objects(self, path: str) -> list[Any]:
        head, _, last = path.rpartition(".")
        parent = self.at(head) if head else self
        return [None] * self.height if parent._is_void else list(map(dict.get, parent.items, repeat(last)))

    def at(self, *paths: str) -> Records:
        if len(paths) > 1:
            first, others = self.at(paths[0]), self.at(*paths[1:])
            if first._is_void or all(first.items):
                return others if first._is_void else first
            return Records([one or other for one, other in zip(first.items, others.items, strict=True)])
        if paths[0] and paths[0] not in self._children:
            values = self.objects(paths[0])
            self._children[paths[0]] = _records(values) if any(values) else Records([_NOTHING] * self.height)
        return self._children[paths[0]] if paths[0] else self

    def filter(self, keep: pl.Series) -> Records:
        mask = keep.to_list()
        return self if all(mask) else Records(list(compress(self.items, mask)), list(compress(self._owners, mask)))

    def table(self) -> pl.DataFrame:
        return as_frame(self.items)

    def _column(self, path: str) -> pl.Series | None:
        values = self.objects(path)
        return series_of(path, values) if any(values) or values.count(None) < self.height else None


class Table(Batch):
    """Headings match in any letter case and spacing. A cell may spell a list or object in JSON or Python."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame, self.height = frame, frame.height
        self._columns = {_squashed(column.name): column for column in reversed(frame.get_columns())}
        self._parsed: dict[str, list[Any]] = {}

    @property
    def names(self) -> set[str]:
        return set(self.frame.columns)

    def has(self, *names: str) -> bool:
        tops = {name.partition(".")[0] for name in self._columns}
        return all(_squashed(name) in self._columns or _squashed(name) in tops for name in names)

    def objects(self, path: str) -> list[Any]:
        column = self._columns.get(_squashed(path))
        if column is None:
            holder = self._holder(path)
            return holder[0].objects(holder[1]) if holder else [None] * self.height
        if path not in self._parsed:
            cells = column.to_list()
            if column.dtype == pl.String:
                parsed = {cell: _spelled(cell, path) for cell in set(cells) if cell and cell.lstrip()[:1] in "[{"}
                cells = [parsed.get(cell) for cell in cells]
            self._parsed[path] = cells
        return self._parsed[path]

    def at(self, *paths: str) -> Batch:
        for path in paths:
            prefix = f"{_squashed(path)}."
            if inner := {n.removeprefix(prefix): c for n, c in self._columns.items() if n.startswith(prefix)}:
                return Table(pl.DataFrame(inner))
        choices = zip(*(self.objects(path) if path else self.frame.to_dicts() for path in paths), strict=True)
        return _records(next(filter(None, values), None) for values in choices)

    def filter(self, keep: pl.Series) -> Table:
        return Table(self.frame.filter(keep))

    def table(self) -> pl.DataFrame:
        return self.frame

    def _holder(self, path: str) -> tuple[Records, str] | None:
        """The objects in the column that the start of `path` names, and the rest of the path."""
        for dot in re.finditer(r"\.", path):
            if _squashed(path[: dot.start()]) in self._columns:
                return _records(self.objects(path[: dot.start()])), path[dot.end() :]
        return None

    def _column(self, path: str) -> pl.Series | None:
        if _squashed(path) in self._columns:
            return self._columns[_squashed(path)]
        holder = self._holder(path)
        return holder[0]._column(holder[1]) if holder else None


def spelled_records(batch: Batch) -> list[str]:
    """Each record as JSON, for the file of rejected rows."""
    items = batch.items if isinstance(batch, Records) else batch.table().to_dicts()
    return [msgspec.json.encode(item, enc_hook=str).decode() for item in items]


def _spelled(cell: str, column: str) -> Any:
    value = literal(cell.strip())
    if value is None and re.match(r"""\s*\[?\{['"‘“]""", cell):
        raise InputError(
            f"A cell in column `{column}` is neither JSON nor Python: it is cut off, or its quotes were changed. "
            "Export the file again."
        )
    return value


def _records(values: Iterable[Any]) -> Records:
    return Records([value if type(value) is dict else _NOTHING for value in values])


def _squashed(name: str) -> str:
    return re.sub(r"[\s_\-]", "", name.lower())
