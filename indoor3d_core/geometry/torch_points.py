"""`points` in torch, for a GPU. Every step rounds as its Numba twin does, so the results are equal to the bit."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.geometry.points import range_limit
from indoor3d_core.geometry.transforms import Array


def frame_points(
    frame: Frame, target_from_frame: Array, max_range: float | None, device: torch.device
) -> tuple[Tensor, Tensor]:
    """Return the valid points of a frame that has depth or a cloud, and their rows. See `points.frame_points`."""
    limit = range_limit(frame, max_range)
    transform = _upload(target_from_frame[:3].T, device)
    if frame.depth is not None:
        lengths = _upload(frame.depth.metres, device).view(-1, 1).clamp_(min=0)
        xyz = _rays(frame.depth.camera, device) * lengths
    else:
        assert frame.cloud is not None
        xyz = _upload(frame.cloud.xyz, device)
    xx, yy, zz = (xyz * xyz).unbind(1)
    squared = (xx + yy + zz).double()
    rows = ((squared > 0) & (squared < limit * limit)).nonzero()[:, 0]
    # No matrix product, which would fuse and reorder the sums.
    from_x, from_y, from_z = (xyz[rows, :, None] * transform[:3]).unbind(1)
    return (from_x + from_y + from_z + transform[3]).float(), rows


def one_per_direction(points: Tensor, sensor: Array, spacing: float) -> Tensor:
    """Return the rows of the first point in each bundle of rays. See `points.one_per_direction`."""
    half = int(1 / spacing) + 1
    side = 2 * half + 1
    rays = points - _upload(sensor.astype(np.float32), points.device)
    (x, y, z), (size_x, size_y, size_z) = rays.unbind(1), rays.abs().unbind(1)
    faces_y = size_y >= torch.maximum(size_x, size_z)
    faces_z = ~faces_y & (size_x < size_z)
    along = torch.where(faces_y, y, torch.where(faces_z, z, x))
    across = torch.stack([torch.where(faces_z, y, z), torch.where(faces_y | faces_z, x, y)])
    # A tensor as the dividend: torch multiplies a number by the inverse, which rounds differently.
    up, right = ((across * (along.new_full((), 1 / spacing) / along)).double() + half).long()
    face = 2 * ~faces_y + 2 * faces_z + (along < 0)
    has_direction = along.abs() > 1e-6
    cell = torch.where(has_direction, (face * side + up) * side + right, 6 * side * side)
    order = torch.arange(len(points), device=points.device, dtype=torch.int32)
    first = order.new_empty(6 * side * side + 1).scatter_reduce_(0, cell, order, "amin", include_self=False)
    return (has_direction & (first[cell] == order)).nonzero()[:, 0]


def _upload(array: Array, device: torch.device) -> Tensor:
    """Return a copy, as the array may be a read-only view of a message."""
    return torch.tensor(np.ascontiguousarray(array), device=device)


@lru_cache(maxsize=8)
def _rays(camera: Camera, device: torch.device) -> Tensor:
    return _upload(camera.exact_rays().reshape(-1, 3), device)
