"""Hashtags."""

from ripplecast.learning.catalogue import Entry

MODELS: list[Entry] = []
