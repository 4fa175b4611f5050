import platform

import pytest
import torch
from torch import nn

from indoor3d_core.vision import frozen_layers
from indoor3d_core.vision.frozen_layers import FrozenConv2d, FrozenLinear


@pytest.fixture(autouse=True, params=["this processor", "ARM"])
def processor(request, monkeypatch):
    torch.manual_seed(0)
    if request.param == "ARM":
        monkeypatch.setattr(platform, "machine", lambda: "aarch64")
        monkeypatch.setattr(frozen_layers, "_ONEDNN", None)


@torch.no_grad()
@pytest.mark.parametrize("side", [1, 3])
def test_a_convolution_takes_other_sizes_than_it_was_packed_for(side):
    convolution, norm = nn.Conv2d(16, 32, side, padding=side // 2).eval(), nn.BatchNorm2d(32).eval()
    norm.running_mean.normal_()
    frozen = FrozenConv2d(convolution, norm)
    for size in [(9, 12), (1, 1), (40, 1), (30, 50)]:
        image, shortcut = (torch.randn(1, *size, channels).permute(0, 3, 1, 2) for channels in (16, 32))
        plain = norm(convolution(image))
        torch.testing.assert_close(frozen(image), plain)
        torch.testing.assert_close(frozen(image, shortcut.clone(), relu=True), (plain + shortcut).relu())


@torch.no_grad()
def test_a_linear_layer_takes_other_sizes_than_it_was_packed_for():
    linear = nn.Linear(48, 64).requires_grad_(False)
    adding, activating = (FrozenLinear(linear.weight.data, linear.bias.data, gelu) for gelu in (False, True))
    for count in (20, 1, 433):
        rows, shortcut = torch.randn(count, 48), torch.randn(count, 64)
        torch.testing.assert_close(adding(rows, shortcut), linear(rows) + shortcut)
        torch.testing.assert_close(activating(rows), nn.functional.gelu(linear(rows)))
