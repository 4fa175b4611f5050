"""Coordinate maps in Numba, for the CPU. `grid.Maps` documents each function."""

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor

from indoor3d_core.geometry.transforms import Array
from indoor3d_core.models.numba_threads import follow_torch_threads
from tr3d_ros.sparse import torch_maps
from tr3d_ros.sparse.keys import BIAS, DIAGONAL, X_STEP, Y_STEP


def voxelise(points: Tensor, size: float) -> tuple[Tensor, Tensor, Tensor]:
    xyz = points.contiguous().numpy()
    keys, voxel = unique(torch.from_numpy(_point_keys(xyz, np.float32(size))))
    first, means = _first_and_mean(xyz, voxel.numpy(), len(keys))
    return keys, torch.from_numpy(first), torch.from_numpy(means)


def unique(keys: Tensor) -> tuple[Tensor, Tensor]:
    distinct, rows = _distinct(keys.numpy())
    order = np.argsort(distinct)
    _renumber(rows, order)
    return torch.from_numpy(distinct[order]), torch.from_numpy(rows)


def match(source: Tensor, target: Tensor, offsets: list[int]) -> tuple[Tensor, Tensor]:
    follow_torch_threads()
    size = round(len(offsets) ** (1 / 3))
    rows, counts = _match(source.numpy(), target.numpy(), np.array(offsets).reshape(size, size * size))
    return torch.from_numpy(rows), torch.from_numpy(counts)


def max_by_group(features: Tensor, group: Tensor, groups: int) -> Tensor:
    if features.requires_grad:
        return torch_maps.max_by_group(features, group, groups)
    pooled = features.new_full((groups, features.shape[1]), -torch.inf)
    _raise_to_maximum(pooled.numpy(), features.contiguous().numpy(), group.numpy())
    return pooled


@njit(cache=True, nogil=True, error_model="numpy")
def _point_keys(xyz: Array, size: np.float32) -> Array:
    keys = np.empty(len(xyz), np.int64)
    for row in range(len(xyz)):
        x, y, z = np.floor(xyz[row, 0] / size), np.floor(xyz[row, 1] / size), np.floor(xyz[row, 2] / size)
        keys[row] = int(x) * X_STEP + int(y) * Y_STEP + int(z) + BIAS * DIAGONAL
    return keys


@njit(cache=True, nogil=True)
def _distinct(keys: Array) -> tuple[Array, Array]:
    """Return the distinct keys in order of appearance and each input's row among them, by open addressing."""
    bits = int(np.log2(len(keys) + 1)) + 2
    table = np.full(1 << bits, -1, np.int32)
    distinct, rows, count = np.empty_like(keys), np.empty_like(keys), 0
    for index, key in enumerate(keys):
        if index and key == keys[index - 1]:  # neighbouring pixels mostly share a voxel
            rows[index] = rows[index - 1]
            continue
        slot = (key * 0x61C8864680B583EB >> (64 - bits)) & (len(table) - 1)  # Fibonacci hashing
        while table[slot] >= 0 and distinct[table[slot]] != key:
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot], distinct[count] = count, key
            count += 1
        rows[index] = table[slot]
    return distinct[:count], rows


@njit(cache=True, nogil=True)
def _renumber(rows: Array, order: Array) -> None:
    rank = np.empty_like(order)
    for index, row in enumerate(order):
        rank[row] = index
    for index, row in enumerate(rows):
        rows[index] = rank[row]


@njit(cache=True, nogil=True, error_model="numpy")
def _first_and_mean(xyz: Array, voxel: Array, voxels: int) -> tuple[Array, Array]:
    first, sums = np.empty(voxels, np.int64), np.zeros((voxels, 4))
    for row in range(len(xyz) - 1, -1, -1):
        first[voxel[row]] = row
        sums[voxel[row], 3] += 1
        for axis in range(3):
            sums[voxel[row], axis] += xyz[row, axis]
    means = np.empty((voxels, 3), np.float32)
    for row in range(voxels):
        for axis in range(3):
            means[row, axis] = sums[row, axis] / sums[row, 3]
    return first, means


@njit(cache=True, nogil=True, parallel=True)
def _match(source: Array, target: Array, offsets: Array) -> tuple[Array, Array]:
    """Merge the two sorted lists once per vertical column of the kernel, whose keys are adjacent."""
    height, columns = offsets.shape
    rows, counts = np.empty((2, offsets.size, len(target)), np.int32), np.empty(offsets.size, np.int32)
    for column in prange(columns):
        found = np.zeros(height, np.int64)
        lowest, last = 0, len(source) - 1
        for row, key in enumerate(target):
            while lowest < last and source[lowest] < key + offsets[0, column]:
                lowest += 1
            candidate = lowest
            for level in range(height):
                # Always write, and advance only on a hit: the branch would be mispredicted half the time.
                tap, hit = level * columns + column, source[candidate] == key + offsets[level, column]
                rows[0, tap, found[level]], rows[1, tap, found[level]] = candidate, row
                found[level] += hit
                candidate = min(candidate + hit, last)
        for level in range(height):
            counts[level * columns + column] = found[level]
    return rows, counts


@njit(cache=True, nogil=True, fastmath=True)
def _raise_to_maximum(pooled: Array, features: Array, group: Array) -> None:
    for row in range(len(features)):
        best, values = pooled[group[row]], features[row]
        for channel in range(len(values)):
            best[channel] = max(best[channel], values[channel])
