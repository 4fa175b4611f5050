"""Dense layers with fixed weights, fused with what follows them.

On an x86 CPU they call the oneDNN operators that `torch.compile` emits, on weights packed once. That spares a pass over
memory for each activation and shortcut, and on AMD processors doubles the speed of float32 products. On ARM,
`torch.compile` does not fuse them, since the Arm Compute Library would not accelerate the fused forms.
"""

from __future__ import annotations

import platform
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from indoor3d_core.stopwatch import count_operations

_ONEDNN = torch.ops.mkldnn


class _FrozenLayer(nn.Module):
    weight: Tensor
    bias: Tensor

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.register_buffer("weight", weight)
        self.register_buffer("bias", bias)
        self._packed: Tensor | None = None

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Any:
        """Every change of device or precision passes through here."""
        self._packed = None
        return super()._apply(fn, recurse)

    @property
    def _on_onednn(self) -> bool:
        if not (self.weight.is_cpu and platform.machine() == "x86_64" and torch.backends.mkldnn.is_available()):
            return False
        dtype = self.weight.dtype
        return dtype == torch.float32 or (dtype == torch.bfloat16 and _ONEDNN._is_mkldnn_bf16_supported())

    def _counted(self, out: Tensor) -> Tensor:
        count_operations(lambda: 2 * out.numel() * self.weight[0].numel())
        return out


class FrozenLinear(_FrozenLayer):
    def __init__(self, weight: Tensor, bias: Tensor, gelu: bool = False) -> None:
        """`weight` is (out, in)."""
        super().__init__(weight, bias)
        self.gelu = gelu

    def forward(self, rows: Tensor, shortcut: Tensor | None = None) -> Tensor:
        """Multiply (N, in) rows, then add the shortcut, or else apply GELU if the layer has one."""
        if self._packed is None and not self._on_onednn:
            out = self._counted(functional.linear(rows, self.weight, self.bias))
            return out.add_(shortcut) if shortcut is not None else functional.gelu(out) if self.gelu else out
        if self._packed is None:
            self._packed = _ONEDNN._reorder_linear_weight(self.weight, len(rows))
        if shortcut is not None:
            return self._counted(_ONEDNN._linear_pointwise.binary(rows, shortcut, self._packed, self.bias, "add"))
        activation, approximation = ("gelu", "none") if self.gelu else ("none", "")
        return self._counted(_ONEDNN._linear_pointwise(rows, self._packed, self.bias, activation, [], approximation))


class FrozenConv2d(_FrozenLayer):
    def __init__(self, convolution: nn.Conv2d, norm: nn.BatchNorm2d | None = None) -> None:
        """Copy a convolution, with the batch norm after it folded in."""
        folded = nn.utils.fuse_conv_bn_eval(convolution, norm) if norm else convolution
        assert folded.bias is not None
        super().__init__(folded.weight.detach().contiguous(memory_format=torch.channels_last), folded.bias.detach())
        self._layout: tuple[Any, ...] = (folded.padding, folded.stride, (1, 1), 1)  # then dilation and groups

    def forward(self, image: Tensor, shortcut: Tensor | None = None, relu: bool = False) -> Tensor:
        """Convolve a channels-last image, add the shortcut, and apply ReLU if asked. The shortcut is overwritten."""
        if self._packed is None and not self._on_onednn:
            out = self._counted(functional.conv2d(image, self.weight, self.bias, self._layout[1], self._layout[0]))
            return add_and_activate(out, shortcut, relu)
        if self._packed is None:
            self._packed = _ONEDNN._reorder_convolution_weight(self.weight, *self._layout, list(image.shape))
        operands, activation = (image, self._packed, self.bias, *self._layout), "relu" if relu else None
        if shortcut is None:
            return self._counted(_ONEDNN._convolution_pointwise(*operands, activation or "none", [], ""))
        add_into = _ONEDNN._convolution_pointwise_.binary
        return self._counted(add_into(shortcut, *operands, "add", 1.0, activation, [], ""))


def add_and_activate(features: Tensor, shortcut: Tensor | None, relu: bool) -> Tensor:
    """Finish a layer, in place."""
    if shortcut is not None:
        features += shortcut
    return features.relu_() if relu else features
