"""Fitted state as JSON and arrays. Loading runs no code: it builds only the dataclasses marked `@saved`."""

from __future__ import annotations

import io
from dataclasses import fields
from datetime import datetime
from typing import Any, TypeVar

import numpy as np
import polars as pl

from ripplecast.arrays import Array

T = TypeVar("T")
_CLASSES: dict[str, type] = {}


def saved(cls: type[T]) -> type[T]:
    """Let a dataclass be part of a saved model. Its module and name become part of the file format."""
    _CLASSES[_name_of(cls)] = cls
    return cls


def pack(value: Any, arrays: dict[str, Array]) -> Any:
    """`value` as JSON. Its arrays, polars frames and CSR matrices go into `arrays`, and are named in their place."""
    match value:
        case np.generic():
            return {"scalar": _keep(np.asarray(value), arrays)}
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [pack(item, arrays) for item in value]
        case tuple():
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
        values = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"class": _name_of(type(value)), "fields": pack(values, arrays)}
    if type(value).__name__ == "csr_array":
        return {"csr": pack((value.data, value.indices, value.indptr), arrays), "shape": [int(n) for n in value.shape]}
    raise TypeError(f"A {type(value).__name__} cannot be saved: use arrays, frames, csr_array or a @saved dataclass.")


def _keep(array: Array, arrays: dict[str, Array]) -> str:
    name = str(len(arrays))
    arrays[name] = np.ascontiguousarray(array)  # safetensors silently garbles any other layout
    return name


def _name_of(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"
