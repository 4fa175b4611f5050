"""The frozen image branch of the official TR3D+FF: a Caffe-style ResNet-50 and the finest level of its pyramid."""

from dataclasses import replace

import cv2
import torch
from torch import Tensor, nn
from torch.nn import functional

from indoor3d_core.geometry.frame import ColourImage
from indoor3d_core.vision.feature_map import FeatureMap, ImageBackbone

SHORT_SIDE, LONG_SIDE = 600, 1333
MEAN_BGR = (103.530, 116.280, 123.675)
PADDING_MULTIPLE = 32


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        # Caffe style: the stride is on the first 1x1 convolution.
        self.conv1, self.bn1 = nn.Conv2d(inputs, width, 1, stride, bias=False), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = nn.Conv2d(width, width, 3, padding=1, bias=False), nn.BatchNorm2d(width)
        self.conv3, self.bn3 = nn.Conv2d(width, 4 * width, 1, bias=False), nn.BatchNorm2d(4 * width)
        self.downsample: nn.Module = nn.Identity()
        if inputs != 4 * width:
            self.downsample = nn.Sequential(
                nn.Conv2d(inputs, 4 * width, 1, stride, bias=False), nn.BatchNorm2d(4 * width)
            )

    def forward(self, image: Tensor) -> Tensor:
        branch = self.bn2(self.conv2(self.bn1(self.conv1(image)).relu_())).relu_()
        return self.bn3(self.conv3(branch)).add_(self.downsample(image)).relu_()


def _layer(inputs: int, width: int, blocks: int, stride: int) -> nn.Sequential:
    return nn.Sequential(
        Bottleneck(inputs, width, stride), *(Bottleneck(4 * width, width, 1) for _ in range(blocks - 1))
    )


class ResnetFpn(ImageBackbone):
    channels = 256

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2 = _layer(64, 64, 3, 1), _layer(256, 128, 4, 2)
        self.layer3, self.layer4 = _layer(512, 256, 6, 2), _layer(1024, 512, 3, 2)
        self.laterals = nn.ModuleList(nn.Conv2d(256 << level, self.channels, 1) for level in range(4))
        self.output = nn.Conv2d(self.channels, self.channels, 3, padding=1)
        self.eval().requires_grad_(False)

    def forward(self, image: Tensor) -> Tensor:
        """Turn (1, 3, H, W) into the pyramid level of stride 4."""
        stages = [functional.max_pool2d(self.bn1(self.conv1(image)).relu_(), 3, 2, 1)]
        for layer in (self.layer1, self.layer2, self.layer3, self.layer4):
            stages.append(layer(stages[-1]))
        pyramid = self.laterals[3](stages[4])
        for level in (2, 1, 0):
            pyramid = self.laterals[level](stages[level + 1]).add_(functional.interpolate(pyramid, scale_factor=2))
        return self.output(pyramid)

    @torch.no_grad()
    def encode(self, image: ColourImage) -> FeatureMap:
        camera, weight = image.camera, self.conv1.weight
        scale = min(LONG_SIDE / max(camera.width, camera.height), SHORT_SIDE / min(camera.width, camera.height))
        width, height = int(camera.width * scale + 0.5), int(camera.height * scale + 0.5)
        bgr = torch.from_numpy(cv2.resize(image.rgb, (width, height), interpolation=cv2.INTER_LINEAR)).flip(2)
        pixels = (bgr.to(weight.device) - torch.tensor(MEAN_BGR, device=weight.device)).to(weight.dtype)
        pixels = functional.pad(pixels, (0, 0, 0, -width % PADDING_MULTIPLE, 0, -height % PADDING_MULTIPLE))
        values = self(pixels[None].permute(0, 3, 1, 2))[0].permute(1, 2, 0)
        # As the checkpoints were trained: pixels count from 1, and the padded picture spans the outer cells' centres.
        rows, columns = values.shape[:2]
        sx = width / camera.width * (columns - 1) / pixels.shape[1]
        sy = height / camera.height * (rows - 1) / pixels.shape[0]
        cx, cy = (camera.cx + 1) * sx, (camera.cy + 1) * sy
        cells = replace(camera, width=columns, height=rows, fx=camera.fx * sx, fy=camera.fy * sy, cx=cx, cy=cy)
        return FeatureMap(values, cells)
