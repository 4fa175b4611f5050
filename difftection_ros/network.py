"""A backbone and the Cube R-CNN head, as model files store them."""

import torch
from torch import nn

from difftection_ros.backbones.backbone import Backbone
from difftection_ros.backbones.diffusion import DiffusionBackbone
from difftection_ros.backbones.dinov2 import Dinov2Backbone
from difftection_ros.config import CubeRcnnConfig, Dinov2Config
from difftection_ros.head.network import Head
from indoor3d_core.errors import InputError


class CubeRcnn(nn.Module):
    def __init__(
        self,
        config: CubeRcnnConfig,
        device: torch.device,
        dtype: torch.dtype,
        feature_noise: float = 0,
        blank: bool = False,
    ) -> None:
        """`dtype` is that of the frozen model. The rest is float32, to be run under `mixed_precision`.

        With `blank`, ControlNets are only memory, in `dtype`, which `load_weights` must fill.
        """
        super().__init__()
        self.backbone: Backbone = (
            Dinov2Backbone(config.backbone, device, dtype, feature_noise)
            if isinstance(config.backbone, Dinov2Config)
            else DiffusionBackbone(config.backbone, device, dtype, blank)
        )
        if len(config.head.anchor_sizes) != self.backbone.levels:
            raise InputError(
                f"head.anchor_sizes has sizes for {len(config.head.anchor_sizes)} levels, but the backbone has "
                f"{self.backbone.levels}. Give one list of sizes for each."
            )
        self.head = Head(self.backbone.channels, config.head, config.classes)
        self.to(device)
