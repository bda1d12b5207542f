"""Fitted state as JSON and arrays. Loading runs no code: it builds only the dataclasses marked `@saved`."""

from __future__ import annotations

import io
import json
from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any, TypeVar

import numpy as np
import polars as pl
import safetensors.numpy
import xxhash

from ripplecast.arrays import Array

T = TypeVar("T")
LENGTH_BYTES = 8  # a safetensors file starts with the length of its JSON header
_CLASSES: dict[str, type] = {}


def saved(cls: type[T]) -> type[T]:
    """Let a dataclass or named tuple be part of a saved model. Its module and name become part of the file format."""
    _CLASSES[_name_of(cls)] = cls
    if is_dataclass(cls):  # it travels to a cluster's worker without what it has cached
        cls.__getstate__ = _fields_of  # type: ignore[assignment,method-assign]
    return cls


class Unreadable(Exception):
    """The bytes are not what `dumps` wrote."""


def dumps(value: Any, card: str = "") -> bytes:
    """One safetensors file. Its header holds the card, the JSON part of the value, and a checksum."""
    arrays: dict[str, Array] = {}
    header = {"card": card, "state": json.dumps(pack(value, arrays))}
    return safetensors.numpy.save(arrays, {**header, "checksum": _checksum(header, arrays)})


def loads(content: bytes) -> tuple[Any, str]:
    """The value and the card."""
    try:
        arrays, header = safetensors.numpy.load(content), header_of(content)
        if header["checksum"] == _checksum(header, arrays):
            return unpack(json.loads(header["state"]), arrays), header["card"]
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError) as error:
        raise Unreadable from error
    raise Unreadable


def header_of(content: bytes) -> dict[str, str]:
    length = int.from_bytes(content[:LENGTH_BYTES], "little")
    return json.loads(content[LENGTH_BYTES : LENGTH_BYTES + length])["__metadata__"]


def pack(value: Any, arrays: dict[str, Array]) -> Any:
    """`value` as JSON. Its arrays, polars frames and CSR matrices go into `arrays`, and are named in their place."""
    match value:
        case np.generic():
            return {"scalar": _keep(np.asarray(value), arrays)}
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [pack(item, arrays) for item in value]
        case tuple() if not hasattr(value, "_fields"):
            return {"tuple": pack(list(value), arrays)}
        case dict():
            return {"dict": [pack(list(pair), arrays) for pair in value.items()]}
        case datetime():
            return {"time": value.isoformat()}
        case np.ndarray():
            return {"array": _keep(value, arrays), "shape": value.shape}
        case pl.Series():
            return {"series": pack(value.to_frame(), arrays)}
        case pl.DataFrame():
            value.write_parquet(buffer := io.BytesIO())
            return {"frame": _keep(np.frombuffer(buffer.getvalue(), np.uint8), arrays)}
    return _pack_object(value, arrays)


def unpack(packed: Any, arrays: dict[str, Array]) -> Any:
    match packed:
        case list():
            return [unpack(item, arrays) for item in packed]
        case {"scalar": name}:
            return arrays[name][0]
        case {"tuple": items}:
            return tuple(unpack(items, arrays))
        case {"dict": pairs}:
            return dict(unpack(pairs, arrays))
        case {"time": text}:
            return datetime.fromisoformat(text)
        case {"array": name, "shape": shape}:
            return arrays[name].reshape(shape)
        case {"series": frame}:
            return unpack(frame, arrays).to_series()
        case {"frame": name}:
            return pl.read_parquet(arrays[name].tobytes())
        case {"csr": parts, "shape": shape}:
            from scipy.sparse import csr_array

            return csr_array(unpack(parts, arrays), shape=tuple(shape))
        case {"class": name, "fields": values}:
            return _CLASSES[name](**unpack(values, arrays))
    return packed


def _pack_object(value: Any, arrays: dict[str, Array]) -> Any:
    if _name_of(type(value)) in _CLASSES:
        return {"class": _name_of(type(value)), "fields": pack(_fields_of(value), arrays)}
    if type(value).__name__ == "csr_array":
        return {"csr": pack((value.data, value.indices, value.indptr), arrays), "shape": [int(n) for n in value.shape]}
    raise TypeError(f"A {type(value).__name__} cannot be saved: use arrays, frames, csr_array or a @saved dataclass.")


def _fields_of(value: Any) -> dict[str, Any]:
    names = [field.name for field in fields(value)] if is_dataclass(value) else value._fields
    return {name: getattr(value, name) for name in names}


def _keep(array: Array, arrays: dict[str, Array]) -> str:
    name = str(len(arrays))
    arrays[name] = np.ascontiguousarray(array)  # safetensors silently garbles any other layout
    return name


def _checksum(header: dict[str, str], arrays: dict[str, Array]) -> str:
    digest = xxhash.xxh3_64((header["card"] + header["state"]).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].reshape(-1).view("u1").data)
    return digest.hexdigest()


def _name_of(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"
