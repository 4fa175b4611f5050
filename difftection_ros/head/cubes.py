"""The cube head: 13 numbers for each region and class, and the 3D box that they stand for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from difftection_ros.config import HeadConfig
from difftection_ros.head.rectangles import middles_and_sides
from difftection_ros.head.regions import two_layers
from difftection_ros.view import View
from indoor3d_core.geometry.transforms import Array

VIRTUAL_FOCAL_LENGTH = 512
LEAST_UNCERTAINTY, MOST_LOG_SIZE = 0.01, 5
OUTPUTS = {"offset": (0, 0), "depth": (0,), "size": (0, 0, 0), "up": (0, -1, 0), "side": (1, 0, 0), "uncertainty": (5,)}
"""With their biases at the start. The loss cannot tell a box from its upside-down copy, so boxes begin upright."""
CUES = 12


@dataclass(frozen=True, eq=False)
class Regions:
    """Rectangles of any number of pictures, each with its class and its picture's geometry."""

    classes: Tensor
    middle: Tensor
    """(N, 2) on the plane at depth 1."""
    sides: Tensor
    """(N, 2) on that plane."""
    focal_length: Tensor
    """(N,) fy of the resized picture, in pixels."""
    up: Tensor
    """(N, 3), or zeros where gravity is unknown."""
    cut: Tensor
    """(N, 4): 1 where the left, top, right or bottom lies on the picture's edge, fading over a tenth of the side."""

    @classmethod
    def of(
        cls, views: Sequence[View], rectangles: Sequence[Array], classes: Sequence[Array], device: torch.device
    ) -> Regions:
        rows = []
        for view, own in zip(views, rectangles, strict=True):
            camera, (middle, sides) = view.camera, middles_and_sides(own)
            focal, centre = (camera.fx, camera.fy), (camera.cx + 0.5, camera.cy + 0.5)
            shared = np.tile([camera.fy, *(np.zeros(3) if view.up is None else view.up)], (len(own), 1))
            margins = np.abs(own - (0, 0, camera.width, camera.height)) / np.tile(sides, 2)
            rows.append(np.hstack([(middle - centre) / focal, sides / focal, shared, (1 - 10 * margins).clip(min=0)]))
        table = torch.as_tensor(np.concatenate(rows), dtype=torch.float32, device=device)
        indices = torch.as_tensor(np.concatenate(classes), device=device)
        return cls(indices, table[:, :2], table[:, 2:4], table[:, 4], table[:, 5:8], table[:, 8:])

    def cues(self) -> Tensor:
        """Return (N, CUES): what pooling hides of a region's size and place."""
        towards = rays(self.middle)
        up = (self.up[:, None] @ ray_frames(towards))[:, 0]
        return torch.cat(
            [self.sides.log() + 1, self.middle.atan(), 2 * up, self.up.norm(dim=1, keepdim=True), self.cut], 1
        )


@dataclass(frozen=True, eq=False)
class Cubes:
    """Boxes in their pictures' optical frames, in the parts that the loss tells apart."""

    plane: Tensor
    """(N, 2): the centre's projection onto the plane at depth 1."""
    depth: Tensor
    size: Tensor
    rotation: Tensor

    @property
    def centre(self) -> Tensor:
        return nn.functional.pad(self.plane, (0, 1), value=1) * self.depth[:, None]


class CubeHead(nn.Module):
    mean_sizes: Tensor
    """(classes, 3) in metres, along the boxes' own axes."""

    def __init__(self, inputs: int, config: HeadConfig, classes: int) -> None:
        super().__init__()
        self.hidden = two_layers(inputs, config.width)
        self.cues = nn.Linear(CUES, config.width) if config.region_cues else None
        biases = torch.tensor([bias for group in OUTPUTS.values() for bias in group], dtype=torch.float32)
        self.output = nn.Linear(config.width, classes * len(biases))
        nn.init.normal_(self.output.weight, std=0.001)
        self.output.bias.data = biases.repeat(classes)
        self.register_buffer("mean_sizes", torch.ones(classes, 3))

    def forward(self, pooled: Tensor, regions: Regions, stand_upright: bool = False) -> tuple[Cubes, Tensor]:
        """Return each region's cube and its uncertainty. With `stand_upright`, the regions' gravity is their up."""
        hidden = self.hidden[0](pooled)
        hidden = self.hidden[1:](hidden + self.cues(regions.cues()) if self.cues else hidden)
        with torch.autocast(pooled.device.type, enabled=False):
            outputs = self.output(hidden.float()).unflatten(1, (len(self.mean_sizes), -1))
            own = outputs[torch.arange(len(outputs)), regions.classes]
            return self._decode(own, regions, stand_upright)

    def _decode(self, outputs: Tensor, regions: Regions, stand_upright: bool) -> tuple[Cubes, Tensor]:
        offset, depth, growth, up, side, uncertainty = outputs.split([len(group) for group in OUTPUTS.values()], 1)
        plane, mean_size = regions.middle + offset * regions.sides, self.mean_sizes[regions.classes]
        if self.cues:  # a multiple of the depth at which an object of the mean size would fill the region
            metres = depth[:, 0].clamp(max=MOST_LOG_SIZE).exp() * mean_size.norm(dim=1) / regions.sides.norm(dim=1)
        else:
            metres = depth[:, 0] * regions.focal_length / VIRTUAL_FOCAL_LENGTH
        # The pose is allocentric: given as seen along the ray to the centre.
        up, side = (ray_frames(rays(plane.detach())) @ torch.stack([up, side], 2)).unbind(2)
        rotation = orthonormal(regions.up if stand_upright else up, side)
        size = mean_size * growth.clamp(max=MOST_LOG_SIZE).exp()
        return Cubes(plane, metres, size, rotation), uncertainty[:, 0].clamp(min=LEAST_UNCERTAINTY)


def rays(plane: Tensor) -> Tensor:
    return nn.functional.normalize(nn.functional.pad(plane, (0, 1), value=1), dim=1)


def ray_frames(towards: Tensor) -> Tensor:
    """Return the shortest rotations that take +z to each of (N, 3) unit vectors, with no special case on the axis."""
    x, y, z = towards.T
    shear = -x * y / (1 + z)
    return torch.stack([1 - x * x / (1 + z), shear, x, shear, 1 - y * y / (1 + z), y, -x, -y, z], 1).view(-1, 3, 3)


def orthonormal(up: Tensor, side: Tensor) -> Tensor:
    """Return rotations whose z axis is along `up`, and whose x axis is as near to `side` as that allows."""
    z = nn.functional.normalize(up, dim=1)
    y = nn.functional.normalize(torch.linalg.cross(z, side), dim=1)
    return torch.stack([torch.linalg.cross(y, z), y, z], 2)
