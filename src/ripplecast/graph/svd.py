"""Truncated SVD by random projection (Halko, Martinsson and Tropp, 2011), with NumPy alone."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.random import Generator

from ripplecast.arrays import Floats

_SPARE = 8  # directions carried beyond the rank, for accuracy
_NEGLIGIBLE = 1e-10  # squared singular values below this share of the largest are rounding noise


def truncated_svd(matrix: Any, rank: int, rng: Generator, passes: int = 3) -> tuple[Floats, Floats, Floats]:
    """`left, values, right` in float32, with `matrix ≈ left * values @ right.T`. It may be sparse or dense.

    There are always `rank` columns; those beyond the matrix's own rank are zero.
    """
    matrix = matrix.astype(np.float32)
    right = rng.standard_normal((matrix.shape[1], rank + _SPARE), np.float32)
    for _ in range(passes):
        left = _orthonormal(matrix @ right)[0]
        right, values, turn = _orthonormal(matrix.T @ left)
    return left @ turn[:, :rank], values[:rank], np.ascontiguousarray(right[:, :rank])


def unit_rows(vectors: Floats) -> Floats:
    """Rows scaled to length 1, so that their products are cosines. Zero rows stay zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def _orthonormal(tall: Floats) -> tuple[Floats, Floats, Floats]:
    """The SVD of a tall matrix through its small Gram matrix, which is far quicker than QR."""
    exact = tall.astype(np.float64)
    squares, turn = (part[..., ::-1] for part in np.linalg.eigh(exact.T @ exact))
    real = squares > _NEGLIGIBLE * squares[0]
    values = np.sqrt(np.where(real, squares, 0))
    basis = exact @ (turn * real / np.where(real, values, 1))
    return basis.astype(np.float32), values.astype(np.float32), (turn * real).astype(np.float32)
