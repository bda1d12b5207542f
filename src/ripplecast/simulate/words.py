"""Choosing phrases and coining words, a column at a time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from ripplecast.arrays import Ints, offsets
from ripplecast.simulate.phrases import SYLLABLES, TOPICS, Pair

THINGS = 8  # in each topic
_BASE = 48  # syllables in each language


def choose(pairs: Sequence[Pair], pair: Ints | int, language: Ints, choice: Ints) -> pl.Series:
    """For each row, a choice (counted round and round) from one language's side of one of the pairs."""
    menus = [side.split("|") for sides in pairs for side in sides]
    lengths = np.array([len(menu) for menu in menus])
    menu = 2 * np.asarray(pair, np.int64) + language
    phrases = pl.Series([phrase for choices in menus for phrase in choices])
    return phrases.gather(offsets(lengths)[menu] + choice % lengths[menu])


def things(topic: Ints, language: Ints, thing: Ints) -> pl.Series:
    return choose([each.things for each in TOPICS], topic, language, thing)


def coined(number: Ints, language: Ints) -> pl.Series:
    """The made-up word with each number: two syllables for the commonest, and more as the numbers grow."""
    rest, word = number // _BASE, choose([SYLLABLES], 0, language, number).str.to_titlecase()
    word += choose([SYLLABLES], 0, language, rest + 7 * number)
    while (rest := rest // _BASE).any():
        word += choose([SYLLABLES], 0, language, rest + 11 * number).zip_with(pl.Series(rest > 0), pl.Series([""]))
    return word


def labels(prefix: str, count: int) -> pl.Series:
    """Ids of one width, so that they sort in the order of their numbers."""
    return prefix + pl.int_range(count, eager=True).cast(pl.String).str.zfill(len(str(count)))
