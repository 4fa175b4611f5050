"""Image features that know where they look."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.frame import ColourImage
from indoor3d_core.geometry.transforms import Array


@dataclass(frozen=True, eq=False)
class FeatureMap:
    values: Tensor
    """(rows, columns, channels)."""
    camera: Camera
    """A camera whose pixels are this map's cells."""

    def sample(self, optical_points: Array) -> Tensor:
        """Return (N, channels) float32, bilinearly; zero outside the map and behind the camera."""
        rows, columns, _ = self.values.shape
        cells = np.nan_to_num(self.camera.project(optical_points), nan=-2).clip(-2, max(rows, columns) + 1)
        grid = torch.as_tensor((2 * cells + 1) / (columns, rows) - 1, dtype=torch.float32, device=self.values.device)
        image = self.values.float().permute(2, 0, 1)[None]
        return nn.functional.grid_sample(image, grid[None, None], align_corners=False)[0, :, 0].T


class ImageBackbone(nn.Module, ABC):
    """A frozen network from pictures to feature maps."""

    channels: int

    @abstractmethod
    def encode(self, image: ColourImage) -> FeatureMap: ...
