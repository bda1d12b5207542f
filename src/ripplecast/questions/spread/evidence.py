"""Everything that votes and features are read from."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ripplecast.arrays import Bools, Floats
from ripplecast.corpus.keeping import kept
from ripplecast.corpus.view import Corpus, derived
from ripplecast.questions.spread.chains import chains
from ripplecast.questions.spread.habits import Habits, habits_of
from ripplecast.questions.spread.history import Follows, History, Timeline, follows_of, history_of, timeline_of
from ripplecast.saved import saved


@saved
class Evidence(NamedTuple):
    history: History
    timeline: Timeline
    follows: Follows
    habits: Habits


def evidence_of(corpus: Corpus, history: History, visible: Bools, starts: Floats) -> Evidence:
    """`visible` marks the posts of the timeline, and `starts` are those of the chains among them."""
    timeline = timeline_of(corpus, history, visible, starts)
    follows = follows_of(corpus, timeline.busiest)
    return Evidence(history, timeline, follows, habits_of(corpus, history, follows))


@derived
@kept
def all_evidence(corpus: Corpus) -> Evidence:
    found = chains(corpus)
    return evidence_of(corpus, history_of(corpus, len(found)), np.ones(len(corpus), bool), found.starts)
