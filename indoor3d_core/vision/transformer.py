"""DINOv2's vision transformer (Oquab and others, 2023), for inference on one picture.

The `transformers` library gives the same features, but takes longer to import than all else that a node needs, and
about twice as long for a picture on a CPU.
"""

from collections.abc import Mapping
from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from indoor3d_core.vision.attention import attend
from indoor3d_core.vision.frozen_layers import FrozenLinear

HEAD_WIDTH = 64
NORM_EPSILON = 1e-6
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
"""Of RGB from 0 to 1, in the pictures that it was trained on."""


class VisionTransformer(nn.Module):
    def __init__(self, weights: Mapping[str, Tensor], depth: int) -> None:
        """`weights` are named as on the Hugging Face hub."""
        super().__init__()
        kernel, bias = _layer(weights, "embeddings.patch_embeddings.projection")
        self.patch = kernel.shape[-1]
        self.embed = FrozenLinear(kernel.permute(0, 2, 3, 1).flatten(1), bias)
        self.blocks = nn.Sequential(*(_Block(weights, f"encoder.layer.{index}") for index in range(depth)))
        self.norm = _norm(weights, "layernorm")
        self._positions = weights["embeddings.position_embeddings"][0].clone()
        self._positions[0] += weights["embeddings.cls_token"][0, 0]
        self._resampled_positions = lru_cache(maxsize=16)(self._resample_positions)

    @property
    def device(self) -> torch.device:
        return self.embed.weight.device

    def forward(self, rgb: Tensor) -> Tensor:
        """Turn a (height, width, 3) uint8 picture of whole patches into (rows, columns, channels)."""
        rows, columns, dtype = rgb.shape[0] // self.patch, rgb.shape[1] // self.patch, self.embed.weight.dtype
        positions, offset, scale = self._resampled_positions(rows, columns, self.device, dtype)
        patches = rgb.reshape(rows, self.patch, columns, -1).transpose(1, 2).reshape(rows * columns, -1)
        tokens = self.embed(torch.addcmul(offset, patches, scale).to(dtype), positions[1:])
        return self.norm(self.blocks(torch.cat([positions[:1], tokens])))[1:].unflatten(0, (rows, columns))

    def _resample_positions(
        self, rows: int, columns: int, device: torch.device, dtype: torch.dtype
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the class token and the patches' positions, and what normalises the bytes of a patch."""
        side = round((len(self._positions) - 1) ** 0.5)
        square = self._positions[1:].view(1, side, side, -1).permute(0, 3, 1, 2)
        resampled = functional.interpolate(square, (rows, columns), mode="bicubic")[0].flatten(1).T
        mean, deviation = (torch.tensor(each * self.patch**2, device=device) for each in (MEAN, DEVIATION))
        return torch.cat([self._positions[:1], resampled]).to(device, dtype), -mean / deviation, 1 / (255 * deviation)


class _Block(nn.Module):
    def __init__(self, weights: Mapping[str, Tensor], name: str) -> None:
        super().__init__()
        parts = [_layer(weights, f"{name}.attention.attention.{part}") for part in ("query", "key", "value")]
        parts[0] = _scaled(parts[0], torch.tensor([HEAD_WIDTH**-0.5]))
        scales = [weights[f"{name}.layer_scale{index}.lambda1"] for index in (1, 2)]
        self.attention_norm, self.mlp_norm = _norm(weights, f"{name}.norm1"), _norm(weights, f"{name}.norm2")
        self.query_key_value = FrozenLinear(
            torch.cat([each[0] for each in parts]), torch.cat([each[1] for each in parts])
        )
        self.merge = FrozenLinear(*_scaled(_layer(weights, f"{name}.attention.output.dense"), scales[0]))
        self.widen = FrozenLinear(*_layer(weights, f"{name}.mlp.fc1"), gelu=True)
        self.narrow = FrozenLinear(*_scaled(_layer(weights, f"{name}.mlp.fc2"), scales[1]))

    def forward(self, tokens: Tensor) -> Tensor:
        projected = self.query_key_value(self.attention_norm(tokens))
        attended = attend(*projected.view(len(tokens), 3, -1, HEAD_WIDTH).permute(1, 2, 0, 3))
        tokens = self.merge(attended.transpose(0, 1).flatten(1), tokens)
        return self.narrow(self.widen(self.mlp_norm(tokens)), tokens)


def _layer(weights: Mapping[str, Tensor], name: str) -> tuple[Tensor, Tensor]:
    return weights[f"{name}.weight"], weights[f"{name}.bias"]


def _scaled(layer: tuple[Tensor, Tensor], scale: Tensor) -> tuple[Tensor, Tensor]:
    return layer[0] * scale[:, None], layer[1] * scale


def _norm(weights: Mapping[str, Tensor], name: str) -> nn.LayerNorm:
    weight, bias = _layer(weights, name)
    norm = nn.LayerNorm(len(weight), NORM_EPSILON).requires_grad_(False)
    norm.weight.data, norm.bias.data = weight, bias
    return norm
