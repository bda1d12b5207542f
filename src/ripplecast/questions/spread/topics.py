"""What a network's topics are about. A repost belongs to the topic under which its user scores highest."""

from __future__ import annotations

import numpy as np
import polars as pl

from ripplecast.arrays import Floats, Ints, owners
from ripplecast.ids import Ids
from ripplecast.questions.spread.sequences import Network, Sequences, steps_of
from ripplecast.text.entities import without_urls
from ripplecast.text.words import tokenize

_SHOWN = 10  # words and users of each topic
_CHAINS, _AT_ONCE = 5_000, 256
_RARE = 5  # added to each count, so that a word or user seen twice does not lead


def describe_topics(network: Network, data: Sequences, texts: pl.Series, users: Ids) -> pl.DataFrame:
    """`topic`, its `share` of the newest cascades' reposts, and its typical `words` and `user_ids`."""
    targets = network.targets()
    by_chain, by_user = np.zeros((len(texts), targets.shape[1])), np.zeros(targets.shape[:2])
    for rows in data.groups(np.arange(len(texts))[-_CHAINS:], _AT_ONCE):
        steps = steps_of(network, data.batch(rows))
        topic = (steps.state * targets[steps.truth]).sum(2).argmax(1).cpu().numpy()
        np.add.at(by_chain, (rows[steps.row.cpu().numpy()], topic), 1)
        np.add.at(by_user, (steps.truth.cpu().numpy(), topic), 1)

    recent = texts.tail(_CHAINS).to_frame().select(without_urls(pl.first())).to_series()
    tokens = tokenize(recent, drop_stop_words=True)
    mixes = (by_chain / np.maximum(by_chain.sum(1, keepdims=True), 1))[-_CHAINS:]
    chain, word = np.unique(np.stack([owners(tokens.indptr), tokens.ids]), axis=1)
    by_word = np.zeros((len(tokens.vocabulary), mixes.shape[1]))
    np.add.at(by_word, word, mixes[chain])
    return pl.DataFrame(
        {
            "topic": np.arange(mixes.shape[1]) + 1,
            "share": by_user.sum(0) / max(by_user.sum(), 1),
            "words": pl.Series(
                [tokens.vocabulary.gather(best) for best in _typical(by_word)], dtype=pl.List(pl.String)
            ),
            "user_ids": pl.Series([users[best] for best in _typical(by_user)], dtype=pl.List(pl.String)),
        }
    )


def _typical(counts: Floats) -> list[Ints]:
    """For each column, the rows that lean toward it most, beyond chance."""
    totals = counts.sum(1, keepdims=True)
    excess = (counts - totals * counts.sum(0) / max(counts.sum(), 1)) / np.sqrt(totals + _RARE)
    return [np.argsort(-column, kind="stable")[: min(_SHOWN, (column > 1e-9).sum())] for column in excess.T]
