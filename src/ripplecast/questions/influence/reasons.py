"""The words of an answer. Each has a stable key, by which a front end can translate it."""

from __future__ import annotations

from dataclasses import dataclass

REASONS = {  # key -> the words for raising the chance, and for lowering it
    "activity": ("they repost often, or at this stage", "they seldom repost, or not at this stage"),
    "cascade": ("the cascade is likely to grow", "the cascade is unlikely to grow much"),
    "neighbours": ("people whom they heed have joined", "few people whom they heed have joined lately"),
    "history": ("they have followed these members before", "they have seldom followed these members"),
    "similar": ("they joined similar cascades", "they stayed out of similar cascades"),
    "waiting": ("", "the cascade has been quiet for a while"),
}
NOTES = {
    "joined": "This user has already joined the cascade.",
    "stranger": "The store has never seen this user.",
    "unexposed": "Nobody whom this user heeds has joined yet.",
    "inferred_ties": "Who sees whom is inferred from past reposts, replies and mentions, for want of a follow graph.",
    "shortlist": "So many users are exposed that only the most active were scored.",
    "not_causal": "These are predictions from past reposts, not proof of cause: people who are tied are also alike.",
    "counters_only": "The store holds no reposts, so accounts are ranked by their posts' repost counters.",
}


@dataclass(frozen=True)
class Remark:
    key: str
    text: str


def remarks(*keys: str | None) -> list[Remark]:
    return [Remark(key, NOTES[key]) for key in keys if key]
