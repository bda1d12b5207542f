"""What the store says in favour of each proposed user. These are facts about the data, whichever model answered."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import polars as pl

from ripplecast.arrays import Ints, spans
from ripplecast.corpus import Corpus
from ripplecast.corpus.prefixes import Prefixes
from ripplecast.ids import UNKNOWN
from ripplecast.questions.spread.chains import chains, last_times, now
from ripplecast.questions.spread.echoes import WINDOW
from ripplecast.questions.spread.evidence import all_evidence
from ripplecast.questions.spread.model import Ranking
from ripplecast.times import DAY

REASONS = {
    "reposts_author": "joined {count} of {user}'s cascades",
    "follows_author": "follows the author, {user}",
    "reposts_after": "joined soon after {user} in {count} of their shared cascades",
    "follows_member": "follows {user}, who reposted this",
    "similar_text": "joined {count} of the cascades with the most similar text",
    "same_crowd": "joined {count} of the cascades that these people were in",
    "active": "made {count} of the store's posts in the day before",
    "frequent": "joined {count} of the store's cascades",
    "known": "is known to the store, with no sign of interest yet",
}
_WORDS = ("name", "reason", "reason_key", "reason_user_id", "reason_name")
_COLUMNS = pl.Schema({**dict.fromkeys(_WORDS, pl.String()), "reason_count": pl.Int64()})
_CHAINS_READ = 300  # each user's latest


class Reason(NamedTuple):
    key: str
    user: int = UNKNOWN
    times: int | None = None


def explain(corpus: Corpus, prefix: Prefixes, ranking: Ranking) -> pl.DataFrame:
    """For one prefix, each ranked user's `name`, their `reason` in English, and its parts for other languages."""
    users, case = ranking.user[ranking.user != UNKNOWN], _Case(corpus, prefix, ranking.similar)
    reasons = [case.reason(user) for user in users]
    ids = corpus.people[np.array([*users, *(reason.user for reason in reasons)], np.int32)]
    people = corpus.profiles(ids)["user_id", "name"].rows()
    rows = [
        (name, REASONS[key].format(user=its_name or other, count=times), key, other, its_name or other, times)
        for (key, _, times), (_, name), (other, its_name) in zip(reasons, people, people[len(users) :], strict=False)
    ]
    return pl.DataFrame(rows, _COLUMNS, orient="row")


class _Case:
    def __init__(self, corpus: Corpus, prefix: Prefixes, similar: Ints | None) -> None:
        self.history, self.timeline, self.follows, _ = all_evidence(corpus)
        self.author = int(prefix.user[0]) if len(prefix.user) else UNKNOWN
        self.own, self.last = chains(corpus).stored(prefix)[0], last_times(prefix, now(corpus))[0]
        self.similar = set() if similar is None else set(similar[0].tolist())
        self.place = np.zeros(len(corpus.people) + 1, np.int32)  # in the prefix, from 1
        self.place[prefix.user] = np.arange(len(prefix.user)) + 1

    def reason(self, user: int) -> Reason:
        """The most telling fact: a repeated tie, then a follow, then weaker signs."""
        history = self.history
        entries = history.user_entry[history.user_indptr[user] : history.user_indptr[user + 1]]
        entries = entries[history.chain[entries] != self.own]
        joined, entries = len(entries), entries[-_CHAINS_READ:]
        starts = history.indptr[history.chain[entries]]
        authored = Reason("reposts_author", self.author, int((history.user[starts] == self.author).sum()))
        reach = np.minimum(entries - starts, WINDOW)
        ahead = history.user[spans(entries - reach, reach)]
        met = self.place[ahead] > 0
        after, followed = self._usual_leader(ahead[self.place[ahead] > 1]), self._followed(user)
        posts = self.timeline.user_time[self.timeline.user_indptr[user] : self.timeline.user_indptr[user + 1]]
        facts = (
            (max(authored, after, key=lambda reason: reason.times or 0), 2),
            (followed, 0),
            (authored, 1),
            (Reason("similar_text", times=len(self.similar.intersection(history.chain[entries].tolist()))), 2),
            (after, 1),
            (Reason("same_crowd", times=len(np.unique(np.repeat(entries, reach)[met]))), 1),
            (Reason("active", times=int(np.ptp(np.searchsorted(posts, [self.last - DAY, self.last])))), 1),
            (Reason("frequent", times=joined), 1),
        )
        return next((fact for fact, least in facts if fact and (fact.times or 0) >= least), Reason("known"))

    def _usual_leader(self, ahead: Ints) -> Reason:
        """Of the reposters who stood just ahead of a user before, the one for whom that is least likely chance."""
        leaders, counts = np.unique(ahead, return_counts=True)
        if not len(leaders):
            return Reason("reposts_after", times=0)
        joined = self.history.user_indptr[leaders + 1] - self.history.user_indptr[leaders]
        best = np.argmax((counts - 0.9) / np.sqrt(joined))
        return Reason("reposts_after", int(leaders[best]), int(counts[best]))

    def _followed(self, user: int) -> Reason | None:
        """The author if the user follows them, else the latest reposter whom they follow."""
        links = self.follows.followees
        followees = links.user[links.indptr[user] : links.indptr[user + 1]]
        places = self.place[followees]
        if (places == 1).any():
            return Reason("follows_author", self.author)
        return Reason("follows_member", int(followees[places.argmax()])) if places.any() else None
