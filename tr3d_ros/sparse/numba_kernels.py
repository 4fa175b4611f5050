"""The CPU's sparse convolution: one register-tiled matrix product, walked over index pairs.

The tile is written in LLVM vector types, because LLVM's own vectoriser will not hold 24 sums in
registers. Numba's cache notices edits to a function's own file only, so after changing the tile or the lanes,
touch the files that use them.

Operands are float32, or int32 words that each hold two bfloat16 values adjacent along the summed axis.
Sums are always float32.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, prange, types
from numba.core import cgutils
from numba.extending import intrinsic

from indoor3d_core.geometry.transforms import Array
from tr3d_ros.sparse.numba_lanes import LANES, VECTORS, BFloat16, load, maximum, repeat, store

TILE_ROWS = 6
WIDE = LANES * VECTORS
NARROW = WIDE // 2
"""Output channels are cut into panels of WIDE, or else of NARROW."""
CHUNK = 64
"""Pairs (or words of two pairs) gathered at a time for the kernel's gradient; a panel of them fits L1."""


def _multiply_add(builder: Any, total: Any, left: Any, right: Any) -> Any:
    if left.type == total.type:
        function = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(total.type, [total.type] * 3), f"llvm.fmuladd.v{LANES}f32"
        )
        return builder.call(function, [left, right, total])
    halves = ir.VectorType(BFloat16(), 2 * LANES)
    function = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(total.type, [total.type, halves, halves]), "llvm.x86.avx512bf16.dpbf16ps.512"
    )
    cast_left, cast_right = (builder.bitcast(operand, function.args[1].type) for operand in (left, right))
    return builder.call(function, [total, cast_left, cast_right])


def _tile_product(vectors: int) -> Any:
    """Build `out[out_at[r] + c] += left[left_at[r] + k * left_step] * right[k, c]`, summed over k < depth.

    Indices count elements from each array's start. All of `out` is read before any is written, so a
    short tile can repeat its last row.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        out, left, right = (context.make_array(signature.args[i])(context, builder, args[i]).data for i in (0, 2, 5))
        out_at, left_at = (cgutils.unpack_tuple(builder, args[i]) for i in (1, 3))
        left_step, depth = args[4], args[6]
        operand = ir.VectorType(context.get_value_type(signature.args[2].dtype), LANES)
        lane_zero = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)

        def vectors_at(array: Any, start: Any, kind: Any) -> list[Any]:
            places = (builder.gep(array, [builder.add(start, start.type(v * LANES))]) for v in range(vectors))
            return [builder.bitcast(place, kind.as_pointer()) for place in places]

        places = [vectors_at(out, start, ir.VectorType(ir.FloatType(), LANES)) for start in out_at]
        sums = [[cgutils.alloca_once_value(builder, builder.load(p, align=4)) for p in row] for row in places]
        with cgutils.for_range(builder, depth) as loop:
            right_start = builder.mul(loop.index, loop.index.type(vectors * LANES))
            columns = [builder.load(place, align=4) for place in vectors_at(right, right_start, operand)]
            along = builder.mul(loop.index, left_step)
            for start, row in zip(left_at, sums, strict=True):
                value = builder.load(builder.gep(builder.gep(left, [start]), [along]))
                single = builder.insert_element(operand(ir.Undefined), value, ir.IntType(32)(0))
                spread = builder.shuffle_vector(single, single, lane_zero)
                for total, column in zip(row, columns, strict=True):
                    builder.store(_multiply_add(builder, builder.load(total), spread, column), total)
        for row_places, row in zip(places, sums, strict=True):
            for place, total in zip(row_places, row, strict=True):
                builder.store(builder.load(total), place, align=4)

    @intrinsic
    def product(_: Any, out: Any, out_at: Any, left: Any, left_at: Any, left_step: Any, right: Any, depth: Any) -> Any:
        return types.void(out, out_at, left, left_at, types.intp, right, types.intp), generate

    return product


_wide_product, _narrow_product = _tile_product(VECTORS), _tile_product(VECTORS // 2)


@njit(inline="always")
def _tile_starts(rows: Array, first: int, end: int, step: int, offset: int) -> tuple[int, ...]:
    """Return `rows[i] * step + offset` for the TILE_ROWS entries from `first`, repeating the last before `end`."""
    last = end - 1
    return (
        rows[first] * step + offset,
        rows[min(first + 1, last)] * step + offset,
        rows[min(first + 2, last)] * step + offset,
        rows[min(first + 3, last)] * step + offset,
        rows[min(first + 4, last)] * step + offset,
        rows[min(first + 5, last)] * step + offset,
    )


@njit(inline="always")
def add_products(
    out: Array, out_rows: Array, column: int, left: Array, left_rows: Array, strides: tuple[int, int], right: Array
) -> None:
    """Add `left[left_rows] @ right` to `out[out_rows, column:]`. `strides` are left's, by row and by column."""
    depth, width = right.shape
    for first in range(0, len(out_rows), TILE_ROWS):
        out_at = _tile_starts(out_rows, first, len(out_rows), out.shape[1], column)
        left_at = _tile_starts(left_rows, first, len(out_rows), strides[0], 0)
        if width == WIDE:
            _wide_product(out, out_at, left, left_at, strides[1], right, depth)
        else:
            _narrow_product(out, out_at, left, left_at, strides[1], right, depth)


