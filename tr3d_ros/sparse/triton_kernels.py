"""The Triton kernels. Channel counts and tile sizes are compiled in; row counts never are.

All tensors are contiguous. Products are summed in float32, in a fixed order, and float32 never becomes TF32.
"""

import triton
import triton.language as tl


@triton.jit(do_not_specialize=["capacity", "outputs", "input_side"])
def fill_table(
    table: tl.tensor,
    rows: tl.tensor,
    counts: tl.tensor,
    capacity: tl.int32,
    outputs: tl.int32,
    input_side: tl.int32,
    BLOCK: tl.constexpr,
) -> None:
    """Write `Pairs.rows` into a (taps, outputs) table of input rows. The grid is (blocks of pairs, taps)."""
    tap, taps = tl.program_id(1), tl.num_programs(1)
    pair = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    used = pair < tl.load(counts + tap)
    source = tl.load(rows + (input_side * taps + tap).to(tl.int64) * capacity + pair, used, 0)
    target = tl.load(rows + ((1 - input_side) * taps + tap).to(tl.int64) * capacity + pair, used, 0)
    tl.store(table + tap * outputs + target, source, used)


@triton.jit(do_not_specialize=["taps", "outputs", "has_shortcut", "relu"])
def convolve(
    out: tl.tensor,
    features: tl.tensor,
    kernel: tl.tensor,
    table: tl.tensor,
    bias: tl.tensor,
    shortcut: tl.tensor,
    taps: tl.int32,
    outputs: tl.int32,
    has_shortcut: tl.int32,
    relu: tl.int32,
    IN: tl.constexpr,
    OUT: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """Compute a ROWS x COLUMNS tile of `out`, DEPTH input channels at a time. The grid is that of the tiles.

    `table` is -1 where a row has no neighbour, and has at most 31 taps.
    """
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    column = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    is_row, is_column = row < outputs, column < OUT

    # The tile's taps as bits. Walking those skips the others without a branch, which would stop prefetching.
    each = tl.arange(0, 32)
    neighbours = tl.load(table + each[:, None] * outputs + row[None, :], (each < taps)[:, None] & is_row[None, :], -1)
    is_present = (tl.max(neighbours, 1) >= 0).to(tl.int32)
    present, steps = tl.sum(is_present << each, 0), tl.sum(is_present, 0)

    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for first_channel in range(0, IN, DEPTH):
        channel = first_channel + tl.arange(0, DEPTH)
        is_channel = channel < IN
        remaining = present
        for _ in range(steps):
            lowest = remaining & -remaining
            remaining -= lowest
            tap = tl.maximum((lowest.to(tl.float32).to(tl.int32, bitcast=True) >> 23) - 127, 0)  # the float's exponent
            source = tl.load(table + tap * outputs + row, is_row, -1)
            gathered = features + source.to(tl.int64)[:, None] * IN + channel[None, :]
            weights = kernel + (tap * IN + channel)[:, None] * OUT + column[None, :]
            total = tl.dot(
                tl.load(gathered, (source >= 0)[:, None] & is_channel[None, :], 0.0),
                tl.load(weights, is_channel[:, None] & is_column[None, :], 0.0),
                total,
                input_precision="ieee",
            )

    place, inside = row.to(tl.int64)[:, None] * OUT + column[None, :], is_row[:, None] & is_column[None, :]
    if bias is not None:
        total += tl.load(bias + column, is_column, 0.0)[None, :]
    if has_shortcut != 0:
        total += tl.load(shortcut + place, inside, 0.0).to(tl.float32)
    if relu != 0:
        # Not a maximum, which would turn NaN and minus infinity into zero and so hide an overflow of float16.
        total *= (total > 0).to(tl.float32)
    tl.store(out + place, total.to(out.dtype.element_ty), inside)


@triton.jit(do_not_specialize=["capacity", "input_side"])
def kernel_gradient(
    shares: tl.tensor,
    features: tl.tensor,
    gradient: tl.tensor,
    rows: tl.tensor,
    counts: tl.tensor,
    capacity: tl.int32,
    input_side: tl.int32,
    IN: tl.constexpr,
    OUT: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """Sum one share of a tap's pairs, DEPTH at a time, into a tile of the (shares, taps, IN, OUT) `shares`.

    The grid is (tiles, taps, shares).
    """
    tile, tap, share = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    taps, across = tl.num_programs(1), (OUT + COLUMNS - 1) // COLUMNS
    channel = tile // across * ROWS + tl.arange(0, ROWS)
    column = tile % across * COLUMNS + tl.arange(0, COLUMNS)
    is_channel, is_column = channel < IN, column < OUT
    sources = rows + (input_side * taps + tap).to(tl.int64) * capacity
    targets = rows + ((1 - input_side) * taps + tap).to(tl.int64) * capacity
    count = tl.load(counts + tap)

    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for first_pair in range(share * DEPTH, count, tl.num_programs(2) * DEPTH):
        pair = first_pair + tl.arange(0, DEPTH)
        used = pair < count
        source, target = tl.load(sources + pair, used, 0).to(tl.int64), tl.load(targets + pair, used, 0).to(tl.int64)
        total = tl.dot(
            tl.load(features + source[None, :] * IN + channel[:, None], used[None, :] & is_channel[:, None], 0.0),
            tl.load(gradient + target[:, None] * OUT + column[None, :], used[:, None] & is_column[None, :], 0.0),
            total,
            input_precision="ieee",
        )
    place = ((share * taps + tap).to(tl.int64) * IN + channel)[:, None] * OUT + column[None, :]
    tl.store(shares + place, total, is_channel[:, None] & is_column[None, :])
