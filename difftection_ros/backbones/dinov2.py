"""The backbone of `mono-lite`: frozen DINOv2 patches, told where they look, and mixed into one level."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from difftection_ros.backbones.backbone import Backbone
from difftection_ros.config import Dinov2Config
from difftection_ros.view import View
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.training.feature_cache import cached_features
from indoor3d_core.vision.dinov2 import PATCH, PATCHES, Dinov2
from indoor3d_core.vision.whitening import Whitening

HEAD_WIDTH = 32
KEY_POOLING = 3
"""Attention is to the means of squares of this many patches. Attending to every patch would double the time."""
USUAL_FOCAL_LENGTH = 20
"""In patches."""
CUES = 7


class Dinov2Backbone(Backbone):
    levels = 1

    def __init__(self, config: Dinov2Config, device: torch.device, dtype: torch.dtype, noise: float) -> None:
        """In training, `noise` is the deviation of what is added to the features, per picture and per patch."""
        super().__init__()
        self.config, self.channels, self.noise = config, config.width, noise
        frozen = Dinov2().to(device, dtype)
        self._encode, self._encode_cached = frozen.encode, partial(cached_features, frozen)
        self.whitening = Whitening(frozen.channels, config.components)
        self.embed = nn.Linear(config.components, config.width)
        self.place = nn.Sequential(nn.Linear(CUES, config.width), nn.GELU(), nn.Linear(config.width, config.width))
        self.blocks = nn.Sequential(*(MixingBlock(config.width) for _ in range(config.blocks)))
        self.norm = nn.LayerNorm(config.width)

    def picture_size(self, camera: Camera) -> tuple[int, int]:
        at_longest = camera.width * camera.height * self.config.longest_focal_length**2 / (camera.fx * camera.fy)
        columns, rows = camera.grid(min(PATCHES, at_longest))
        return columns * PATCH, rows * PATCH

    def forward(self, views: Sequence[View]) -> list[Tensor]:
        patches = self.whitening(torch.stack([self._patches(view) for view in views]))
        if self.noise:
            patches = patches + self.noise * (torch.randn_like(patches[:, :1, :1]) + torch.randn_like(patches))
        cues = torch.from_numpy(np.stack([_cues(view) for view in views])).to(patches.device)
        return [self.norm(self.blocks(self.embed(patches) + self.place(cues))).permute(0, 3, 1, 2)]

    def calibrate(self, views: Sequence[View]) -> None:
        if not self.whitening.basis.any():
            self.whitening.fit(torch.cat([self._patches(view).flatten(0, 1) for view in views]))

    def _patches(self, view: View) -> Tensor:
        encode = self._encode_cached if self.training else self._encode
        values = encode(view.picture, view.camera.width * view.camera.height / PATCH**2).values.float()
        return values.flip(1) if view.mirrored else values


def _cues(view: View) -> np.ndarray:
    """Return (rows, columns, CUES): each patch's direction, its elevation if gravity is known, and the focal length."""
    camera = view.camera.resized(view.camera.width // PATCH, view.camera.height // PATCH)
    rays, cues = camera.rays(), np.zeros((camera.height, camera.width, CUES), np.float32)
    cues[..., :2] = 2 * np.arctan(rays[..., :2])
    cues[..., 2] = 3 * np.log(camera.fy / USUAL_FOCAL_LENGTH)
    if view.up is not None:
        cues[..., 3] = 4 * rays @ view.up / np.linalg.norm(rays, axis=2)
        cues[..., 4:] = (1, 4 * view.up[0], 2 * view.up[2])
    return cues


class MixingBlock(nn.Module):
    """Works on (N, rows, columns, width): neighbours by convolution, the whole picture by attention, then an MLP."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.local = nn.Conv2d(width, width, 3, padding=1, groups=width)
        self.attention_norm = nn.LayerNorm(width)
        self.query, self.key_value, self.merge = (nn.Linear(width, width * times) for times in (1, 2, 1))
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.ReLU(), nn.Linear(3 * width, width)
        )

    def forward(self, patches: Tensor) -> Tensor:
        patches = patches + self.local(patches.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        normed = self.attention_norm(patches)
        coarse = nn.functional.avg_pool2d(normed.permute(0, 3, 1, 2), KEY_POOLING, ceil_mode=True).permute(0, 2, 3, 1)
        query, key, value = (
            part.flatten(1, 2).unflatten(2, (-1, HEAD_WIDTH)).transpose(1, 2)
            for part in (self.query(normed), *self.key_value(coarse).chunk(2, 3))
        )
        attended = (query @ key.mT * HEAD_WIDTH**-0.5).softmax(3) @ value
        patches = patches + self.merge(attended.transpose(1, 2).reshape(patches.shape))
        return patches + self.mlp(patches)
