"""Winograd's convolution (Lavin and Gray, 2016) on a nearly solid grid: 64 products for 2x2x2 outputs, not 216.

A block reads the 4x4x4 voxels about it. They are mixed along each axis, multiplied by a kernel mixed likewise, and
mixed back. Half of the official TR3D's work lies on such grids, in its neck.
"""

from typing import Any

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor

from indoor3d_core.geometry.transforms import Array
from tr3d_ros.sparse.numba_kernels import add_products
from tr3d_ros.sparse.numba_lanes import LANES, load, maximum, repeat, store

BLOCKS = 48
"""Per task: enough to pay for loading the weights, few enough to stay in L2."""
PITCH = 17
"""Scratch rows per block: 16 for one plane along z, and one so that blocks fall into different cache sets."""

_KERNEL_MIX = ((1, 0, 0), (0.5, 0.5, 0.5), (0.5, -0.5, 0.5), (0, 0, 1))
# `_mix_in` and `_mix_out` as tables, for the z axis, which is worked through one plane at a time.
_PLANES, _PLANE_SIGNS = ((0, 2), (1, 2), (2, 1), (1, 3)), (-1, 1, -1, -1)
_OUTPUT_SIGNS = ((1, 0), (1, 1), (1, -1), (0, -1))


def mixed_kernel(kernel: Tensor) -> Tensor:
    """Turn (27, in, out) into (64, in, out)."""
    mix = kernel.new_tensor(_KERNEL_MIX)
    return (torch.kron(mix, torch.kron(mix, mix)) @ kernel.flatten(1)).unflatten(1, kernel.shape[1:])


@njit
def _mix_in(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, ...]:
    return a - c, b + c, c - b, b - d


@njit
def _mix_out(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, ...]:
    return a + b + c, b - c - d


@njit(forceinline=True)
def _read_voxel(features: Array, starts: Array, signs: Array, cell: int, channel: int) -> Any:
    first = load(features, starts[cell] + channel) * repeat(signs[cell])
    return first + load(features, starts[cell + 16] + channel) * repeat(signs[cell + 16])


@njit(forceinline=True)
def _read_line(features: Array, starts: Array, signs: Array, cell: int, channel: int) -> tuple[Any, ...]:
    return _mix_in(
        _read_voxel(features, starts, signs, cell, channel),
        _read_voxel(features, starts, signs, cell + 1, channel),
        _read_voxel(features, starts, signs, cell + 2, channel),
        _read_voxel(features, starts, signs, cell + 3, channel),
    )


@njit(inline="always")
def _mix_inputs(mixed: Array, features: Array, voxels: Array, plane: int) -> None:
    """Fill `mixed` with one plane of each block. `voxels` holds each block's 64 rows, or -1."""
    channels, starts, signs = features.shape[1], np.empty(32, np.int64), np.empty(32, np.float32)
    for block in range(len(voxels)):
        for side in range(2):
            for cell in range(16):
                row = voxels[block, 16 * _PLANES[plane][side] + cell]
                starts[16 * side + cell] = max(row, 0) * channels
                signs[16 * side + cell] = (row >= 0) * (_PLANE_SIGNS[plane] if side else 1)
        for channel in range(0, channels, LANES):
            a, b = _read_line(features, starts, signs, 0, channel), _read_line(features, starts, signs, 4, channel)
            c, d = _read_line(features, starts, signs, 8, channel), _read_line(features, starts, signs, 12, channel)
            for x in range(4):
                column = _mix_in(a[x], b[x], c[x], d[x])
                for y in range(4):
                    store(mixed, (block * PITCH + 4 * y + x) * channels + channel, column[y])


@njit(forceinline=True)
def _take_line(products: Array, at: int, step: int) -> tuple[Any, ...]:
    """Mix four products back, and leave zeros for the next plane."""
    line = _mix_out(
        load(products, at), load(products, at + step), load(products, at + 2 * step), load(products, at + 3 * step)
    )
    for x in range(4):
        store(products, at + x * step, repeat(0))
    return line


@njit(inline="always")
def _add_outputs(sums: Array, products: Array, blocks: int, plane: int) -> None:
    """Add one plane's share to the eight outputs of each block."""
    channels = products.shape[1]
    for block in range(blocks):
        for channel in range(0, channels, LANES):
            at, step = block * PITCH * channels + channel, 4 * channels
            a, b = _take_line(products, at, channels), _take_line(products, at + step, channels)
            c, d = _take_line(products, at + 2 * step, channels), _take_line(products, at + 3 * step, channels)
            for x in range(2):
                column = _mix_out(a[x], b[x], c[x], d[x])
                for z in range(2):
                    for y in range(2 if _OUTPUT_SIGNS[plane][z] else 0):
                        place = (8 * block + 4 * z + 2 * y + x) * channels + channel
                        store(sums, place, load(sums, place) + column[y] * repeat(_OUTPUT_SIGNS[plane][z]))


@njit(cache=True, nogil=True, parallel=True)
def convolve_blocks(
    out: Array, features: Array, panels: Array, voxels: Array, bias: Array, relu: bool, mixed: Array, words: Array
) -> None:
    """Fill `out` with the convolution of `features` plus `bias`, then ReLU if asked.

    `panels` is the mixed kernel as `convolve` takes it. `voxels` is (blocks, 64): the rows about each block, or -1.
    `mixed` is scratch space of (threads, BLOCKS * PITCH, in), and `words` the same memory as the tile reads it.
    """
    panel_count, _, depth, width = panels.shape
    threads, channels = len(mixed), out.shape[1]
    for thread in prange(threads):
        products, sums = np.zeros((BLOCKS * PITCH, channels), np.float32), np.zeros((BLOCKS, 8, channels), np.float32)
        share = voxels[len(voxels) * np.int64(thread) // threads : len(voxels) * (np.int64(thread) + 1) // threads]
        for first in range(0, len(share), BLOCKS):
            task = share[first : first + BLOCKS]
            for plane in range(4):
                _mix_inputs(mixed[thread], features, task, plane)
                for cell in range(16):
                    rows = np.arange(cell, len(task) * PITCH, PITCH)
                    for panel in range(panel_count):
                        weights = panels[panel, 16 * plane + cell]
                        add_products(products, rows, panel * width, words[thread], rows, (depth, 1), weights)
                _add_outputs(sums, products, len(task), plane)
            for block in range(len(task)):
                for corner, cell in enumerate((21, 22, 25, 26, 37, 38, 41, 42)):
                    row, at = np.int64(task[block, cell]), (8 * block + corner) * channels
                    for channel in range(0, channels, LANES):
                        total = load(sums, at + channel) + load(bias, channel)
                        store(sums, at + channel, repeat(0))
                        if row >= 0:
                            store(out, row * channels + channel, maximum(total, repeat(0 if relu else -np.inf)))


@njit(cache=True, nogil=True)
def rows_by_block(input_rows: Array, output_rows: Array, counts: Array, blocks: int) -> Array:
    voxels = np.full((blocks, len(counts)), -1, np.int32)
    for tap, count in enumerate(counts):
        for pair in range(count):
            voxels[output_rows[tap, pair], tap] = input_rows[tap, pair]
    return voxels
