"""Attention over edge lists as one fused step, so that no message is ever stored edge by edge."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ripplecast.arrays import Floats, Ints
from ripplecast.kernels import fast_kernel, kernel

SLOPE = np.float32(0.2)  # of the leaky ReLU


class Attend(torch.autograd.Function):
    """For each head, seat i gets the sum of `values[j]` over the seats j that it hears, weighted by the softmax of
    LeakyReLU(listening[i] + speaking[j]). The loops run on the CPU, wherever the tensors are."""

    @staticmethod
    def forward(context: Any, values: Tensor, listening: Tensor, speaking: Tensor, indptr: Ints, heard: Ints) -> Tensor:
        arrays = [np.ascontiguousarray(part.detach().cpu().numpy()) for part in (values, listening, speaking)]
        weights = np.empty((indptr[-1], values.shape[1]), np.float32)
        sums = np.zeros((len(indptr) - 1, *values.shape[1:]), np.float32)
        _logits(arrays[1], arrays[2], indptr, heard, weights)
        _normalise(indptr, np.exp(weights, out=weights))
        _sum(arrays[0], indptr, heard, weights, sums)
        context.kept = *arrays, indptr, heard, weights
        return torch.from_numpy(sums).to(values.device)

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        values, listening, speaking, indptr, heard, weights = context.kept
        edges = indptr, heard, weights
        slopes, by_weight = [np.zeros_like(part) for part in (values, listening, speaking)], np.empty_like(weights)
        _back_through_sum(values, *edges, np.ascontiguousarray(slope.cpu().numpy()), slopes[0], by_weight)
        _back_through_softmax(listening, speaking, *edges, by_weight, *slopes[1:])
        return *(torch.from_numpy(part).to(slope.device) for part in slopes), None, None


@kernel
def _edges(indptr: Ints, seat: int) -> range:
    """Unsigned, so that no index is checked for counting from the end."""
    return range(np.uint64(indptr[seat]), np.uint64(indptr[seat + 1]))


@fast_kernel
def _logits(listening: Floats, speaking: Floats, indptr: Ints, heard: Ints, logits: Floats) -> None:
    """Less each seat's largest, so that none overflows."""
    for seat in range(len(indptr) - 1):
        for head in range(logits.shape[1]):
            peak = np.float32(-np.inf)
            for edge in _edges(indptr, seat):
                logit = listening[seat, head] + speaking[np.uint64(heard[edge]), head]
                logits[edge, head] = logit = max(logit, SLOPE * logit)
                peak = max(peak, logit)
            for edge in _edges(indptr, seat):
                logits[edge, head] -= peak


@fast_kernel
def _normalise(indptr: Ints, weights: Floats) -> None:
    for seat in range(len(indptr) - 1):
        for head in range(weights.shape[1]):
            total = np.float32(0)
            for edge in _edges(indptr, seat):
                total += weights[edge, head]
            for edge in _edges(indptr, seat):
                weights[edge, head] /= total


@fast_kernel
def _sum(values: Floats, indptr: Ints, heard: Ints, weights: Floats, sums: Floats) -> None:
    for seat in range(len(sums)):
        for edge in _edges(indptr, seat):
            other = np.uint64(heard[edge])
            for head in range(values.shape[1]):
                weight = weights[edge, head]
                for k in range(values.shape[2]):
                    sums[seat, head, k] += weight * values[other, head, k]


@fast_kernel
def _back_through_sum(
    values: Floats, indptr: Ints, heard: Ints, weights: Floats, slope: Floats, by_value: Floats, by_weight: Floats
) -> None:
    for seat in range(len(slope)):
        for edge in _edges(indptr, seat):
            other = np.uint64(heard[edge])
            for head in range(values.shape[1]):
                weight, product = weights[edge, head], np.float32(0)
                for k in range(values.shape[2]):
                    product += slope[seat, head, k] * values[other, head, k]
                    by_value[other, head, k] += weight * slope[seat, head, k]
                by_weight[edge, head] = product


@fast_kernel
def _back_through_softmax(
    listening: Floats,
    speaking: Floats,
    indptr: Ints,
    heard: Ints,
    weights: Floats,
    by_weight: Floats,
    by_listening: Floats,
    by_speaking: Floats,
) -> None:
    for seat in range(len(indptr) - 1):
        for head in range(weights.shape[1]):
            mean = np.float32(0)
            for edge in _edges(indptr, seat):
                mean += weights[edge, head] * by_weight[edge, head]
            for edge in _edges(indptr, seat):
                other = np.uint64(heard[edge])
                leak = np.float32(1) if listening[seat, head] + speaking[other, head] > 0 else SLOPE
                by_logit = leak * weights[edge, head] * (by_weight[edge, head] - mean)
                by_listening[seat, head] += by_logit
                by_speaking[other, head] += by_logit
