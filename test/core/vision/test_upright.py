from dataclasses import replace

import numpy as np
import pytest
from core.sensors.scenes import room, unaligned

from indoor3d_core.geometry.transforms import transform_points
from indoor3d_core.vision.pictures import stood_upright, turned


@pytest.mark.parametrize("quarters", [1, 2, 3])
@pytest.mark.parametrize(
    "lens", [{}, {"distortion": (0.1, -0.05, 0.02, -0.03, 0.01)}, {"distortion": (0.1, 0.02, 0.03, 0), "fisheye": True}]
)
def test_points_keep_their_pixels_in_a_turned_picture(lens, quarters):
    image = unaligned(room()).colour
    image = replace(image, camera=replace(image.camera, cx=28.0, **lens))
    points = np.random.default_rng(0).uniform((-0.5, -0.5, 2), (0.5, 0.5, 3), (200, 3))

    def colours(picture):
        column, row = np.rint(picture.camera.project(transform_points(picture.optical_from_frame, points))).T
        return picture.rgb[row.astype(int), column.astype(int)]

    assert np.array_equal(colours(turned(image, quarters)), colours(image))


@pytest.mark.parametrize("roll", [60, 90, 170, -100])
def test_a_rolled_picture_gets_its_top_up(roll):
    frame = stood_upright(room(roll=roll))
    x, y, _ = frame.colour.optical_from_frame[:3, :3] @ frame.level_from_frame[2, :3]
    assert -y > abs(x)


@pytest.mark.parametrize("frame", [room(roll=40), room(pitch=95), replace(room(roll=90), level_from_frame=None)])
def test_a_picture_that_is_upright_or_has_no_known_top_is_untouched(frame):
    assert stood_upright(frame) is frame
