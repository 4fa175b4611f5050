"""What an engine does, and the reference engine."""

from collections.abc import Callable

import torch
from torch import Tensor

from indoor3d_core.vision.frozen_layers import add_and_activate
from tr3d_ros.sparse import torch_maps
from tr3d_ros.sparse.grid import Maps, Pairs

FrozenConvolution = Callable[[Tensor, Pairs, Tensor | None, bool], Tensor]
"""Takes features, pairs, a shortcut to add and whether ReLU follows."""


class Engine:
    """Executes convolutions for given index pairs. This one is plain torch, on any device.

    Features are (rows, channels) float32 and kernels (taps, in, out). `dtype` is that of the products.
    A frozen convolution may return features in `dtype`, and then also takes them so.
    """

    name = "torch"
    maps: Maps = torch_maps
    remark = ""
    """Why this engine runs in place of a faster one, if it does."""

    def __init__(self, dtype: torch.dtype = torch.float32) -> None:
        self.dtype = dtype

    def convolve(self, features: Tensor, kernel: Tensor, pairs: Pairs) -> Tensor:
        """Convolve, with gradients."""
        out = features.new_zeros((pairs.outputs, kernel.shape[2]))
        operand = features.to(self.dtype)
        taps = zip(kernel.to(self.dtype), pairs.input_rows, pairs.output_rows, pairs.counts.tolist(), strict=True)
        for weights, inputs, outputs, count in taps:
            out.index_add_(0, outputs[:count], (operand.index_select(0, inputs[:count]) @ weights).to(out.dtype))
        return out

    def freeze(self, kernel: Tensor, bias: Tensor) -> FrozenConvolution:
        """Prepare fixed weights once, for inference."""
        weights = kernel.to(self.dtype)
        return with_epilogue(lambda features, pairs: self.convolve(features, weights, pairs), bias)


def with_epilogue(convolve: Callable[[Tensor, Pairs], Tensor], bias: Tensor) -> FrozenConvolution:
    def run(features: Tensor, pairs: Pairs, shortcut: Tensor | None, relu: bool) -> Tensor:
        return add_and_activate(convolve(features, pairs).add_(bias), shortcut, relu)

    return run
