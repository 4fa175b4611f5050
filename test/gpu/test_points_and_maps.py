"""The torch code that runs on a GPU gives the bits of the Numba code. It is tried on the CPU too."""

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from indoor3d_core.geometry import points, torch_points
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.frame import Cloud, DepthImage, Frame
from indoor3d_core.geometry.transforms import rigid
from tr3d_ros.sparse import numba_maps, torch_maps
from tr3d_ros.sparse.keys import kernel_offsets

WIDE_LENS = Camera(160, 120, 70, 71, 80, 59, (-0.3, 0.02, 0, 0, 0))
"""No ray lands on its corners."""
POSE = rigid(Rotation.from_rotvec((0.3, -1.1, 0.5)).as_matrix(), (0.2, -0.4, 1.3))


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return request.getfixturevalue("cuda") if request.param == "cuda" else torch.device("cpu")


def with_holes(shape, dtype):
    rng = np.random.default_rng(0)
    values = rng.uniform(-6, 9, shape).astype(dtype)
    values.flat[rng.integers(values.size, size=400)] = np.tile([0, np.nan, np.inf, -np.inf], 100)
    values[:2] = 0
    values.flags.writeable = False
    return values[::-1]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("max_range", [None, 3.3, 1e-9])
@pytest.mark.parametrize("kind", ["depth", "cloud", "map"])
def test_back_projection(device, kind, max_range, dtype):
    frame = Frame(cloud=Cloud(with_holes((20_000, 3), dtype)), has_sensor=kind == "cloud")
    if kind == "depth":
        frame = Frame(depth=DepthImage(with_holes((120, 160), dtype), WIDE_LENS))
    expected = points.frame_points(frame, POSE, max_range)
    for ours, exact in zip(torch_points.frame_points(frame, POSE, max_range, device), expected, strict=True):
        assert torch.equal(ours.cpu(), torch.from_numpy(exact))


@pytest.mark.parametrize("count", [0, 200_000])
@pytest.mark.parametrize("spacing", [0.004, 0.03, 0.1])
def test_thinning(device, spacing, count):
    xyz, sensor = np.random.default_rng(0).normal(size=(count, 3)).astype(np.float32), np.array([0.5, 0, -1])
    xyz[:2000] = np.round(xyz[:2000] * 2) / 2  # on the cube's edges, and at the sensor
    found = torch_points.one_per_direction(torch.from_numpy(xyz).to(device), sensor, spacing)
    assert found.tolist() == points.one_per_direction(xyz, sensor, spacing).tolist()


def test_voxels_and_pairs(device):
    xyz = torch.randn(30_000, 3, generator=torch.Generator().manual_seed(0)) * 0.1
    xyz[:5000] = xyz[:5000].round(decimals=2)  # on the voxels' faces
    found, expected = torch_maps.voxelise(xyz.to(device), 0.01), numba_maps.voxelise(xyz, 0.01)
    torch.testing.assert_close(found, expected, check_device=False)
    offsets = kernel_offsets(3, 1)
    rows, counts = torch_maps.match(found[0], found[0][::2].contiguous(), offsets)
    expected_rows, expected_counts = numba_maps.match(expected[0], expected[0][::2].contiguous(), offsets)
    assert torch.equal(counts.cpu(), expected_counts)
    for tap, count in enumerate(counts.tolist()):
        assert torch.equal(rows[:, tap, :count].cpu(), expected_rows[:, tap, :count])
