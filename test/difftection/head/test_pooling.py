"""The separable RoIAlign, against one that samples every point."""

import numpy as np
import pytest
import torch
from torch.nn.functional import avg_pool2d, grid_sample

from difftection_ros.head.pooling import SAMPLES, pool
from indoor3d_core.geometry.camera import Camera

CAMERA = Camera(640, 448, 500, 500, 320, 224)


def roi_align(level, rectangle, bins):
    left, top, right, bottom = 2 * rectangle / ((CAMERA.width, CAMERA.height) * 2) - 1
    shares = (np.arange(bins * SAMPLES) + 0.5) / (bins * SAMPLES)
    grid = torch.tensor(np.dstack(np.meshgrid(left + shares * (right - left), top + shares * (bottom - top))))
    samples = grid_sample(level[None], grid[None].float(), padding_mode="border", align_corners=False)
    return avg_pool2d(samples, SAMPLES)[0].permute(2, 1, 0).flatten()  # by column, row and channel


def pyramid(strides):
    generator = torch.Generator().manual_seed(0)
    return [torch.randn(3, 448 // stride, 640 // stride, generator=generator) for stride in strides]


@pytest.mark.parametrize("bins", [1, 3, 7])
def test_values_and_gradients_equal_sampling_each_point(bins):
    level = pyramid([16])[0].requires_grad_()
    rectangles = np.array([[0, 0, 640, 448], [13.3, 200.1, 99.9, 431], [639, 0, 640, 1], [300, 100, 305.5, 400]])
    found, expected = (
        pool([level], rectangles, CAMERA, bins),
        torch.stack([roi_align(level, rectangle, bins) for rectangle in rectangles]),
    )
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)
    gradients = (torch.autograd.grad(each.square().sum(), level) for each in (found, expected))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-4)


def test_a_rectangle_of_one_cell_is_centred_on_that_cell():
    rows, columns = torch.meshgrid(torch.arange(28.0), torch.arange(40.0), indexing="ij")
    found = pool([torch.stack([columns, rows])], 16 * np.array([[5.0, 9, 6, 10]]), CAMERA, 1)
    assert found[0].tolist() == pytest.approx([5, 9])


def test_levels_follow_the_feature_pyramid_rule_and_rows_keep_their_order():
    levels, sides = pyramid([4, 8, 16, 32, 64]), np.array([224, 20, 448, 111, 223, 112, 300, 3, 150])
    rectangles = np.c_[np.arange(9), np.zeros(9), np.arange(9) + sides, sides]
    chosen = np.floor(4 + np.log2(sides / 224)).clip(2, 6).astype(int) - 2
    expected = [roi_align(levels[level], rectangle, 7) for level, rectangle in zip(chosen, rectangles, strict=True)]
    torch.testing.assert_close(pool(levels, rectangles, CAMERA, 7), torch.stack(expected), atol=2e-4, rtol=0)


@pytest.mark.parametrize("strides", [[16], [8, 16]])
def test_no_rectangles_give_no_rows(strides):
    assert pool(pyramid(strides), np.zeros((0, 4)), CAMERA, 2).shape == (0, 12)
