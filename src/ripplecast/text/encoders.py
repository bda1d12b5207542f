"""Pretrained sentence encoders and cross-encoders, by their name on the model hub or from a folder.

They need the `semantic` extra, and a BERT with `config.json`, `tokenizer.json` and `model.safetensors`.
"""

from __future__ import annotations

import json
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import xxhash

from ripplecast.arrays import Floats
from ripplecast.errors import InputError
from ripplecast.progress import track
from ripplecast.text.pretrained import identity, model_folder

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"  # English only
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_POOLING = "1_Pooling/config.json"
_MOST_TOKENS = 128
_MOST_CHARACTERS = 16 * _MOST_TOKENS
_TEXTS_AT_ONCE = 2_000  # between two commits to the cache
_WAIT_SECONDS = 60


class _Pretrained(ABC):
    width: int

    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer, Truncation

        from ripplecast.text.bert import Bert

        self._bert, self._identity = Bert(folder), identity(folder / "model.safetensors")
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding, tokenizer.truncation = None, Truncation(min(_MOST_TOKENS, self._bert.longest))
        self._tokenizer = tokenizer.compile()

    @abstractmethod
    def _output(self, states: Floats) -> Floats:
        """`width` numbers for a text, from its tokens' states."""

    def _outputs(self, texts: pl.Series, cache: Path | None, query: str | None = None) -> Floats:
        """Each distinct text runs once, and not at all if the cache has it."""
        texts = texts.cast(pl.String).fill_null("").str.slice(0, _MOST_CHARACTERS)
        distinct = texts.unique(maintain_order=True)
        outputs = np.empty((len(distinct), self.width), np.float16)
        with _database(cache and cache / "embeddings" / f"{self._identity}.sqlite") as known:
            for start in track(range(0, len(distinct), _TEXTS_AT_ONCE), "Encoding text"):
                block = [text if query is None else (query, text) for text in distinct.slice(start, _TEXTS_AT_ONCE)]
                outputs[start : start + len(block)] = self._recall_or_run(block, known)
        return outputs[texts.cast(pl.Enum(distinct)).to_physical().to_numpy()].astype(np.float32)

    def _recall_or_run(self, inputs: Sequence[Any], known: sqlite3.Connection) -> Floats:
        keys = [xxhash.xxh3_128_digest(json.dumps(each).encode()) for each in inputs]
        found = dict(known.execute(f"SELECT * FROM vectors WHERE key IN ({','.join('?' * len(keys))})", keys))
        if new := {key: each for key, each in zip(keys, inputs, strict=True) if key not in found}:
            with ThreadPoolExecutor(pl.thread_pool_size()) as threads:
                fresh = dict(
                    zip(new, threads.map(self._run, self._tokenizer.encode_batch([*new.values()])), strict=True)
                )
            with known:
                known.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", fresh.items())
            found |= fresh
        return np.frombuffer(b"".join(found[key] for key in keys), np.float16).reshape(len(keys), self.width)

    def _run(self, tokens: Any) -> bytes:
        return self._output(self._bert.states(tokens.ids, tokens.type_ids)).astype(np.float16).tobytes()


class SentenceEncoder(_Pretrained):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.width = self._bert.width
        pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).is_file() else {}
        self._takes_first = pooling.get("pooling_mode_cls_token", False)

    def encode(self, texts: pl.Series, cache: Path | None = None) -> Floats:
        """A unit vector for each text; a null counts as empty. Under `cache`, they are kept by content."""
        return self._outputs(texts, cache)

    def _output(self, states: Floats) -> Floats:
        vector = states[0] if self._takes_first else states.mean(axis=0)
        return vector / max(np.linalg.norm(vector), 1e-12)


class CrossEncoder(_Pretrained):
    width = 1

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        if "classifier.weight" not in self._bert.weights:
            raise InputError(f"The model in {folder} scores no pairs. Name a cross-encoder, such as {CROSS_ENCODER}.")

    def score(self, query: str, texts: pl.Series, cache: Path | None = None) -> Floats:
        """How well each text answers the query, in log-odds."""
        return self._outputs(texts, cache, query[:_MOST_CHARACTERS])[:, 0]

    def _output(self, states: Floats) -> Floats:
        return self._bert.dense("classifier", np.tanh(self._bert.dense("pooler.dense", states[0])))[-1:]


@lru_cache(maxsize=2)
def sentence_encoder(name: str = ENCODER) -> SentenceEncoder:
    return SentenceEncoder(model_folder(name, _FILES, [_POOLING]))


@lru_cache(maxsize=2)
def cross_encoder(name: str = CROSS_ENCODER) -> CrossEncoder:
    return CrossEncoder(model_folder(name, _FILES))


@contextmanager
def _database(path: Path | None) -> Iterator[sqlite3.Connection]:
    """SQLite keeps the cache whole through kills and beside other processes."""
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path or ":memory:", timeout=_WAIT_SECONDS)) as connection:
            connection.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            yield connection
    except sqlite3.DatabaseError as error:
        raise InputError(f"The cache {path} cannot be used ({error}). Check the free space, or delete it.") from error
