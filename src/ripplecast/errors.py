"""Faults that the user can mend. Each message names the cause and the next step."""

from __future__ import annotations

from collections.abc import Collection
from difflib import get_close_matches
from importlib.util import find_spec

EXTRAS = {
    "neural": ("torch",),
    "pictures": ("cv2",),
    "semantic": ("huggingface_hub", "onnx", "onnxruntime", "tokenizers"),
    "cluster": ("distributed",),
}


class InputError(ValueError):
    """Bad input or usage. The command line prints the message alone and exits with status 2."""


class NotFound(InputError):
    """A post, user, model or other named thing does not exist."""


class TooLittleData(InputError):
    """The store lacks the data that an answer needs."""


class MissingExtra(InputError):
    """An optional dependency is not installed."""


def has_extra(extra: str) -> bool:
    return all(find_spec(module) for module in EXTRAS[extra])


def require_extra(extra: str, purpose: str) -> None:
    if not has_extra(extra):
        raise MissingExtra(f'{purpose} needs the `{extra}` extra. In ripplecast\'s folder: pip install ".[{extra}]"')


def require_choice(kind: str, name: str, choices: Collection[str]) -> None:
    if name not in choices:
        guess = "".join(f" Did you mean `{match}`?" for match in get_close_matches(name, choices, n=1))
        raise NotFound(f"There is no {kind} `{name}`.{guess} Choose from: {', '.join(choices)}.")
