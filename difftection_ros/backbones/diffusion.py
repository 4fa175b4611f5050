"""3DiffTection's backbone: the maps of a diffusion model's decoder, as a feature pyramid."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from difftection_ros.backbones.backbone import Backbone
from difftection_ros.config import DiffusionConfig
from difftection_ros.diffusion.controlled import ControlledUnet
from difftection_ros.diffusion.warp import ViewChange
from difftection_ros.view import View, stack_pictures
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.transforms import Array


class DiffusionBackbone(Backbone):
    def __init__(self, config: DiffusionConfig, device: torch.device, dtype: torch.dtype, blank: bool = False) -> None:
        super().__init__()
        self.unet = ControlledUnet(config, device, dtype, blank)
        widths = self.unet.base.unet.config.block_out_channels[::-1]
        self.channels, self.levels = config.width, len(widths) + config.extra_level
        # A decoder's maps are not normalised. With an affine norm on frozen maps, torch 2.13 crashes on a CPU.
        self.lateral = nn.ModuleList(
            nn.Sequential(nn.GroupNorm(1, each, affine=False), nn.Conv2d(each, config.width, 1)) for each in widths
        )
        self.smooth = nn.ModuleList(nn.Conv2d(config.width, config.width, 3, padding=1) for _ in range(self.levels))

    def picture_size(self, camera: Camera) -> tuple[int, int]:
        return self.unet.picture_size(camera)

    def forward(self, views: Sequence[View]) -> list[Tensor]:
        return self._pyramid(self.unet.features(stack_pictures(views, self.unet.prompt.device)))

    def from_poses(self, view: View, poses: Sequence[Array]) -> list[Tensor]:
        """Return a pyramid with a row for each virtual view, given as `source_from_target`."""
        changes = [ViewChange(view.camera, view.camera, pose) for pose in poses]
        return self._pyramid(self.unet.features(stack_pictures([view], self.unet.prompt.device), changes))

    def _pyramid(self, maps: list[Tensor]) -> list[Tensor]:
        merged: list[Tensor] = []
        for project, own in zip(self.lateral, maps, strict=True):
            merged.append(project(own) + _doubled(merged[-1]) if merged else project(own))
        if len(merged) < self.levels:
            merged.append(_doubled(merged[-1]))
        return [smooth(level) for smooth, level in zip(self.smooth, merged, strict=True)][::-1]


def _doubled(level: Tensor) -> Tensor:
    return nn.functional.interpolate(level, scale_factor=2)
