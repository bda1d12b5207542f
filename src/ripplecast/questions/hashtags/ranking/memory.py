"""The tagged posts that a ranker remembers, and drafts in the same terms."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from ripplecast.arrays import Floats, Ints, owners
from ripplecast.ids import Ids
from ripplecast.questions.hashtags.posts import Tags
from ripplecast.questions.hashtags.ranking.likeness import Vectors
from ripplecast.questions.hashtags.ranking.phrasebook import Phrasebook
from ripplecast.questions.hashtags.ranking.sight import Sight, index_of
from ripplecast.questions.hashtags.ranking.wording import letters
from ripplecast.saved import saved
from ripplecast.text.grams import code_points
from ripplecast.text.nearest import Index
from ripplecast.text.tfidf import Tfidf
from ripplecast.times import DAY, HOUR, WEEK

CYCLES = {"weekday": (WEEK, DAY), "hour": (DAY, 4 * HOUR)}  # a period, and the length of its phases


def phase(times: Floats, cycle: str) -> Ints:
    period, length = CYCLES[cycle]
    return (times % period // length).astype(np.int64)


@dataclass(frozen=True)
class Drafts:
    text: pl.Series
    author: Ints
    time: Floats
    given: csr_array  # the known hashtags that each already has
    vectors: Mapping[str, Floats]  # by the names in `Memory.senses`
    sight: Sight

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, rows: slice) -> Drafts:
        vectors = {name: values[rows] for name, values in self.vectors.items()}
        return Drafts(self.text[rows], self.author[rows], self.time[rows], self.given[rows], vectors, self.sight[rows])


@saved
@dataclass(frozen=True)
class Memory:
    """Posts are numbered oldest first. Everything is a count over posts, so a `Sight` can hide any of them."""

    tags: Tags
    labels: csr_array  # posts by hashtags
    times: Floats | None  # an undated post has the first time
    people: Ids
    by_author: Index
    tfidf: Tfidf
    by_term: Index
    phrasebook: Phrasebook
    name_terms: csr_array  # hashtags by the terms of their names
    senses: dict[str, Vectors]
    name_meanings: Vectors | None

    @classmethod
    def of(
        cls,
        posts: pl.DataFrame,
        tags: Tags,
        times: Floats | None,
        vectors: Mapping[str, Floats],
        name_meanings: Floats | None,
    ) -> Memory:
        labels, people, names = tags.matrix(posts["tags"]), Ids.of(posts["author_id"]), letters(tags.spellings)
        tfidf = Tfidf.fit(posts["text"], least=1)
        return cls(
            tags,
            labels,
            times,
            people,
            index_of(np.arange(posts.height), people.index(posts["author_id"]), (posts.height, len(people))),
            tfidf,
            Index.of(tfidf.transform(posts["text"])),
            Phrasebook.of(posts["text"], names, labels),
            tfidf.transform(names),
            {name: Vectors.of(values) for name, values in vectors.items()},
            None if name_meanings is None else Vectors.of(name_meanings, len(tags)),
        )

    def __len__(self) -> int:
        return self.labels.shape[0]

    @cached_property
    def tag_counts(self) -> Ints:
        return np.diff(self.labels.indptr)

    @cached_property
    def tags_by(self) -> Ints:
        """How many hashtags had been used by each post."""
        return np.maximum.accumulate(self.labels.indices)[self.labels.indptr[1:] - 1] + 1

    @cached_property
    def spelt_shares(self) -> Floats:
        """Of each post's hashtags, the share that its text spells out."""
        return np.bincount(self.phrasebook.tagging.postings.indices, minlength=len(self)) / self.tag_counts

    @cached_property
    def terms(self) -> csr_array:
        return csr_array(self.by_term.postings.T)

    @cached_property
    def by_tag(self) -> Index:
        return Index.of(self.labels)

    @cached_property
    def by_name(self) -> Index:
        return Index.of(self.name_terms)

    @cached_property
    def name_shares(self) -> csr_array:
        """Each term's share of its name."""
        names = self.name_terms
        return csr_array((names.data**2, names.indices, names.indptr), names.shape)

    @cached_property
    def name_codes(self) -> tuple[Ints, Ints]:
        return code_points(self.phrasebook.names)

    @cached_property
    def by_phase(self) -> dict[str, Index]:
        """For each cycle, an index whose terms are `phase * hashtags + hashtag`."""
        assert self.times is not None
        posts, count = owners(self.labels.indptr), len(self.tags)
        return {
            cycle: index_of(
                posts,
                phase(self.times, cycle)[posts] * count + self.labels.indices,
                (len(self), count * period // length),
            )
            for cycle, (period, length) in CYCLES.items()
        }
