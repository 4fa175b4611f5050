import numpy as np
import pytest

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.frame import DepthImage
from indoor3d_core.synth.noise import SENSORS, add_sensor_noise
from indoor3d_core.synth.viewpoints import pinhole


def wall(distance, size=(192, 144)):
    return DepthImage(np.full(size[::-1], distance, np.float32), pinhole(size, 0.9))


def step():
    depth = wall(4)
    depth.metres[:, 60:130] = 1
    return depth


def draws(depth, count=40, kind="structured_light"):
    return np.array([add_sensor_noise(depth, np.random.default_rng(seed), kind).metres for seed in range(count)])


def error(distance, size=(192, 144), kind="structured_light"):
    noisy = draws(wall(distance, size), 20, kind)
    return noisy[noisy > 0] - distance


@pytest.mark.parametrize("kind", [None, *SENSORS])
def test_noise_is_seeded_and_leaves_its_input_alone(kind):
    clean = wall(2)
    first, again, other = (add_sensor_noise(clean, np.random.default_rng(seed), kind) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first.metres, again.metres)
    assert not np.array_equal(first.metres, other.metres)
    assert (first.metres.dtype, first.camera) == (np.float32, clean.camera)
    assert (clean.metres == 2).all()


def test_error_is_unbiased_and_grows_with_the_square_of_distance():
    near, far = error(1), error(4)
    assert 0.001 < near.std() < 0.003
    assert far.std() / near.std() == pytest.approx(16, rel=0.15)
    assert abs(far.mean()) < 0.25 * far.std()


@pytest.mark.parametrize("size", [(64, 48), (640, 360)])
@pytest.mark.parametrize("kind", SENSORS)
def test_error_is_much_the_same_at_other_resolutions(size, kind):
    assert abs(error(3, size, kind)).mean() == pytest.approx(abs(error(3, kind=kind)).mean(), rel=0.35)


def test_holes_gather_at_jumps_in_depth():
    holes = (draws(step()) == 0).mean((0, 1))
    assert min(holes[58:63].mean(), holes[128:133].mean()) > 5 * holes[80:110].mean() > 0


@pytest.mark.parametrize("missing", [0, np.nan, np.inf, 12])
def test_a_hole_is_kept_or_filled_from_its_surroundings(missing):
    depth = wall(2)
    depth.metres[60:80, 80:100] = missing
    noisy = draws(depth)
    assert 0.1 < (noisy[:, 70, 90] == 0).mean() < 0.65
    assert abs(noisy[noisy != 0] - 2).max() < 0.1


def test_a_hole_too_wide_to_fill_makes_no_phantom_points():
    depth = wall(2)
    depth.metres[:, 60:] = 0
    noisy = draws(depth)
    assert not noisy[..., 110:].any()
    assert abs(noisy[noisy != 0] - 2).max() < 0.1


@pytest.mark.parametrize("kind", SENSORS)
@pytest.mark.parametrize("size", [(192, 144), (1, 1), (3, 50)])
def test_an_empty_image_stays_empty(kind, size):
    assert not draws(wall(0, size), 6, kind).any()


def test_stereo_is_wavy_and_its_error_grows_with_the_square_of_distance():
    near, far = (np.median(abs(error(distance, kind="stereo"))) for distance in (1, 3))
    assert 0.001 < near < 0.005 and far / near == pytest.approx(9, rel=0.15)
    waves = draws(wall(2), 10, "stereo")[..., 40:] - 2
    left, right = waves[..., :-2], waves[..., 2:]
    sound = (abs(left) < 0.08) & (abs(right) < 0.08)
    assert np.corrcoef(left[sound], right[sound])[0, 1] > 0.7


def test_stereo_fattens_things_and_is_blind_to_their_left_and_at_the_left_edge():
    noisy = draws(step(), kind="stereo")
    holes = (noisy == 0).mean((0, 1))
    assert min(holes[0], holes[56]) > 0.7 and max(holes[30], holes[133], holes[-1]) < 0.1
    assert ((noisy > 0) & (noisy < 2)).sum(2).mean() > 70 * (1 - holes[70:120].mean()) + 0.5


def test_time_of_flight_has_flying_pixels_dark_corners_and_a_limited_range():
    noisy = draws(step(), kind="time_of_flight")
    flying = ((noisy > 1.15) & (noisy < 3.5)).mean((0, 1))
    assert flying[59] > 0.2 and flying[30] == 0
    assert (noisy[:, 0, 0] == 0).mean() > 0.6 and (noisy[:, 72, 96] > 0).all()
    assert (draws(wall(9.5), kind="time_of_flight") == 0).mean() > 0.3


def test_time_of_flight_rounds_a_corner_and_leaves_its_walls_flat():
    corner = wall(1)
    corner.metres[:] = 3 / (1 + abs(corner.camera.rays()[..., 0]))
    offset = np.median(draws(corner, kind="time_of_flight")[:, 60:80] - corner.metres[60:80], axis=(0, 1))
    assert offset[96] < -0.02 and abs(offset[60]) < 0.005


def test_an_unknown_sensor_is_refused():
    with pytest.raises(InputError, match="stereo"):
        add_sensor_noise(wall(2), np.random.default_rng(0), "sonar")
