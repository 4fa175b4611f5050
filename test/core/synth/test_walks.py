"""Walks and varied cameras: the data of the monocular models."""

from itertools import islice

import numpy as np
import pytest

from indoor3d_core.geometry.transforms import transform_points
from indoor3d_core.io.frame_folder import read_frame_folder, write_frame_folder
from indoor3d_core.synth.assets import load_assets
from indoor3d_core.synth.dice import Dice
from indoor3d_core.synth.viewpoints import SHAPES, ZOOMS, varied_camera
from indoor3d_core.synth.views import ViewOptions, render_views
from indoor3d_core.synth.walks import render_walks
from indoor3d_core.training.pairs import source_from_target


def walk_frames(count):
    return list(islice(render_walks(load_assets(furniture=False), 3, ViewOptions((128, 96), (128, 96))), count))


@pytest.fixture(scope="module")
def walks():
    return walk_frames(12)


@pytest.fixture(scope="module")
def varied():
    options = ViewOptions((96, 72), (168, 126), views_per_room=2, varied_cameras=True)
    return list(islice(render_views(load_assets(furniture=False), 3, options), 12))


def points(frame):
    return (frame.depth.camera.rays() * frame.depth.metres[..., None])[frame.depth.metres > 0]


def test_walks_are_seeded_and_rooms_are_far_apart_in_time(walks):
    gaps = np.diff([frame.stamp_ns for frame in walks]) / 1e9
    assert (np.delete(gaps, np.s_[2::3]) == 1).all() and (gaps[2::3] > 3000).all()
    assert np.array_equal(walk_frames(2)[1].colour.rgb, walks[1].colour.rgb)


def test_the_steps_of_a_walk_show_one_room_in_one_light(walks):
    for source, target in zip(walks[0::3], walks[1::3], strict=True):
        pose, camera = source_from_target(source, target), source.depth.camera
        moved = transform_points(pose, points(target))
        pixels = camera.project(moved).round()
        inside = ((pixels >= 0) & (pixels < (128, 96))).all(1)
        columns, rows = pixels[inside].astype(int).T
        colours = target.colour.rgb[target.depth.metres > 0][inside].astype(int)
        assert target.depth.camera == camera and 0 < np.linalg.norm(pose[:3, 3]) < 1 and inside.mean() > 0.3
        assert np.median(np.abs(source.depth.metres[rows, columns] - moved[inside, 2])) < 0.03
        assert np.median(np.abs(source.colour.rgb[rows, columns] - colours)) < 8


def test_labels_hold_what_their_pictures_show(walks, varied):
    assert sum(len(frame.labels) for frame in varied) > 10
    for frame in (*walks, *varied):
        for center, size, rotation in zip(frame.labels.center, frame.labels.size, frame.labels.rotation, strict=True):
            local = (points(frame) - center) @ rotation
            above_the_floor = local[:, 2] > 0.03 - size[2] / 2
            assert ((np.abs(local) < size / 2 + 0.02).all(1) & above_the_floor).sum() >= 5


def test_varied_pictures_keep_their_cameras_on_disk(varied, tmp_path):
    assert len({frame.colour.rgb.shape for frame in varied}) > 2
    for index, frame in enumerate(varied):
        write_frame_folder(frame, tmp_path / str(index))
        camera, depth = read_frame_folder(tmp_path / str(index)).colour.camera, frame.depth.camera
        assert camera.fx == pytest.approx(camera.fy)
        np.testing.assert_allclose(camera.resized(depth.width, depth.height).matrix, depth.matrix)


def test_varied_cameras_span_all_shapes_and_zooms():
    cameras = [varied_camera(192, Dice(str(seed))) for seed in range(400)]
    zooms = [camera.fx / (camera.width * camera.height) ** 0.5 for camera in cameras]
    assert {(camera.width // 8, camera.height // 8) for camera in cameras} == set(SHAPES)
    assert (min(zooms), max(zooms)) == pytest.approx(ZOOMS, rel=0.05)
    assert np.mean([camera.cx == (camera.width - 1) / 2 for camera in cameras]) == pytest.approx(0.5, abs=0.1)
