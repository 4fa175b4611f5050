"""RoIAlign with half-pixel alignment, as two matrix products: bilinear sampling and averaging are both separable."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.outlines import areas
from indoor3d_core.geometry.transforms import Array

SAMPLES = 4
"""Per bin, each way."""


def pool(levels: Sequence[Tensor], rectangles: Array, camera: Camera, bins: int) -> Tensor:
    """Return (N, bins * bins * channels) from one picture's (channels, rows, columns) levels, the finest first.

    A rectangle is pooled from the coarsest level that still gives it two cells a bin.
    """
    strides = np.array([camera.width / level.shape[2] for level in levels])
    chosen = (np.searchsorted(strides, np.sqrt(areas(rectangles)) / (2 * bins), "right") - 1).clip(min=0)
    pooled = [_pool_level(level, rectangles[chosen == index], camera, bins) for index, level in enumerate(levels)]
    return pooled[0] if len(levels) == 1 else torch.cat(pooled)[np.argsort(np.argsort(chosen, kind="stable"))]


def _pool_level(level: Tensor, rectangles: Array, camera: Camera, bins: int) -> Tensor:
    (channels, rows, columns), count = level.shape, len(rectangles)
    down = _bin_weights(rectangles[:, 1::2] * rows / camera.height, rows, bins, level)
    across = _bin_weights(rectangles[:, 0::2] * columns / camera.width, columns, bins, level)
    strips = across.flatten(0, 1) @ level.permute(2, 1, 0).reshape(columns, rows * channels)
    strips = strips.view(count, bins, rows, channels)
    return (down[:, None] @ strips).reshape(count, bins * bins * channels)


def _bin_weights(spans: Array, cells: int, bins: int, like: Tensor) -> Tensor:
    """Return (N, bins, cells): the part that each cell has in each bin of (N, 2) spans."""
    start, end = torch.as_tensor(spans, dtype=torch.float32, device=like.device).T[..., None]
    shares = (torch.arange(bins * SAMPLES, device=like.device) + 0.5) / (bins * SAMPLES)
    places = (start + shares * (end - start) - 0.5).clamp(0, cells - 1)
    weights = (1 - (places[..., None] - torch.arange(cells, device=like.device)).abs()).clamp(min=0)
    return weights.view(len(spans), bins, SAMPLES, cells).mean(2).to(like.dtype)
