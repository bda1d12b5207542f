"""The few dozen hashtags, known or new, that are worth ranking for each draft."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from ripplecast.arrays import Bools, Floats, Ints, offsets, owners
from ripplecast.ids import UNKNOWN
from ripplecast.questions.hashtags.ranking import voters
from ripplecast.questions.hashtags.ranking.memory import Drafts, Memory
from ripplecast.questions.hashtags.ranking.phrasebook import Reading
from ripplecast.questions.hashtags.ranking.sight import Sight
from ripplecast.questions.hashtags.ranking.voters import Voters

NEW = 10  # phrases proposed as new hashtags
NAMED = 8  # hashtags proposed for their names' likeness to the draft
COMMON = 6
_RECENT, _SAMPLE = 500, 5_000  # dated or undated posts, whose commonest hashtags are always candidates
_STEP = 50  # posts; drafts whose sights end within one step share those candidates


@dataclass(frozen=True)
class Candidates:
    """Pairs of a draft and a hashtag, ordered by draft."""

    drafts: Drafts
    row: Ints
    tag: Ints  # `UNKNOWN` for a new one
    phrase: Ints  # of `reading`, that spells it; or `UNKNOWN`
    terms: csr_array
    reading: Reading
    voters: Sequence[Voters]

    @cached_property
    def starts(self) -> Ints:
        return offsets(np.bincount(self.row, minlength=len(self.drafts)))

    def spell(self, memory: Memory, pairs: Ints) -> pl.Series:
        names = memory.tags.spellings.gather(np.maximum(self.tag[pairs], 0))
        new = np.flatnonzero(self.tag[pairs] == UNKNOWN)
        phrases, chosen = self.reading.phrases, self.phrase[pairs[new]]
        return names.scatter(new, self.reading.wording.spell(phrases.first[chosen], phrases.length[chosen]))


def propose(memory: Memory, drafts: Drafts) -> Candidates:
    terms, reading = voters.terms_in_sight(memory, drafts), memory.phrasebook.read(drafts.text, drafts.sight)
    text, width = reading.phrases.text, len(memory.tags)
    seen = drafts.sight[text].count(memory.by_tag, reading.tag) > 0
    spelt = np.flatnonzero(seen)
    spelt_starts = offsets(np.bincount(text[spelt], minlength=len(drafts)))
    spelt_tags = csr_array((np.ones(len(spelt)), reading.tag[spelt], spelt_starts), drafts.given.shape)
    voting = [
        voters.by_text(memory, drafts, terms),
        voters.by_tags(memory, drafts, "given_with", drafts.given, 12),
        voters.by_tags(memory, drafts, "text_spelt_with", spelt_tags, 4),
        *([voters.by_author(memory, drafts, terms)] if len(memory.people) else []),
        *(voters.by_sense(memory, drafts, sense) for sense in memory.senses),
    ]
    lists = [tags for each in voting for tags in each.propose(memory)]
    offered = np.hstack([*lists, *_by_name(memory, drafts, terms), _commonest(memory, drafts.sight)])
    rows, places = np.nonzero(offered != UNKNOWN)
    spelt_pairs = text[spelt] * width + reading.tag[spelt]
    pairs, origin = np.unique(np.concatenate([spelt_pairs, rows * width + offered[rows, places]]), return_index=True)
    row, tag = np.divmod(pairs, width)
    given = np.isin(pairs, owners(drafts.given.indptr) * width + drafts.given.indices)
    kept = ~given & (drafts.sight[row].count(memory.by_tag, tag) > 0)
    phrase = np.append(spelt, UNKNOWN)[np.minimum(origin, len(spelt))]
    new = _best(text, reading.promise(), reading.phrases.plausible & ~seen, NEW)
    columns = (row[kept], text[new]), (tag[kept], np.full(len(new), UNKNOWN)), (phrase[kept], new)
    row, tag, phrase = (np.concatenate(column) for column in columns)
    order = np.argsort(row, kind="stable")
    return Candidates(drafts, row[order], tag[order].astype(np.int32), phrase[order], terms, reading, voting)


def _by_name(memory: Memory, drafts: Drafts, terms: csr_array) -> list[Ints]:
    """Hashtags are numbered by first use, so those in sight come first."""
    known = memory.tags_by[drafts.sight.before - 1]
    found = [memory.by_name.nearest(terms, NAMED, before=known)[0]]
    if memory.name_meanings:
        names = Sight(known.astype(np.int64), np.full(len(known), UNKNOWN))
        found.append(memory.name_meanings.nearest(drafts.vectors["meaning"], names, NAMED)[0])
    return found


def _commonest(memory: Memory, sight: Sight) -> Ints:
    step = max(1, min(len(memory) // 10, _STEP))
    rounded = np.where(sight.before == len(memory), len(memory), sight.before // step * step)
    ends, which = np.unique(rounded, return_inverse=True)
    starts = np.maximum(ends - (_SAMPLE if memory.times is None else _RECENT), 0)
    indptr, tags = memory.labels.indptr, memory.labels.indices
    found = np.full((len(ends), COMMON), UNKNOWN)
    for best, start, end in zip(found, indptr[starts], indptr[ends], strict=True):
        used, uses = np.unique(tags[start:end], return_counts=True)
        best[: len(used)] = used[np.argsort(-uses, kind="stable")[:COMMON]]
    return found[which]


def _best(row: Ints, score: Floats, allowed: Bools, count: int) -> Ints:
    """The places of each row's best allowed items."""
    items = np.flatnonzero(allowed)
    items = items[np.lexsort((-score[items], row[items]))]
    return items[np.arange(len(items)) - np.searchsorted(row[items], row[items]) < count]
