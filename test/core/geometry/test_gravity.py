import json
from dataclasses import replace

import numpy as np
import pytest
from core.sensors.scenes import levelled, room, tilt
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from indoor3d_core.geometry.frame import Cloud, Frame
from indoor3d_core.geometry.gravity import estimate_levelling, sample_frame, sample_points, view_axis
from indoor3d_core.geometry.points import frame_points
from indoor3d_core.geometry.transforms import levelling, rigid, rotation_about_z
from indoor3d_core.io.frame_folder import find_frame_folders, read_frame_folder
from tools.score_gravity import rolled, without_floor

SIDES = [rigid(rotation_about_z(side * np.pi / 2)) @ levelling((0, -1, 0)) for side in range(4)]


def error(frame):
    return tilt(frame, replace(frame, level_from_frame=estimate_levelling(frame)))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.floats(12, 60), st.floats(-15, 15), st.floats(-180, 180))
def test_up_is_found_where_some_floor_is_in_view(pitch, roll, heading):
    assert error(room(pitch, roll, heading, width=160)) < 1.5


def test_a_tilted_scan_far_from_the_origin_is_levelled():
    frame = room(width=160)
    tipped = np.array([[1, 0, 0], [0, 0.96, -0.28], [0, 0.28, 0.96]])
    scan = Frame(cloud=Cloud(levelled(frame) @ tipped.T + (5e5, 4e6, 0)), has_sensor=False)
    assert estimate_levelling(scan)[2, :3] @ tipped[:, 2] > np.cos(np.radians(1))


@pytest.mark.parametrize("xyz", [np.zeros((0, 3)), np.full((9, 3), np.nan), np.ones((1, 3))])
def test_without_surfaces_the_result_is_still_a_rotation(xyz):
    level = estimate_levelling(Frame(cloud=Cloud(xyz)))
    np.testing.assert_allclose(level @ level.T, np.eye(4), atol=1e-12)


def test_the_view_axis_comes_from_the_points():
    optical = sample_points(room().depth.camera.rays().reshape(-1, 3), 500)
    assert view_axis(optical).tolist() == [0, 0, 1]
    assert view_axis(optical[:, [2, 0, 1]]).tolist() == [1, 0, 0]
    assert view_axis(-optical[:, [0, 2, 1]]).tolist() == [0, -1, 0]
    assert view_axis(np.random.default_rng(0).normal(size=(500, 3))).tolist() == [1, 0, 0]


def test_an_upright_camera_is_never_flipped_and_most_turned_ones_are_found(rendered_frames):
    assert max(map(error, rendered_frames)) < 1.5
    assert max(error(without_floor(frame)) for frame in rendered_frames) < 15
    for quarters in (1, 2, 3):
        assert sum(error(rolled(frame, quarters)) < 1.5 for frame in rendered_frames) > len(rendered_frames) / 2


@pytest.mark.parametrize("quarters", range(4))
def test_a_bare_wall_is_taken_as_seen_upright_unless_the_roll_is_stated(quarters):
    wall = rolled(room(pitch=0, heading=0, width=160, focal=2), quarters)
    assert estimate_levelling(wall)[2, 1] < -0.999
    assert tilt(wall, replace(wall, level_from_frame=estimate_levelling(wall, roll=90 * quarters))) < 1


def test_holes_do_not_thin_the_sample():
    frame = room(width=640)
    frame.depth.metres[120:] = 0
    assert len(sample_frame(frame)) > 10_000
    assert len(sample_points(np.repeat([[1.0, 1, 1], [np.nan] * 3], (2000, 6000), axis=0), 500)) > 450


def test_a_lidar_is_taken_as_upright():
    around = np.concatenate([frame_points(room(0, 0, 90 * side, 96, 0.5), turn)[0] for side, turn in enumerate(SIDES)])
    tipped = Rotation.from_rotvec([0.1, 0.15, 0]).as_matrix()
    assert estimate_levelling(Frame(cloud=Cloud(around @ tipped.T)))[2, :3] @ tipped[:, 2] > np.cos(np.radians(1))


def test_real_frames_are_levelled_to_a_degree_or_two_and_none_is_flipped(test_data):
    folders = find_frame_folders(test_data / "data/real-frames")
    errors = np.array([error(read_frame_folder(folder, colour=False)) for folder in folders])
    official = [json.loads((folder / "frame.json").read_text())["gravity"].startswith("official") for folder in folders]
    assert np.median(errors[official]) < 1.5
    assert np.percentile(errors[official], 90) < 4
    assert errors.max() < 45
