"""Saved models. Each is one safetensors file, whose header holds a card and the JSON part of the state."""

from __future__ import annotations

import hashlib
import json
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ValidationError

from ripplecast.errors import InputError
from ripplecast.saved import LENGTH_BYTES, Unreadable, dumps, header_of, loads
from ripplecast.store.storage import Storage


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
    storage.write(model_path(card.question, card.name, card.task), dumps(state, card.model_dump_json()))


def load_model(storage: Storage, path: str) -> tuple[Card, dict[str, Any]]:
    try:
        state, card = loads(storage.read(path))
        return Card.model_validate_json(card), state
    except (Unreadable, ValidationError) as error:
        raise Damaged(storage, path) from error


def read_cards(storage: Storage) -> list[Card]:
    """The cards of the saved models. A damaged file is left out here, and named when it is asked to answer."""
    cards = []
    for path in storage.paths("models") if storage.exists() else []:
        try:
            length = int.from_bytes(storage.files.get_range(path, start=0, length=LENGTH_BYTES), "little")
            start = storage.files.get_range(path, start=0, length=LENGTH_BYTES + min(length, 2**27))
            cards.append(Card.model_validate_json(header_of(bytes(start))["card"]))
        except Exception:  # whatever a broken file makes a parser raise
            continue
    return cards
