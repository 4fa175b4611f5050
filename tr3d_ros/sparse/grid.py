"""Sets of voxels, and the index pairs that a convolution between two of them follows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import torch
from torch import Tensor

from indoor3d_core.stopwatch import stage
from tr3d_ros.sparse.keys import DIAGONAL, SCENE_SHIFT, kernel_offsets, unpack


class Maps(Protocol):
    """Builds coordinate maps. `torch_maps` and `numba_maps` are the two, and give equal results."""

    def voxelise(self, points: Tensor, size: float) -> tuple[Tensor, Tensor, Tensor]:
        """Return the sorted keys of (N, 3) float32 points, each voxel's first point's row, and its mean point."""

    def unique(self, keys: Tensor) -> tuple[Tensor, Tensor]:
        """Return the sorted distinct keys, and each input's row among them."""

    def match(self, source: Tensor, target: Tensor, offsets: list[int]) -> tuple[Tensor, Tensor]:
        """Return `Pairs.rows` and `Pairs.counts` for all `source == target + offset`, over a cubic kernel."""

    def max_by_group(self, features: Tensor, group: Tensor, groups: int) -> Tensor:
        """Return each channel's maximum over the rows of each group. No group is empty."""


@dataclass(frozen=True, eq=False)
class Pairs:
    """Which input row each tap of a kernel carries to which output row."""

    rows: Tensor
    """(2, taps, capacity) int32: input rows, then output rows. Within a tap both rise strictly."""
    counts: Tensor
    """(taps,) int32: how many of each tap's entries are in use."""
    inputs: int
    outputs: int
    transposed: bool = False
    """If set, `rows` holds the output rows first."""
    same_grid: bool = False
    """Whether inputs and outputs are the same voxels, so that opposite taps mirror each other."""
    solid_grid: Grid | None = None
    """That grid, if it is nearly solid, for an engine that then has a faster way."""

    @property
    def input_rows(self) -> Tensor:
        return self.rows[int(self.transposed)]

    @property
    def output_rows(self) -> Tensor:
        return self.rows[int(not self.transposed)]

    def reversed(self) -> Pairs:
        """Return the pairs of the transposed convolution, which also carry gradients back."""
        return Pairs(self.rows, self.counts, self.outputs, self.inputs, not self.transposed, self.same_grid)


@dataclass(frozen=True, eq=False)
class Grid:
    """The occupied voxels of a batch of scenes. Row i of a feature matrix belongs to `keys[i]`."""

    keys: Tensor
    """Sorted and distinct. Coordinates count the finest voxels and are multiples of `stride`."""
    stride: int
    maps: Maps
    solid: bool = False
    """Whether the voxels were generated, and so have nearly all their neighbours."""

    @classmethod
    def of_scenes(cls, scene_keys: Sequence[Tensor], maps: Maps) -> Grid:
        return cls(torch.cat([keys + (scene << SCENE_SHIFT) for scene, keys in enumerate(scene_keys)]), 1, maps)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def coordinates(self) -> Tensor:
        return unpack(self.keys)

    @property
    def scenes(self) -> Tensor:
        return self.keys >> SCENE_SHIFT

    @cached_property
    def _coarsened(self) -> tuple[Grid, Tensor]:
        with stage("maps"):
            keys, parent_rows = self.maps.unique(self.keys & ~((2 * self.stride - 1) * DIAGONAL))
        return Grid(keys, 2 * self.stride, self.maps), parent_rows

    @property
    def parents(self) -> Grid:
        """The output grid of any operation of stride 2: the voxels twice as large that hold these."""
        return self._coarsened[0]

    @property
    def parent_rows(self) -> Tensor:
        return self._coarsened[1]

    def generated(self) -> Grid:
        """Return the output grid of a generative transposed convolution: all 27 finer voxels about each."""
        offsets = self.keys.new_tensor(kernel_offsets(3, self.stride // 2))
        with stage("maps"):
            keys, _ = self.maps.unique((self.keys[:, None] + offsets).ravel())
        return Grid(keys, self.stride // 2, self.maps, solid=True)

    def pairs_to(self, output: Grid, size: int = 3) -> Pairs:
        """Return the pairs of a convolution onto an equal or coarser grid, or a transposed one onto a finer."""
        if output.stride < self.stride:
            return output.pairs_to(self, size).reversed()
        with stage("maps"):
            rows, counts = self.maps.match(self.keys, output.keys, kernel_offsets(size, self.stride))
        return Pairs(rows, counts, len(self), len(output), same_grid=output is self and size % 2 == 1)

    @cached_property
    def neighbours(self) -> Pairs:
        """The pairs of a 3x3x3 convolution that stays on this grid."""
        # A copy, since a cycle of references would keep the maps in memory until the next garbage collection.
        return replace(self.pairs_to(self), solid_grid=replace(self) if self.solid else None)

    @cached_property
    def block_pairs(self) -> Pairs:
        """The pairs that carry to each of `parents` its own 2x2x2 voxels and their neighbours: 4x4x4 taps."""
        offsets = [offset - self.stride * DIAGONAL for offset in kernel_offsets(4, self.stride)]
        with stage("maps"):
            return Pairs(*self.maps.match(self.keys, self.parents.keys, offsets), len(self), len(self.parents))

    def max_pool(self, features: Tensor) -> Tensor:
        """Pool onto `parents`. Absent children do not count as zero."""
        return self.maps.max_by_group(features, self.parent_rows, len(self.parents))

    def rows_of(self, subset: Grid) -> Tensor:
        return torch.searchsorted(self.keys, subset.keys)
