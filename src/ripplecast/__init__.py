"""Microblog analytics: popularity, spread, influence, search and hashtags."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

from ripplecast.errors import InputError, MissingExtra, NotFound, TooLittleData
from ripplecast.parallel import cluster

if TYPE_CHECKING:
    from ripplecast.api import Store

__all__ = ["InputError", "MissingExtra", "NotFound", "TooLittleData", "cluster", "open"]


def open(location: str | PathLike[str] | None = None) -> Store:
    """The store in a folder or at an `s3://` URL: by default `$RIPPLECAST_STORE`, else `./ripplecast-store`.

    Nothing is written until the first import.
    """
    from ripplecast.api import Store

    return Store(location)
