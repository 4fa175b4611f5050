"""Tries the Triton engine against the reference, on the GPU at hand, before anything relies on it."""

from collections.abc import Collection

import torch
from torch import Tensor

from indoor3d_core.models.hardware import PRECISIONS
from tr3d_ros.sparse.engine import Engine
from tr3d_ros.sparse.grid import Grid
from tr3d_ros.sparse.keys import pack
from tr3d_ros.sparse.triton_engine import LARGE_ROWS, TritonEngine

TOLERANCES = {torch.float32: 1e-4, torch.float16: 4e-3, torch.bfloat16: 3e-2}
"""Of any value's error, relative to the largest value."""
TRAINING_LAYER = (64, 64)


def checked_engine(
    device: torch.device, dtype: torch.dtype, processors: int, frozen_layers: Collection[tuple[int, int]]
) -> TritonEngine:
    """Return the engine, or raise an error that says what is wrong with it.

    Frozen layers of the given input and output channels are tried with both sizes of tile. That also compiles
    all that they will ever need. With none given, a layer is tried in training.
    """
    for layer in frozen_layers or [TRAINING_LAYER]:
        expected = _trial(Engine(), torch.device("cpu"), *layer, bool(frozen_layers))
        for pretended in (1, LARGE_ROWS):  # the trial's rows fill one processor with large tiles, but not many
            found = _trial(TritonEngine(dtype, pretended), device, *layer, bool(frozen_layers))
            for ours, exact in zip(found, expected, strict=True):
                error = float((ours.cpu() - exact).abs().max() / exact.abs().max())
                if not error < TOLERANCES[dtype]:
                    raise ArithmeticError(
                        f"a layer from {layer[0]} to {layer[1]} channels in {PRECISIONS[dtype]} "
                        f"differs from torch's by {error:.2%}"
                    )
    return TritonEngine(dtype, processors)


def _trial(engine: Engine, device: torch.device, inputs: int, outputs: int, frozen: bool) -> list[Tensor]:
    generator = torch.Generator().manual_seed(0)
    keys = pack(torch.randint(-3, 3, (2 * LARGE_ROWS, 3), generator=generator)).unique()
    pairs = Grid(keys.to(device), 1, engine.maps).neighbours
    shapes = (len(keys), inputs), (27, inputs, outputs), (outputs,), (len(keys), outputs)
    features, kernel, bias, other = (torch.randn(shape, generator=generator).to(device) for shape in shapes)
    kernel /= (27 * inputs) ** 0.5
    if frozen:
        return [engine.freeze(kernel, bias)(features, pairs, other, True)]
    with torch.enable_grad():
        out = engine.convolve(features.requires_grad_(), kernel.requires_grad_(), pairs)
        return [out.detach(), *torch.autograd.grad(out, (features, kernel), other)]
