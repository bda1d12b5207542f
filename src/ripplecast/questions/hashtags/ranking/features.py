"""What the ranker knows of each candidate. A feature's name starts with the kind of evidence that it is."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from ripplecast.arrays import Array, Floats, Ints
from ripplecast.ids import UNKNOWN
from ripplecast.questions.hashtags.ranking import loops
from ripplecast.questions.hashtags.ranking.candidates import Candidates
from ripplecast.questions.hashtags.ranking.memory import CYCLES, Memory, phase
from ripplecast.questions.hashtags.ranking.sight import Sight
from ripplecast.questions.hashtags.ranking.voters import VOTERS
from ripplecast.text.grams import code_points
from ripplecast.text.nearest import parts
from ripplecast.times import DAY, WEEK

Features = dict[str, Array]
_TERM_DEPTH = 150
_RELATIVE = (
    "text_word_",
    "text_gram_",
    "text_mass",
    "author_lately",
    "author_alone",
    "name_cosine",
    "meaning_name",
)  # also as shares of the best
_WINDOWS = {"day": DAY, "week": WEEK, "month": 30 * DAY}


def describe(memory: Memory, found: Candidates) -> Features:
    sight = found.drafts.sight[found.row]
    uses = sight.count(memory.by_tag, found.tag)
    features = {
        "use_count": uses,
        "use_share": uses / sight.before,
        **_votes(memory, found),
        **_terms(memory, found, uses),
        **_names(memory, found),
        **_phrases(found),
        **(_times(memory, found, sight, uses) if memory.times is not None else {}),
    }
    if len(memory.people):
        features |= _habits(memory, found, features)
    features["draft_words"] = found.reading.wording.tokens.lengths[found.row]
    features["draft_given"] = np.diff(found.drafts.given.indptr)[found.row]
    for name in [name for name in features if name.startswith(_RELATIVE)]:
        features[f"{name}_relative"] = features[name] / (_row_max(found, features[name]) + 1e-9)
    features["draft_best_mass"] = _row_max(found, features["text_mass"])
    features["draft_best_phrase"] = _row_max(found, features["phrase_tagged"])
    return features


def _habits(memory: Memory, found: Candidates, known: Features) -> Features:
    """How the author tags: always alike or not, with many hashtags or few, from the text or beside it."""
    posts = found.drafts.sight.latest(memory.by_author, found.drafts.author, VOTERS)
    present = posts != UNKNOWN
    count = present.sum(axis=1)

    def mean(of_post: Array) -> Floats:
        return ((of_post[posts] * present).sum(axis=1) / np.where(count, count, np.nan))[found.row]

    return {
        "author_own": known["author_uses"] / (known["use_count"] + 0.5),
        "draft_best_habit": _row_max(found, known["author_share"]),
        "draft_author_posts": count[found.row],
        "draft_author_tags": mean(memory.tag_counts),
        "phrase_author_spells": np.where(found.phrase == UNKNOWN, np.nan, mean(memory.spelt_shares)),
    }


def _votes(memory: Memory, found: Candidates) -> Features:
    features: Features = {}
    for voters in found.voters:
        weights = np.array(list(voters.weights.values()), np.float32)
        sums = np.zeros((len(weights), len(found.tag)), np.float32)
        loops.tally(voters.posts, weights, parts(memory.labels), found.starts, found.tag, _slots(memory), sums)
        features |= dict(zip(voters.weights, sums, strict=True))
    return features


def _terms(memory: Memory, found: Candidates, uses: Floats) -> Features:
    features: Features = {}
    sight, terms = found.drafts.sight, found.terms
    is_word = terms.indices < len(memory.tfidf.words)
    for kind, kept in (("word", is_word), ("gram", ~is_word)):
        half = csr_array((terms.data * kept, terms.indices.copy(), terms.indptr.copy()), terms.shape)
        half.eliminate_zeros()
        sums = np.zeros((len(found.tag), len(loops.EVIDENCE)), np.float32)
        matrices = parts(half), parts(memory.by_term.postings), parts(memory.labels)
        pairs = found.starts, found.tag, uses
        loops.weigh_terms(*matrices, sight.before, sight.skip, _TERM_DEPTH, *pairs, _slots(memory), sums)
        features |= {f"text_{kind}_{name}": column for name, column in zip(loops.EVIDENCE, sums.T, strict=True)}
    return features


def _names(memory: Memory, found: Candidates) -> Features:
    tokens, known = found.reading.wording.tokens, found.tag != UNKNOWN
    cover = np.zeros((len(found.tag), len(loops.COVER)), np.float32)
    words, rarity = code_points(tokens.vocabulary.gather(tokens.ids)), -np.log(found.reading.commonness)
    loops.cover_names(words, memory.name_codes, tokens.indptr, rarity, found.starts, found.tag, cover)

    def dots(rows: csr_array, names: csr_array) -> Floats:
        scratch, out = np.zeros(rows.shape[1], np.float32), np.zeros(len(known), np.float32)
        return loops.dot_pairs(parts(rows), parts(names), found.starts, found.tag, scratch, out)

    present = csr_array((np.ones_like(found.terms.data), found.terms.indices, found.terms.indptr), found.terms.shape)
    spelt_letters = np.append(found.reading.phrases.letters, 0)[found.phrase]
    features = {
        **{f"name_{name}": column for name, column in zip(loops.COVER, cover.T, strict=True)},
        "name_cosine": dots(found.terms, memory.name_terms),
        "name_found": dots(present, memory.name_shares),
        "name_letters": np.where(known, np.diff(memory.name_codes[1])[found.tag], spelt_letters),
    }
    if memory.name_meanings:
        cosines = memory.name_meanings.cosines(found.drafts.vectors["meaning"], found.row, found.tag)
        features["meaning_name"] = np.where(known, cosines, np.nan)
    return features


def _phrases(found: Candidates) -> Features:
    spelt = np.flatnonzero(found.phrase != UNKNOWN)
    described = found.reading.describe(found.phrase[spelt], found.tag[spelt] != UNKNOWN)
    values = np.full((len(described), len(found.tag)), np.nan, np.float32)
    values[:, spelt] = list(described.values())
    return {f"phrase_{name}": column for name, column in zip(described, values, strict=True)}


def _times(memory: Memory, found: Candidates, sight: Sight, uses: Floats) -> Features:
    assert memory.times is not None
    times, tag, now = memory.times, found.tag, found.drafts.time[found.row]
    edge = times[found.drafts.sight.before - 1]  # the newest post in sight
    first = memory.by_tag.postings.indices[memory.by_tag.postings.indptr[np.maximum(tag, 0)]]
    last = sight.latest(memory.by_tag, tag, 1)[:, 0]
    known = np.where(tag == UNKNOWN, np.nan, 1)
    features = {
        "draft_wait": now - edge[found.row],
        "time_unused": (now - times[last]) * known,
        "time_posts_since": (sight.before - last) * known,
        "time_lifespan": (times[last] - times[first]) * known,
    }
    for name, length in _WINDOWS.items():
        start = np.searchsorted(times, edge - length)[found.row]
        lately = uses - Sight(start, sight.skip).count(memory.by_tag, tag)
        features[f"time_{name}"] = lately / (sight.before - start + 10)
        features[f"time_{name}_part"] = lately / (uses + 1)
    for cycle, (period, length) in CYCLES.items():
        terms = np.where(tag == UNKNOWN, UNKNOWN, phase(now, cycle) * len(memory.tags) + tag)
        features[f"cycle_{cycle}"] = (sight.count(memory.by_phase[cycle], terms) + length / period) / (uses + 1)
    return features


def _row_max(found: Candidates, values: Array) -> Floats:
    best = np.zeros(len(found.drafts), np.float32)
    np.maximum.at(best, found.row, np.nan_to_num(values))
    return best[found.row]


def _slots(memory: Memory) -> Ints:
    """One more than there are hashtags: `UNKNOWN` marks the last, which no post has."""
    return np.zeros(len(memory.tags) + 1, np.int32)
