"""Cameras, boxes, levelling and points."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.boxes import EDGES, Boxes
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.frame import Cloud, ColourImage, DepthImage, Frame
from indoor3d_core.geometry.points import frame_points, one_per_direction, point_colours
from indoor3d_core.geometry.transforms import invert, levelling, rigid, transform_points

CAMERA = Camera(64, 48, 55, 57, 31, 24.5)
LENSES = {
    "pinhole": CAMERA,
    "plumb_bob": replace(CAMERA, distortion=(0.1, -0.2, 0.002, -0.001, 0.05)),
    "wide": replace(CAMERA, distortion=(-0.3, 0.1, 0, 0, 0)),
    "rational": replace(CAMERA, distortion=(0.5, -2.6, 0.0007, -0.0001, 1.5, 0.38, -2.4, 1.43)),
    "fisheye": replace(CAMERA, distortion=(-0.01, 0.04, -0.04, 0.007), fisheye=True),
}


@pytest.mark.parametrize("lens", LENSES)
def test_a_pixels_ray_projects_back_onto_it(lens):
    pixels = LENSES[lens].project(LENSES[lens].rays().reshape(-1, 3) * 2.5)
    np.testing.assert_allclose(pixels, np.indices((48, 64))[::-1].reshape(2, -1).T, atol=0.02)


@pytest.mark.parametrize("lens", LENSES)
def test_points_behind_or_far_beside_the_camera_are_not_in_the_picture(lens):
    column, _ = LENSES[lens].project(np.array([[0, 0, -1], *([x, 0, 1] for x in np.linspace(1.5, 6, 50))])).T
    assert not ((column >= 0) & (column < 64)).any()


def test_resizing_keeps_the_pictures_edges():
    corner = np.array([[(-0.5 - 31) / 55, (47.5 - 24.5) / 57, 1]])
    np.testing.assert_allclose(CAMERA.resized(160, 96).project(corner), [[-0.5, 95.5]], atol=1e-9)


@pytest.mark.parametrize("focal", [0, -1, np.nan])
def test_an_uncalibrated_camera_is_refused(focal):
    with pytest.raises(InputError, match="not calibrated"):
        replace(CAMERA, fx=focal)


@pytest.mark.parametrize("seed", range(5))
def test_boxes_move_with_their_corners(seed):
    rng = np.random.default_rng(seed)
    rows = np.c_[rng.normal(size=(4, 3)), rng.uniform(0.2, 2, (4, 3)), rng.uniform(-3, 3, 4)]
    boxes, move = Boxes.from_upright(rows, "abcd"), rigid(Rotation.random(random_state=seed).as_matrix(), (1, 2, 3))
    moved = boxes.transformed(move)
    np.testing.assert_allclose(moved.corners(), transform_points(move, boxes.corners()), atol=1e-12)
    np.testing.assert_allclose(moved.transformed(invert(move)).upright(), rows, atol=1e-12)
    np.testing.assert_allclose(Rotation.from_quat(moved.quaternions()).as_matrix(), moved.rotation, atol=1e-12)
    lengths = np.linalg.norm(np.diff(moved.corners()[:, EDGES], axis=2)[:, :, 0], axis=2)
    np.testing.assert_allclose(np.sort(lengths), np.sort(np.repeat(rows[:, 3:6], 4, axis=1)))
    assert boxes[np.array([3, 0])].classes == ("d", "a")
    assert [box.classes for box in boxes] == [("a",), ("b",), ("c",), ("d",)]


def test_golden_corners(reference):
    golden = np.load(reference / "box_ops.npz")
    corners = Boxes.from_upright(golden["pair_a"][:8], "abcdefgh").corners()
    distances = np.linalg.norm(corners[:, :, None] - golden["corners_a"][:, None], axis=3)
    assert distances.min(1).max() < 1e-4


@pytest.mark.parametrize("up", [(0, -1, 0), (0.3, -2, -1), (1, 0, 0), (0, 0, -1), (0, 0, 1)])
def test_levelling_puts_z_up_and_y_along_the_view(up):
    rotation = levelling(up)[:3, :3]
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(3), atol=1e-12)
    np.testing.assert_allclose(rotation @ up, (0, 0, np.linalg.norm(up)), atol=1e-12)
    assert np.linalg.det(rotation) > 0 and abs(rotation[0, 2]) < 1e-12 <= rotation[1, 2] + 1e-11


def test_only_valid_points_within_range_are_kept():
    metres = np.full((48, 64), 2, np.float32)
    metres[0, :6] = 0, np.nan, np.inf, -np.inf, -1, 9
    points, rows = frame_points(Frame(depth=DepthImage(metres, CAMERA)), rigid(translation=(0, 0, 1)))
    assert rows.tolist() == list(range(6, 48 * 64))
    np.testing.assert_allclose(points[:, 2], 3)
    cloud = Cloud(np.array([[0, 0, 0], [np.nan, 1, 1], [np.inf, 0, 0], [1, 1, 1], [50, 0, 0]]))
    assert frame_points(Frame(cloud=cloud), rigid())[1].tolist() == [3]
    assert frame_points(Frame(cloud=cloud, has_sensor=False), rigid())[1].tolist() == [3, 4]


def test_colours_come_through_the_colour_cameras_own_pose():
    rgb = np.broadcast_to(np.arange(64, dtype=np.uint8)[:, None], (48, 64, 3))
    colour = ColourImage(rgb, CAMERA, rigid(translation=(10 / 55, 0, 0)))  # ten pixels at a depth of 1
    frame = Frame(depth=DepthImage(np.ones((48, 64), np.float32), CAMERA), colour=colour)
    level = levelling((0.2, -1, -0.3))
    assert point_colours(frame, level, *frame_points(frame, level))[:64, 0].tolist() == [*range(10, 64), *[128] * 10]


def test_thinning_gives_any_resolution_the_same_density():
    sensor, counts = np.array([1.0, 2, 3]), []
    for camera in (CAMERA.resized(320, 240), CAMERA.resized(960, 720)):
        for axes in ([0, 1, 2], [2, 0, 1], [1, 2, 0]):
            points = (camera.rays().reshape(-1, 3)[:, axes] * -3 + sensor).astype(np.float32)
            counts.append(len(one_per_direction(points, sensor, 0.01)))
    np.testing.assert_allclose(counts, 64 / 55 * 48 / 57 / 0.01**2, rtol=0.04)


@pytest.mark.parametrize(
    "build",
    [
        lambda: DepthImage(np.ones((24, 32), np.float32), CAMERA),
        lambda: DepthImage(np.ones((48, 64), np.uint16), CAMERA),
        lambda: ColourImage(np.ones((48, 64, 3)), CAMERA),
        lambda: Cloud(np.ones((3, 100))),
        lambda: Cloud(np.ones((4, 4, 3))),
        lambda: Cloud([[1.0, 2.0, 3.0]]),
        lambda: Cloud(np.ones((4, 3)), np.ones((5, 3), np.uint8)),
        lambda: Frame(level_from_frame=np.eye(3)),
    ],
)
def test_arrays_of_the_wrong_shape_or_type_are_refused(build):
    with pytest.raises(InputError, match="must be a NumPy array"):
        build()
