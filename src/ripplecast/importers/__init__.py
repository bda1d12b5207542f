"""Turn the files that people have into plain tables, staged as Parquet parts for the store."""

from ripplecast.importers.entries import close_zips
from ripplecast.importers.options import ReadOptions
from ripplecast.importers.remote import RemoteFile, find_remote
from ripplecast.importers.sources import Source, find_sources
from ripplecast.importers.staged import Staged
from ripplecast.importers.staging import stage_frame, stage_source

__all__ = [
    "ReadOptions",
    "RemoteFile",
    "Source",
    "Staged",
    "close_zips",
    "find_remote",
    "find_sources",
    "stage_frame",
    "stage_source",
]
