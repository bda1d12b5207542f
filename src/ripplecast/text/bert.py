"""BERT on ONNX Runtime, straight from the safetensors weights that every model on the hub has.

The dense layers run in 8 bits, on a scale that is set by their input. So each text runs by itself, or its output would
depend on the texts beside it.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from ripplecast.arrays import Array, Floats
from ripplecast.errors import InputError
from ripplecast.text.onnx_graph import MICROSOFT, OnnxGraph
from ripplecast.text.pretrained import onnx_session

WEIGHTS, CONFIG = "model.safetensors", "config.json"
_LEVELS = 63  # a wider range of weights overflows on processors without VNNI
_TABLES = ("word", "token_type", "position")


class Bert:
    def __init__(self, folder: Path) -> None:
        try:
            config = json.loads((folder / CONFIG).read_bytes())
            stored = load_file(folder / WEIGHTS)
        except (ValueError, TypeError, SafetensorError) as error:
            raise InputError(f"The model in {folder} cannot be read ({error}). Download it again.") from error
        if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
            raise InputError(f"The model in {folder} is not a BERT. Name one that is, such as a MiniLM, E5 or BGE.")
        weights = {name.removeprefix("bert."): values.astype(np.float32, copy=False) for name, values in stored.items()}
        self.width: int = config["hidden_size"]
        self.longest: int = config["max_position_embeddings"]
        self.weights = {name: values for name, values in weights.items() if not name.startswith("encoder.")}
        self._session = onnx_session(_Graph(weights, config).build(), threads=1)

    def states(self, ids: list[int], types: list[int]) -> Floats:
        """The last layer's output for each token of a text. Threads may call it side by side."""
        word, kind, place = (self.weights[f"embeddings.{table}_embeddings.weight"] for table in _TABLES)
        return self._session.run(None, {"embedded": (word[ids] + kind[types] + place[: len(ids)])[None]})[0][0]

    def dense(self, name: str, state: Floats) -> Floats:
        return self.weights[f"{name}.weight"] @ state + self.weights[f"{name}.bias"]


class _Graph(OnnxGraph):
    def __init__(self, weights: Mapping[str, Array], config: Mapping[str, Any]) -> None:
        super().__init__()
        self.weights, self.config = weights, config

    def build(self) -> bytes:
        state = self.node("LayerNormalization", "embedded", *self._pair("embeddings.LayerNorm"), **self._epsilon)
        for layer in range(self.config["num_hidden_layers"]):
            state = self._layer(state, f"encoder.layer.{layer}")
        shape = 1, "tokens", self.config["hidden_size"]
        return self.serialised(("embedded", shape), (state, shape))

    def _layer(self, state: str, name: str) -> str:
        heads = self.config["num_attention_heads"]
        parts = [self._dense(state, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = self.node("MultiHeadAttention", *parts, domain=MICROSOFT, num_heads=heads)
        state = self._added(state, attended, f"{name}.attention.output")
        wide = self.node("Gelu", self._dense(state, f"{name}.intermediate.dense"), domain=MICROSOFT)
        return self._added(state, wide, f"{name}.output")

    def _added(self, state: str, change: str, name: str) -> str:
        inputs = self._dense(change, f"{name}.dense"), state, *self._pair(f"{name}.LayerNorm")
        return self.node("SkipLayerNormalization", *inputs, domain=MICROSOFT, **self._epsilon)

    def _dense(self, rows: str, name: str) -> str:
        weight, bias = self._pair(name)
        scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _LEVELS
        levels = np.rint(weight.T / scales).astype(np.int8)
        return self.node("DynamicQuantizeMatMul", rows, levels, scales, "", bias, domain=MICROSOFT)

    @property
    def _epsilon(self) -> dict[str, Any]:
        return {"epsilon": self.config["layer_norm_eps"]}

    def _pair(self, name: str) -> tuple[Array, Array]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
