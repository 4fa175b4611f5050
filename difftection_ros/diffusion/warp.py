"""The epipolar warp (equations 4 and 5): what a target view may see of a source view's features.

Depths are sampled along each target ray and projected into the source. That traces the epipolar line, but unlike
equation 4 it also holds without a translation, where the line shrinks to the point that the homography gives.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from difftection_ros.config import GeometricConfig
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.transforms import Array


@dataclass(frozen=True, eq=False)
class ViewChange:
    source: Camera
    target: Camera
    source_from_target: Array


class EpipolarWarp:
    """Warps a batch of maps, one for each change of view. A map of any size spans its camera's whole picture."""

    def __init__(self, changes: Sequence[ViewChange], config: GeometricConfig) -> None:
        self._aggregator = config.aggregator
        turns, shifts = [], []
        for change in changes:
            into_source, rigid = _to_unit_square(change.source), change.source_from_target
            turns.append(into_source @ rigid[:3, :3] @ np.linalg.inv(_to_unit_square(change.target)))
            shifts.append(into_source @ rigid[:3, 3])
        self._turns, self._shifts = np.array(turns), np.array(shifts)
        near, far = config.depth_range
        self._inverse_depths = np.linspace(1 / far, 1 / near, config.samples if self._shifts.any() else 1)
        self._grids: dict[tuple[int, int], tuple[Tensor, Tensor]] = {}

    def __call__(self, features: Tensor) -> Tensor:
        """Return (N, channels, rows, columns) as seen from the targets; zero where the source sees no sample."""
        count, _, rows, columns = features.shape
        if (rows, columns) not in self._grids:
            self._grids[rows, columns] = self._grid(rows, columns, features.device)
        grid, seen = self._grids[rows, columns]
        samples = nn.functional.grid_sample(features.float(), grid, padding_mode="border", align_corners=False)
        if self._aggregator == "mean":
            warped = (samples * (seen / seen.sum(2, keepdim=True).clamp(min=1))).sum(2)
        else:
            warped = samples.masked_fill(~seen, -torch.inf).amax(2).masked_fill(~seen.any(2), 0)
        return warped.view(count, -1, rows, columns).to(features.dtype)

    def _grid(self, rows: int, columns: int, device: torch.device) -> tuple[Tensor, Tensor]:
        """Return (N, depths, cells, 2) places in the source, and (N, 1, depths, cells) whether each is in its view."""
        down, across = (2 * np.indices((rows, columns)).reshape(2, -1) + 1) / [[rows], [columns]] - 1
        at_infinity = np.c_[across, down, np.ones_like(down)] @ self._turns.transpose(0, 2, 1)
        parallax = self._inverse_depths[:, None] * self._shifts[:, None]
        start, step = (torch.as_tensor(part, dtype=torch.float32, device=device) for part in (at_infinity, parallax))
        points = start[:, None] + step[:, :, None]
        places = points[..., :2] / points[..., 2:].clamp(min=1e-6)
        seen = (points[..., 2] > 1e-6) & (places.abs() <= 1).all(3)
        return places.clamp(-1, 1), seen[:, None]


def _to_unit_square(camera: Camera) -> Array:
    """Return the camera's matrix for a picture whose edges are at -1 and 1."""
    width, height = camera.width, camera.height
    return np.array([[2 / width, 0, 1 / width - 1], [0, 2 / height, 1 / height - 1], [0, 0, 1]]) @ camera.matrix
