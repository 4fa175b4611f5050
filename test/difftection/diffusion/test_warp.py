"""The epipolar warp, against geometry."""

from itertools import permutations

import cv2
import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from difftection_ros.config import GeometricConfig
from difftection_ros.diffusion.warp import EpipolarWarp, ViewChange
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.transforms import rigid, transform_points
from indoor3d_core.training.pairs import source_from_target

SOURCE, TARGET = Camera(64, 48, 50, 55, 30, 25), Camera(128, 64, 120, 110, 66, 30)
TURN = Rotation.from_rotvec([0.1, -0.2, 0.15]).as_matrix()
MOVE = rigid(TURN, (0.4, -0.1, 0.2))
both_aggregators = pytest.mark.parametrize("aggregator", ["mean", "max"])


def warp(features, change, **config):
    """For one (rows, columns, channels) array."""
    maps = torch.tensor(features, dtype=torch.float32).permute(2, 0, 1)[None]
    return EpipolarWarp([change], GeometricConfig(**config))(maps)[0].permute(1, 2, 0).numpy()


def noise(rows=48, columns=64):
    return np.random.default_rng(0).normal(size=(rows, columns, 3)).astype(np.float32)


def world_points(frame):
    return transform_points(frame.poses["odom"], frame.depth.camera.rays() * frame.depth.metres[..., None])


@pytest.mark.parametrize("order", list(permutations(range(3), 2)))
def test_a_rendered_points_feature_lands_on_its_true_pixel(walk, order):
    """A pixel's feature is its place in the room. At the target's true depth, the warp must fetch that same place."""
    source, target = (walk[index] for index in order)
    change = ViewChange(source.depth.camera, target.depth.camera, source_from_target(source, target))
    features, errors = np.dstack([world_points(source), np.ones((96, 128))]), []
    for row, column in np.random.default_rng(0).integers((96, 128), size=(40, 2)):
        if depth := float(target.depth.metres[row, column]):
            *place, seen = warp(features, change, samples=1, depth_range=(depth, depth))[row, column]
            errors += [np.linalg.norm(place - world_points(target)[row, column])] if seen else []
    assert len(errors) >= 10 and np.percentile(errors, 60) < 0.005  # the rest may be hidden in the source


def test_a_marked_point_reaches_its_true_pixel_without_its_depth(walk):
    source, target = walk[:2]
    camera, pose = source.depth.camera, source_from_target(source, target)
    point = camera.rays()[48, 64] * target.depth.metres[48, 64]
    mark = camera.project(transform_points(pose, point[None]))[0]
    spot = np.exp(-np.square(np.dstack(np.meshgrid(np.arange(128), np.arange(96))) - mark).sum(2, keepdims=True) / 8)
    warped = warp(spot, ViewChange(camera, camera, pose), aggregator="max", samples=128)[..., 0]
    assert warped[48, 64] > 0.9 and (warped > 0.5).mean() < 0.05


@both_aggregators
@pytest.mark.parametrize("shape", [(48, 64), (3, 4), (1, 1)])
def test_the_identity_changes_nothing(aggregator, shape):
    warped = warp(noise(*shape), ViewChange(SOURCE, SOURCE, rigid()), aggregator=aggregator)
    np.testing.assert_allclose(warped, noise(*shape), atol=1e-4)


@both_aggregators
@pytest.mark.parametrize("target", [SOURCE, TARGET])
def test_a_pure_rotation_equals_the_homography(aggregator, target):
    homography = SOURCE.resized(32, 24).matrix @ TURN @ np.linalg.inv(target.resized(32, 24).matrix)
    features = cv2.GaussianBlur(noise(24, 32), (0, 0), 1)
    expected, cover = (
        cv2.warpPerspective(each, homography, (32, 24), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        for each in (features, np.ones((24, 32), np.float32))
    )
    warped = warp(features, ViewChange(SOURCE, target, rigid(TURN)), aggregator=aggregator)
    assert 0.5 < (cover > 0.999).mean() < 0.95 and not warped[cover == 0].any()
    np.testing.assert_allclose(warped[cover > 0.999], expected[cover > 0.999], atol=0.02)


@pytest.mark.parametrize("depth", [1, 2.5, 10])
def test_samples_lie_on_the_line_of_equation_4(depth):
    pixels = np.dstack([*np.meshgrid(np.arange(64), np.arange(48)), np.ones((48, 64))])
    fetched = warp(pixels, ViewChange(SOURCE, TARGET, MOVE), samples=1, depth_range=(depth, depth))
    inside = ((fetched[..., :2] > 0.01) & (fetched[..., :2] < (62.99, 46.99))).all(2)
    lines = np.cross(MOVE[:3, 3], TARGET.resized(64, 48).rays() @ TURN.T) @ np.linalg.inv(SOURCE.matrix)
    distances = (lines * fetched).sum(2) / np.linalg.norm(lines[..., :2], axis=2)
    assert inside.mean() > 0.5 and np.abs(distances[inside]).max() < 1e-3


@pytest.mark.parametrize(("aggregator", "combine"), [("mean", np.ma.mean), ("max", np.ma.max)])
def test_only_the_samples_in_view_are_aggregated(aggregator, combine):
    features, change = noise() - 10, ViewChange(SOURCE, TARGET, MOVE)
    singles = np.stack([warp(features, change, samples=1, depth_range=(depth, depth)) for depth in (0.5, 2 / 3, 1, 2)])
    found = warp(features, change, aggregator=aggregator, samples=4, depth_range=(0.5, 2))
    assert set((singles != 0).sum(0).ravel()) == {0, 1, 2, 3, 4}
    np.testing.assert_allclose(found, combine(np.ma.masked_equal(singles, 0), axis=0).filled(0), atol=1e-3)


@both_aggregators
@pytest.mark.parametrize("pose", [rigid(np.diag([-1, 1, -1])), rigid(None, (0, 0, -20)), rigid(None, (99, 0, 0))])
def test_what_is_out_of_view_or_behind_is_zero(aggregator, pose):
    assert not warp(noise(), ViewChange(SOURCE, SOURCE, pose), aggregator=aggregator).any()


@both_aggregators
def test_each_row_of_a_batch_has_its_own_pose_and_gradient(aggregator):
    changes = [ViewChange(SOURCE, SOURCE, pose) for pose in (MOVE, rigid(), rigid(np.diag([-1, 1, -1])))]
    features = torch.tensor(noise()).permute(2, 0, 1).repeat(3, 1, 1, 1).requires_grad_()
    warped = EpipolarWarp(changes, GeometricConfig(aggregator=aggregator))(features)
    alone = [warp(noise(), change, aggregator=aggregator) for change in changes]
    np.testing.assert_allclose(warped.detach().permute(0, 2, 3, 1), alone, atol=1e-4)
    warped.sum().backward()
    # The weights of each output sum to one.
    torch.testing.assert_close(features.grad.sum((1, 2, 3)), (warped != 0).sum((1, 2, 3)).float(), rtol=1e-3, atol=0)
