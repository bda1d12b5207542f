"""Saved models. Each is one safetensors file, whose header holds a card and the JSON part of the state."""

from __future__ import annotations

import hashlib
import json
import zlib
from datetime import datetime
from typing import Any

import safetensors
import safetensors.numpy
from pydantic import BaseModel

from ripplecast.arrays import Array
from ripplecast.errors import InputError
from ripplecast.saved import pack, unpack
from ripplecast.store.storage import Storage

_LENGTH_BYTES = 8  # a safetensors file starts with the length of its JSON header


class Card(BaseModel, frozen=True, ser_json_inf_nan="constants"):
    """What a saved model is, and what it was trained on."""

    question: str
    name: str
    task: dict[str, Any]
    config: dict[str, Any]
    seed: int
    examples: int
    fallback: str | None
    validation: dict[str, float]
    data_versions: dict[str, int]
    trained_at: datetime
    cpu_seconds: float


class Damaged(InputError):
    def __init__(self, storage: Storage, path: str) -> None:
        question, file = path.split("/")[-2:]
        super().__init__(
            f"The saved model {storage.location}/{path} is damaged. "
            f"Replace it with `ripplecast train {question} --model {file.rpartition('-')[0]}` and the same options."
        )


def model_path(question: str, name: str, task: dict[str, Any]) -> str:
    key = hashlib.sha256(json.dumps(task, sort_keys=True).encode()).hexdigest()[:10]
    return f"models/{question}/{name}-{key}.safetensors"


def save_model(storage: Storage, card: Card, state: dict[str, Any]) -> None:
    arrays: dict[str, Array] = {}
    header = {"card": card.model_dump_json(), "state": json.dumps(pack(state, arrays))}
    content = safetensors.numpy.save(arrays, {**header, "checksum": _checksum(header, arrays)})
    storage.write(model_path(card.question, card.name, card.task), content)


def load_model(storage: Storage, path: str) -> tuple[Card, dict[str, Any]]:
    content = storage.read(path)
    try:
        arrays, header = safetensors.numpy.load(content), _header(content)
        if header["checksum"] == _checksum(header, arrays):
            return Card.model_validate_json(header["card"]), unpack(json.loads(header["state"]), arrays)
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError) as error:
        raise Damaged(storage, path) from error
    raise Damaged(storage, path)


def read_cards(storage: Storage) -> list[Card]:
    """The cards of the saved models. A damaged file is left out here, and named when it is asked to answer."""
    cards = []
    for path in storage.paths("models") if storage.exists() else []:
        try:
            length = int.from_bytes(storage.files.get_range(path, start=0, length=_LENGTH_BYTES), "little")
            start = storage.files.get_range(path, start=0, length=_LENGTH_BYTES + min(length, 2**27))
            cards.append(Card.model_validate_json(_header(bytes(start))["card"]))
        except Exception:  # whatever a broken file makes a parser raise
            continue
    return cards


def _header(content: bytes) -> dict[str, str]:
    length = int.from_bytes(content[:_LENGTH_BYTES], "little")
    return json.loads(content[_LENGTH_BYTES : _LENGTH_BYTES + length])["__metadata__"]


def _checksum(header: dict[str, str], arrays: dict[str, Array]) -> str:
    total = zlib.crc32((header["card"] + header["state"]).encode())
    for name in sorted(arrays):
        total = zlib.crc32(arrays[name].reshape(-1).view("u1").data, total)
    return f"{total:08x}"