@njit(cache=True, nogil=True, parallel=True)
def convolve(
    out: Array,
    features: Array,
    panels: Array,
    input_rows: Array,
    output_rows: Array,
    counts: Array,
    bias: Array,
    shortcut: Array,
    relu: bool,
    blocks: int,
) -> None:
    """Fill `out` with the convolution plus `bias`, plus `shortcut` unless that is empty, then ReLU if asked.

    `out` and `shortcut` are float32, or bfloat16 viewed as uint16.
    `panels` is the kernel as (panel, tap, in, width). A task owns one panel of one block of output rows,
    so threads never share a sum and the result does not depend on their number.
    """
    panel_count, taps, depth, width = panels.shape
    for task in prange(blocks * panel_count):
        block, panel = divmod(np.int64(task), panel_count)
        begin, end, column = len(out) * block // blocks, len(out) * (block + 1) // blocks, panel * width
        sums, least = np.empty((end - begin, width), np.float32), repeat(0 if relu else -np.inf)
        for row in range(begin, end):
            for channel in range(0, width, LANES):
                start = load(bias, column + channel)
                if len(shortcut):
                    start = start + load(shortcut, row * len(bias) + column + channel)
                store(sums, (row - begin) * width + channel, start)
        for tap in range(taps):
            targets = output_rows[tap, : counts[tap]]
            low, high = np.searchsorted(targets, begin), np.searchsorted(targets, end)
            sources = input_rows[tap, low:high]
            add_products(sums, targets[low:high], -begin * width, features, sources, (depth, 1), panels[panel, tap])
        for row in range(begin, end):
            for channel in range(0, width, LANES):
                total = load(sums, (row - begin) * width + channel)
                store(out, row * len(bias) + column + channel, maximum(total, least))


@njit(inline="always")
def _gather(chunk: Array, matrix: Array, rows: Array, column: int) -> int:
    """Copy columns of `matrix[rows]` into `chunk`, two rows to a word if they are bfloat16. Return the rows filled."""
    width = chunk.shape[1]
    if matrix.itemsize == 4:
        for index, row in enumerate(rows):
            filled, values = chunk[index], matrix[row, column : column + width]
            for channel in range(width):
                filled[channel] = values[channel]
        return len(rows)
    for index in range(0, len(rows), 2):
        filled, has_partner = chunk[index // 2], index + 1 < len(rows)
        low, high = (
            matrix[rows[index], column : column + width],
            matrix[rows[index + has_partner], column : column + width],
        )
        for channel in range(width):
            filled[channel] = np.int32(low[channel]) | (np.int32(high[channel]) << 16) * has_partner
    return (len(rows) + 1) // 2


@njit(cache=True, nogil=True, parallel=True)
def add_kernel_gradient(
    kernel: Array,
    features: Array,
    gradient: Array,
    input_rows: Array,
    output_rows: Array,
    counts: Array,
    feature_chunks: Array,
    gradient_chunks: Array,
) -> None:
    """Add `features[input_rows].T @ gradient[output_rows]` to each tap of the (taps, in, out) `kernel`.

    The operands are float32, or bfloat16 viewed as uint16. The chunks are scratch space of the operand
    type, one per thread: (threads, CHUNK, in) and (threads, CHUNK, panel width).
    """
    threads, _, width = gradient_chunks.shape
    channels, span = np.arange(kernel.shape[1]), CHUNK * 4 // features.itemsize
    for thread in prange(threads):
        left, right = feature_chunks[thread], gradient_chunks[thread]
        for tap in range(np.int64(thread), len(kernel), threads):
            for begin in range(0, counts[tap], span):
                end = min(begin + span, counts[tap])
                depth = _gather(left, features, input_rows[tap, begin:end], 0)
                for column in range(0, kernel.shape[2], width):
                    _gather(right, gradient, output_rows[tap, begin:end], column)
                    add_products(kernel[tap], channels, column, left, channels, (1, len(channels)), right[:depth])
