"""Coordinate maps in Numba, for the CPU. `grid.Maps` documents each function."""

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor

from indoor3d_core.geometry.transforms import Array
from indoor3d_core.models.numba_threads import follow_torch_threads
from tr3d_ros.sparse import torch_maps
from tr3d_ros.sparse.keys import BIAS, DIAGONAL, X_STEP, Y_STEP

_LOOK_AHEAD = np.uint64(4)
_BEYOND = np.full(_LOOK_AHEAD, np.iinfo(np.int64).max)


def voxelise(points: Tensor, size: float) -> tuple[Tensor, Tensor, Tensor]:
    xyz = points.contiguous().numpy()
    keys, voxel = unique(torch.from_numpy(_point_keys(xyz, np.float32(size))))
    first, means = _first_and_mean(xyz, voxel.numpy(), len(keys))
    return keys, torch.from_numpy(first), torch.from_numpy(means)


def unique(keys: Tensor) -> tuple[Tensor, Tensor]:
    distinct, rows, table = _distinct(keys.numpy())
    ordered = np.sort(distinct)  # several times as fast as argsort
    _renumber(rows, table, distinct, ordered)
    return torch.from_numpy(ordered), torch.from_numpy(rows)


def match(source: Tensor, target: Tensor, offsets: list[int]) -> tuple[Tensor, Tensor]:
    follow_torch_threads()
    size = round(len(offsets) ** (1 / 3))
    mirrored = source is target and offsets[0] == -offsets[-1]
    padded = np.concatenate([source.numpy(), _BEYOND])
    rows, counts = _match(padded, target.numpy(), np.array(offsets).reshape(size, size * size), mirrored)
    return torch.from_numpy(rows), torch.from_numpy(counts)


def max_by_group(features: Tensor, group: Tensor, groups: int) -> Tensor:
    if features.requires_grad:
        return torch_maps.max_by_group(features, group, groups)
    pooled = features.new_full((groups, features.shape[1]), -torch.inf)
    bits = torch.int32 if features.dtype == torch.float32 else torch.int16
    _raise_to_maximum(pooled.view(bits).numpy(), features.contiguous().view(bits).numpy(), group.numpy())
    return pooled


@njit(cache=True, nogil=True, error_model="numpy")
def _point_keys(xyz: Array, size: np.float32) -> Array:
    keys = np.empty(len(xyz), np.int64)
    for row in range(len(xyz)):
        x, y, z = np.floor(xyz[row, 0] / size), np.floor(xyz[row, 1] / size), np.floor(xyz[row, 2] / size)
        keys[row] = int(x) * X_STEP + int(y) * Y_STEP + int(z) + BIAS * DIAGONAL
    return keys


@njit(inline="always")
def _slot(table: Array, distinct: Array, key: int) -> np.uint64:
    """Return where `table` has the key's row of `distinct`, or would have it, by open addressing."""
    slot = (np.uint64(key * 0x61C8864680B583EB) >> np.uint64(32)) * np.uint64(len(table)) >> np.uint64(32)  # Fibonacci
    while table[slot] >= 0 and distinct[np.uint32(table[slot])] != key:
        slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
    return slot


@njit(cache=True, nogil=True)
def _distinct(keys: Array) -> tuple[Array, Array, Array]:
    """Return the distinct keys in order of appearance, each input's row among them, and those rows' hash table."""
    table = np.full(4 << int(np.log2(len(keys) + 1)), -1, np.int32)
    distinct, rows, count = np.empty_like(keys), np.empty_like(keys), 0
    for index, key in enumerate(keys):
        if index and key == keys[index - 1]:  # neighbouring pixels mostly share a voxel
            rows[index] = rows[index - 1]
            continue
        slot = _slot(table, distinct, key)
        if table[slot] < 0:
            table[slot], distinct[count] = count, key
            count += 1
        rows[index] = table[slot]
    return distinct[:count], rows, table


@njit(cache=True, nogil=True)
def _renumber(rows: Array, table: Array, distinct: Array, ordered: Array) -> None:
    rank = np.empty(len(distinct), np.int32)
    for index, key in enumerate(ordered):
        rank[table[_slot(table, distinct, key)]] = index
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
def _match(source: Array, target: Array, offsets: Array, mirrored: bool) -> tuple[Array, Array]:
    """Merge the two sorted lists once per vertical column of the kernel, whose keys are adjacent.

    `source` ends in `_LOOK_AHEAD` keys beyond all others. If `mirrored`, opposite taps have the same pairs, swapped.
    """
    columns = offsets.shape[1]
    rows, counts = np.empty((2, offsets.size, len(target)), np.int32), np.empty(offsets.size, np.int32)
    merged = columns // 2 + 1 if mirrored else columns
    for column in prange(merged):
        starts, lowest = np.empty(len(target), np.uint32), np.uint64(0)
        for row, key in enumerate(target):
            passed = _LOOK_AHEAD
            while passed == _LOOK_AHEAD:  # counted, not stepped through: a branch per key is mostly mispredicted
                passed = np.uint64(0)
                for ahead in range(_LOOK_AHEAD):
                    passed += np.uint64(source[lowest + np.uint64(ahead)] < key + offsets[0, column])
                lowest += passed
            starts[row] = lowest
        for tap in range(np.int64(column), offsets.size, columns):
            inputs, outputs, offset, found = rows[0, tap], rows[1, tap], offsets.flat[tap], np.uint64(0)
            for row, key in enumerate(target):
                # Always write, and advance only on a hit.
                hit = np.uint32(source[starts[row]] == key + offset)
                inputs[found], outputs[found] = starts[row], row
                found += hit
                starts[row] += hit
            counts[tap] = found
            if mirrored and column != columns // 2:
                counts[-1 - tap] = found
                for pair in range(found):
                    rows[0, -1 - tap, pair], rows[1, -1 - tap, pair] = outputs[pair], inputs[pair]
    return rows, counts


@njit(cache=True, nogil=True)
def _raise_to_maximum(pooled: Array, features: Array, group: Array) -> None:
    """The floats, of any width, are viewed as integers. Those have the same order, but reversed among negatives."""
    for row in range(len(features)):
        best, values = pooled[group[row]], features[row]
        for channel in range(len(values)):
            old, new = best[channel], values[channel]
            best[channel] = min(old, new) if old & new < 0 else max(old, new)
