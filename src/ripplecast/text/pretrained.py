"""Finding a pretrained model, on the model hub or in a folder, and running it on ONNX Runtime."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import xxhash

from ripplecast.errors import InputError, require_extra
from ripplecast.progress import step


def model_folder(name: str, needed: Sequence[str], optional: Sequence[str] = ()) -> Path:
    """The folder `name`, or else these files of the hub's model of that name, which are downloaded once."""
    require_extra("semantic", f"The pretrained model `{name}`")
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _from_hub(name, needed, optional)
    if missing := [file for file in needed if not (folder / file).is_file()]:
        raise InputError(f"The model `{name}` has no {missing[0]}. Name a model, or a folder, that has one.")
    return folder


def onnx_session(model: Path | bytes, threads: int = 0) -> Any:
    """A model ready to `run`. With no `threads`, each run uses every core."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read on import
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 3, threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads would burn CPU
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def identity(weights: Path) -> str:
    """A name for caches of a model's outputs, which changes when its weights do."""
    status = weights.stat()
    return xxhash.xxh3_64_hexdigest(os.fsencode(f"{weights.resolve()} {status.st_size} {status.st_mtime_ns}"))


def _from_hub(name: str, needed: Sequence[str], optional: Sequence[str]) -> Path:
    from huggingface_hub import snapshot_download

    files = [*needed, *optional]
    with suppress(OSError, ValueError):
        folder = Path(snapshot_download(name, allow_patterns=files, local_files_only=True))
        if all((folder / file).is_file() for file in needed):
            return folder
    try:
        with step(f"Downloading {name}"):
            return Path(snapshot_download(name, allow_patterns=files))
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
        raise InputError(
            f"`{name}` is no folder, and could not be downloaded from the model hub: {str(error).splitlines()[0]} "
            "Check the name and your connection, or name a folder that holds the model."
        ) from error
