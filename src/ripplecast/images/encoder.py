"""What a picture shows, by a pretrained ResNet from the model hub or a folder. Needs the `semantic` extra."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache, partial
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from PIL import Image, ImageOps
from safetensors import SafetensorError
from safetensors.numpy import load_file

from ripplecast.arrays import Array, Floats
from ripplecast.errors import InputError
from ripplecast.images.cache import Describer, post_means
from ripplecast.text.onnx_graph import OnnxGraph
from ripplecast.text.pretrained import identity, model_folder, onnx_session

PICTURE_ENCODER = "timm/resnet18.a1_in1k"
_WEIGHTS = "model.safetensors"
_SIDE = 224
_MEAN, _SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)  # of ImageNet
_EPSILON = 1e-5


def picture_vectors(images: pl.Series, cache: Path, name: str = PICTURE_ENCODER) -> Floats:
    """The mean unit vector of each post's pictures; NaN where it has none."""
    weights = model_folder(name, [_WEIGHTS]) / _WEIGHTS
    describer = Describer(f"resnet-{identity(weights)}", 2 * _SIDE, np.float16, partial(_encode, name))
    return post_means(images, describer, _session(name).get_outputs()[0].shape[1], cache, strict=False)


def _encode(name: str, picture: Image.Image) -> Floats:
    pixels = (np.asarray(ImageOps.fit(picture, (_SIDE, _SIDE)), np.float32) / 255 - _MEAN) / _SPREAD
    vector = _session(name).run(None, {"pixels": np.ascontiguousarray(pixels.transpose(2, 0, 1)[None])})[0].ravel()
    return vector / max(np.linalg.norm(vector), 1e-12)


@lru_cache(maxsize=2)
def _session(name: str) -> Any:
    try:
        return onnx_session(_ResNet(load_file(model_folder(name, [_WEIGHTS]) / _WEIGHTS)).build(), threads=1)
    except (KeyError, TypeError, SafetensorError) as error:
        raise InputError(
            f"The model `{name}` is not a plain ResNet in timm's layout. Name one that is, such as {PICTURE_ENCODER}."
        ) from error


class _ResNet(OnnxGraph):
    """The layout is read from the weights' names. The classifier is left off."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        super().__init__()
        self.weights, self.width = weights, 0

    def build(self) -> bytes:
        state = self.node("Relu", self._convolved("pixels", "conv1", "bn1", stride=2))
        state = self.node("MaxPool", state, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for stage in range(1, 5):
            blocks = (f"layer{stage}.{block}" for block in count())
            for place, block in enumerate(takewhile(lambda name: f"{name}.conv1.weight" in self.weights, blocks)):
                state = self._block(state, block, stride=2 if stage > 1 and not place else 1)
        pooled = self.node("GlobalAveragePool", state)
        return self.serialised(("pixels", [1, 3, _SIDE, _SIDE]), (pooled, [1, self.width, 1, 1]))

    def _block(self, start: str, name: str, stride: int) -> str:
        depth = 3 if f"{name}.conv3.weight" in self.weights else 2
        state = start
        for step in range(1, depth + 1):
            state = state if step == 1 else self.node("Relu", state)
            state = self._convolved(state, f"{name}.conv{step}", f"{name}.bn{step}", stride if step == depth - 1 else 1)
        if f"{name}.downsample.0.weight" in self.weights:
            start = self._convolved(start, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return self.node("Relu", self.node("Add", state, start))

    def _convolved(self, state: str, name: str, norm: str, stride: int) -> str:
        """A convolution with its batch normalisation folded in."""
        parts = "weight", "bias", "running_mean", "running_var"
        gain, bias, mean, variance = (self.weights[f"{norm}.{part}"].astype(np.float32) for part in parts)
        scale = gain / np.sqrt(variance + _EPSILON)
        filters = self.weights[f"{name}.weight"] * scale[:, None, None, None]
        self.width, pads = len(filters), [filters.shape[-1] // 2] * 4
        return self.node("Conv", state, filters, bias - mean * scale, strides=[stride] * 2, pads=pads)
