"""Coordinate maps in torch: the reference, on any device. `grid.Maps` documents each function."""

import torch
from torch import Tensor

from tr3d_ros.sparse.keys import pack


def voxelise(points: Tensor, size: float) -> tuple[Tensor, Tensor, Tensor]:
    # A tensor as the divisor: CUDA multiplies by the inverse of a number, which rounds differently.
    keys, voxel = unique(pack(torch.floor(points / points.new_tensor(size))))
    order = torch.arange(len(points), device=points.device)
    first = torch.empty_like(keys).scatter_reduce_(0, voxel, order, "amin", include_self=False)
    sums = points.new_zeros((len(keys), 3), dtype=torch.float64).index_add_(0, voxel, points.double())
    return keys, first, (sums / torch.bincount(voxel)[:, None]).float()


def unique(keys: Tensor) -> tuple[Tensor, Tensor]:
    return torch.unique(keys, return_inverse=True)


def match(source: Tensor, target: Tensor, offsets: list[int]) -> tuple[Tensor, Tensor]:
    wanted = target + target.new_tensor(offsets)[:, None]
    source_rows = torch.searchsorted(source, wanted).clamp_(max=len(source) - 1)
    found = source[source_rows] == wanted
    target_rows = torch.argsort((~found).byte(), dim=1, stable=True)  # CUDA sorts no booleans before torch 2.6
    return torch.stack([source_rows.gather(1, target_rows), target_rows]).int(), found.sum(1).int()


def max_by_group(features: Tensor, group: Tensor, groups: int) -> Tensor:
    pooled = features.new_zeros((groups, features.shape[1]))
    return pooled.scatter_reduce(0, group[:, None].expand_as(features), features, "amax", include_self=False)
