"""A read-only view of a store, as of a time, with the arrays that models work on."""

from ripplecast.corpus.view import Corpus

__all__ = ["Corpus"]
