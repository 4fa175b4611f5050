"""Coordinate maps in torch: the reference, on any device. `grid.Maps` documents each function.

Only `unique` waits for a GPU, to learn the size of its result.
"""

from functools import lru_cache

import torch
from torch import Tensor

from tr3d_ros.sparse.keys import pack


def voxelise(points: Tensor, size: float) -> tuple[Tensor, Tensor, Tensor]:
    # A tensor as the divisor: CUDA multiplies by the inverse of a number, which rounds differently.
    keys, voxel = unique(pack(torch.floor(points / points.new_full((), size))))
    order = torch.arange(len(points), device=points.device)
    first = torch.empty_like(keys).scatter_reduce_(0, voxel, order, "amin", include_self=False)
    # In float64, the order in which a GPU adds does not reach the float32 result. The fourth column counts.
    counted = torch.nn.functional.pad(points.double(), (0, 1), value=1)
    sums = counted.new_zeros((len(keys), 4)).index_add_(0, voxel, counted)
    return keys, first, (sums[:, :3] / sums[:, 3:]).float()


def unique(keys: Tensor) -> tuple[Tensor, Tensor]:
    return torch.unique(keys, return_inverse=True)


def match(source: Tensor, target: Tensor, offsets: list[int]) -> tuple[Tensor, Tensor]:
    wanted = target + _column(tuple(offsets), target.device)
    source_rows = torch.searchsorted(source, wanted, out_int32=True).clamp_(max=len(source) - 1)
    found = source[source_rows] == wanted
    # Each pair moves to its rank within its tap. What was not found goes to a spare first column.
    ranks = found.cumsum(1).mul_(found)
    target_rows = torch.arange(len(target), dtype=torch.int32, device=target.device).expand_as(source_rows)
    rows = source_rows.new_zeros((2, len(offsets), len(target) + 1))
    rows.scatter_(2, ranks.expand(2, -1, -1), torch.stack([source_rows, target_rows]))
    return rows[..., 1:].contiguous(), found.sum(1, dtype=torch.int32)


@lru_cache(maxsize=64)
def _column(values: tuple[int, ...], device: torch.device) -> Tensor:
    """Kept, because a copy to a GPU waits for all that is queued there."""
    return torch.tensor(values, device=device)[:, None]


def max_by_group(features: Tensor, group: Tensor, groups: int) -> Tensor:
    pooled = features.new_zeros((groups, features.shape[1]))
    return pooled.scatter_reduce(0, group[:, None].expand_as(features), features, "amax", include_self=False)
