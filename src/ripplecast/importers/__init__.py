"""Turn the files that people have into plain tables, staged as Parquet parts for the store."""

from ripplecast.importers.options import ReadOptions
from ripplecast.importers.sources import Source, find_sources
from ripplecast.importers.staged import Staged
from ripplecast.importers.staging import stage, stage_frame, stage_source

__all__ = ["ReadOptions", "Source", "Staged", "find_sources", "stage", "stage_frame", "stage_source"]
