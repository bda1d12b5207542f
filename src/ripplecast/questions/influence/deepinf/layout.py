"""The folder of files that DeepInf's own code reads."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from ripplecast.arrays import Array, Bools, Floats
from ripplecast.errors import InputError
from ripplecast.questions.influence.deepinf.instances import Instances, Vertices, standardised
from ripplecast.tables.files import replacing

ARRAYS = ("adjacency_matrix", "influence_feature", "vertex_id", "label", "vertex_feature")
EMBEDDING = "deepwalk.emb_{}"


@dataclass(frozen=True)
class Layout:
    instances: Instances
    vertices: Vertices
    label: Bools

    @classmethod
    def read(cls, folder: Path, dimensions: int) -> Layout:
        """The adjacency matrices, which may fill gigabytes, stay on disk."""
        paths = [*(folder / f"{name}.npy" for name in ARRAYS), folder / EMBEDDING.format(dimensions)]
        if missing := [path.name for path in paths if not path.is_file()]:
            raise InputError(f"{folder} lacks {', '.join(missing)}. Name a folder in DeepInf's layout.")
        adjacency, flags, seated, label, features = map(_array, paths[:-1])
        if seated.ndim != 2 or features.ndim != 2 or not seated.size:
            raise InputError(f"In {folder}, vertex_id.npy and vertex_feature.npy must be tables with some rows.")
        count, size = seated.shape
        if (adjacency.shape, flags.shape, label.shape) != ((count, size, size), (count, size, 2), (count,)):
            raise InputError(
                f"The files in {folder} disagree. For {count:,} instances of {size} users, adjacency_matrix must be "
                f"{(count, size, size)}, influence_feature {(count, size, 2)} and label {(count,)}."
            )
        if not 0 <= seated.min() <= seated.max() < len(features) or not np.isfinite(features).all():
            raise InputError(f"In {folder}, each number in vertex_id.npy needs a finite row in vertex_feature.npy.")
        if not flags[:, -1, 1].all() or not np.isin(label, (0, 1)).all():
            raise InputError(f"In {folder}, the ego must be each instance's last user, and each label 0 or 1.")
        embedding = _embedding(paths[-1], len(features), dimensions)
        instances = Instances(np.array(seated, np.int32), adjacency, np.array(flags[..., 0], bool))
        return cls(instances, Vertices(embedding, standardised(features)), np.array(label, bool))

    def write(self, folder: Path) -> None:
        """The layout has no empty seats, so one extra vertex, all zeros and linked to nobody, fills them."""
        instances = self.instances
        embedding, features = (
            np.pad(part, ((0, 1), (0, 0))) for part in (self.vertices.embedding, self.vertices.features)
        )
        is_ego = np.broadcast_to(np.arange(instances.size) == instances.size - 1, instances.active.shape)
        arrays: tuple[Array, ...] = (
            instances.adjacency.view(np.uint8),
            np.stack([instances.active, is_ego], axis=2).astype(np.float32),
            np.where(instances.vertices < 0, len(embedding) - 1, instances.vertices).astype(np.int64),
            self.label.astype(np.int64),
            features,
        )
        folder.mkdir(parents=True, exist_ok=True)
        for name, array in zip(ARRAYS, arrays, strict=True):
            with replacing(folder / f"{name}.npy") as draft, draft.open("wb") as file:
                np.save(file, array)
        with replacing(folder / EMBEDDING.format(embedding.shape[1])) as draft, draft.open("wb") as file:
            file.write("{} {}\n".format(*embedding.shape).encode())
            pl.DataFrame(embedding, orient="row").with_row_index().write_csv(file, include_header=False, separator=" ")


def _array(path: Path) -> Array:
    try:
        array = np.lib.format.open_memmap(path, "r")
    except ValueError:
        raise InputError(f"{path} is not a whole NumPy array of numbers. Save or download it again.") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{path} must hold numbers, not {array.dtype}.")
    return array


def _embedding(path: Path, vertices: int, dimensions: int) -> Floats:
    """word2vec's text format. A vertex with no line gets zeros."""
    try:
        lines = np.loadtxt(path, skiprows=1, ndmin=2)
    except ValueError:
        lines = np.empty((0, 0))
    if lines.shape[1] != 1 + dimensions or not np.isfinite(lines).all():
        raise InputError(f"After its first line, {path} must give a vertex's number and {dimensions} values to a line.")
    embedding, lines = (
        np.zeros((vertices, dimensions), np.float32),
        lines[(lines[:, 0] >= 0) & (lines[:, 0] < vertices)],
    )
    embedding[lines[:, 0].astype(int)] = lines[:, 1:]
    return embedding
