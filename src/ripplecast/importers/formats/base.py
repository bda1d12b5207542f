"""What a format is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ripplecast.importers.batches import Batch
from ripplecast.importers.reading import Reading


@dataclass(frozen=True)
class Format:
    name: str
    read: Callable[[Batch, Reading], None]
    fits: Callable[[Batch], bool] = lambda _: False  # told from the first records; some formats are told otherwise
    shape: Any = dict[str, Any]  # the JSON fields that `read` uses, where skipping the others pays
    is_plain: bool = False  # plain tables are only cast: no stubs, links or estimated times are added


class Unrelated(Exception):
    """Raised by `fits` for a file that we know and don't import. The message says what it is."""
