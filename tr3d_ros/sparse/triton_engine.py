"""The GPU's engine: chooses tiles for `triton_kernels` and joins those to autograd. Nothing here waits for the GPU."""

from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from tr3d_ros.sparse import triton_kernels
from tr3d_ros.sparse.engine import Engine, FrozenConvolution
from tr3d_ros.sparse.grid import Pairs

LARGE_ROWS, SMALL_ROWS = 64, 16
"""Of an output tile. Large tiles read less memory; small ones keep the GPU busy with a few hundred rows."""
TABLE_BLOCK = 512
PAIRS_PER_SHARE, PROGRAMS_PER_PROCESSOR = 256, 4
"""A kernel's gradient is summed in shares of at least this many pairs, until there are this many programs."""
FUSED = {"enable_fp_fusion": True}
"""Triton 3.9 warns unless every launch says whether a product and a sum may be one instruction."""

_tables: WeakKeyDictionary[Pairs, dict[bool, Tensor]] = WeakKeyDictionary()


class TritonEngine(Engine):
    """Frozen convolutions return `dtype`. An output that depends on a number that overflowed is not finite."""

    name = "triton"

    def __init__(self, dtype: torch.dtype, processors: int) -> None:
        """`processors` counts the GPU's multiprocessors. A layer gets large tiles if that gives one to each."""
        super().__init__(dtype)
        self.processors = processors

    def convolve(self, features: Tensor, kernel: Tensor, pairs: Pairs) -> Tensor:
        return _Convolve.apply(features, kernel, pairs, self)

    def freeze(self, kernel: Tensor, bias: Tensor) -> FrozenConvolution:
        weights, bias = self.operand(kernel), bias.detach().float().contiguous()

        def run(features: Tensor, pairs: Pairs, shortcut: Tensor | None, relu: bool) -> Tensor:
            shortcut = None if shortcut is None else self.operand(shortcut)
            return self.multiply(self.operand(features), weights, _table(pairs), self.dtype, bias, shortcut, relu)

        return run

    def operand(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.dtype).contiguous()

    def multiply(
        self,
        features: Tensor,
        kernel: Tensor,
        table: Tensor,
        dtype: torch.dtype = torch.float32,
        bias: Tensor | None = None,
        shortcut: Tensor | None = None,
        relu: bool = False,
    ) -> Tensor:
        """Convolve operands over a neighbour table, into `dtype`."""
        (taps, inputs, outputs), rows = kernel.shape, table.shape[1]
        tile = _output_tile(inputs, outputs, self.dtype, large=rows >= LARGE_ROWS * self.processors)
        out = features.new_empty((rows, outputs), dtype=dtype)
        added = out if shortcut is None else shortcut  # never read, but None would compile another kernel
        with torch.cuda.device_of(out):
            triton_kernels.convolve[_blocks(rows, tile["ROWS"]), _blocks(outputs, tile["COLUMNS"])](
                out, features, kernel, table, bias, added, taps, rows, int(shortcut is not None), int(relu), **tile
            )
        return out

    def kernel_gradient(self, features: Tensor, gradient: Tensor, pairs: Pairs) -> Tensor:
        (_, taps, capacity), inputs, outputs = pairs.rows.shape, features.shape[1], gradient.shape[1]
        tile = _gradient_tile(inputs, outputs, self.dtype)
        tiles = _blocks(inputs, tile["ROWS"]) * _blocks(outputs, tile["COLUMNS"])
        wanted = _blocks(PROGRAMS_PER_PROCESSOR * self.processors, tiles * taps)
        shares = max(1, min(wanted, _blocks(capacity, PAIRS_PER_SHARE)))
        out = features.new_empty((shares, taps, inputs, outputs), dtype=torch.float32)
        with torch.cuda.device_of(out):
            triton_kernels.kernel_gradient[tiles, taps, shares](
                out, features, gradient, pairs.rows.contiguous(), pairs.counts, capacity, int(pairs.transposed), **tile
            )
        return out.sum(0)


def _blocks(count: int, size: int) -> int:
    return -(-count // size)


def _side(channels: int, most: int) -> int:
    """Return a tile's side: a power of two, and at least the 16 that tensor cores need."""
    return min(max(16, 1 << (channels - 1).bit_length()), most)


@cache
def _output_tile(inputs: int, outputs: int, dtype: torch.dtype, large: bool) -> dict[str, int]:
    """Any tile fits into 64 KiB of shared memory, and its sums into registers.

    Triton divides the stages between the table and the features that it points to, so seven prefetch three steps.
    """
    half = dtype != torch.float32
    if large:
        rows, columns, depth, warps = LARGE_ROWS, _side(outputs, 128 if half else 64), 32 if half else 16, 4
    else:
        rows, columns, depth, warps = SMALL_ROWS, _side(outputs, 32), 128 if half else 32, 2
    sizes = {"IN": inputs, "OUT": outputs, "ROWS": rows, "COLUMNS": columns, "DEPTH": _side(inputs, depth)}
    return sizes | FUSED | {"num_warps": warps, "num_stages": 7}


def _gradient_tile(inputs: int, outputs: int, dtype: torch.dtype) -> dict[str, int]:
    sizes = {"IN": inputs, "OUT": outputs, "ROWS": _side(inputs, 64), "COLUMNS": _side(outputs, 64)}
    return sizes | FUSED | {"DEPTH": 16 if dtype == torch.float32 else 64, "num_warps": 4, "num_stages": 5}


def _table(pairs: Pairs, reverse: bool = False) -> Tensor:
    """Return the (taps, outputs) input rows of the pairs or of their reverse, -1 where there is none."""
    made = _tables.setdefault(pairs, {})
    if reverse not in made:
        pairs = pairs.reversed() if reverse else pairs
        _, taps, capacity = pairs.rows.shape
        table = pairs.rows.new_full((taps, pairs.outputs), -1)
        with torch.cuda.device_of(table):
            triton_kernels.fill_table[_blocks(capacity, TABLE_BLOCK), taps](
                table,
                pairs.rows.contiguous(),
                pairs.counts,
                capacity,
                pairs.outputs,
                int(pairs.transposed),
                TABLE_BLOCK,
                **FUSED,
            )
        made[reverse] = table
    return made[reverse]


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, kernel: Tensor, pairs: Pairs, engine: TritonEngine) -> Tensor:
        features, kernel = engine.operand(features), engine.operand(kernel)
        ctx.save_for_backward(features, kernel)
        ctx.pairs, ctx.engine = pairs, engine
        return engine.multiply(features, kernel, _table(pairs))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, None, None]:
        (features, kernel), engine, pairs = ctx.saved_tensors, ctx.engine, ctx.pairs
        scale = None
        if engine.dtype == torch.float16 and gradient.numel():  # gradients are mostly too small for float16
            scale = gradient.abs().amax().clamp_(min=1e-30) / 2**15
        gradient = engine.operand(gradient if scale is None else gradient / scale)
        to_features, to_kernel = None, engine.kernel_gradient(features, gradient, pairs)
        if ctx.needs_input_grad[0]:
            to_features = engine.multiply(gradient, kernel.mT.contiguous(), _table(pairs, reverse=True))
        if scale is None:
            return to_features, to_kernel, None, None
        return None if to_features is None else to_features.mul_(scale), to_kernel.mul_(scale), None, None
