import numpy as np
import pytest

from indoor3d_core.geometry.frame import DepthImage
from indoor3d_core.synth.noise import add_sensor_noise
from indoor3d_core.synth.viewpoints import pinhole


def wall(distance, size=(192, 144)):
    return DepthImage(np.full(size[::-1], distance, np.float32), pinhole(size, 0.9))


def draws(depth, count=40):
    return np.array([add_sensor_noise(depth, np.random.default_rng(seed)).metres for seed in range(count)])


def error(distance, size=(192, 144)):
    noisy = draws(wall(distance, size), 20)
    return noisy[noisy > 0] - distance


def test_noise_is_seeded_and_leaves_its_input_alone():
    clean = wall(2)
    first, again, other = (add_sensor_noise(clean, np.random.default_rng(seed)) for seed in (0, 0, 1))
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
def test_error_is_much_the_same_at_other_resolutions(size):
    assert error(3, size).std() == pytest.approx(error(3).std(), rel=0.3)


def test_holes_gather_at_jumps_in_depth():
    step = wall(4)
    step.metres[:, 60:130] = 1
    holes = (draws(step) == 0).mean((0, 1))
    assert min(holes[58:63].mean(), holes[128:133].mean()) > 5 * holes[80:110].mean() > 0


@pytest.mark.parametrize("missing", [0, np.nan, np.inf, 12])
def test_a_hole_is_kept_or_filled_from_its_surroundings(missing):
    depth = wall(2)
    depth.metres[60:80, 80:100] = missing
    noisy = draws(depth)
    assert 0.2 < (noisy[:, 70, 90] == 0).mean() < 0.65
    assert abs(noisy[noisy != 0] - 2).max() < 0.1


def test_a_hole_too_wide_to_fill_makes_no_phantom_points():
    depth = wall(2)
    depth.metres[:, 60:] = 0
    noisy = draws(depth)
    assert not noisy[..., 110:].any()
    assert abs(noisy[noisy != 0] - 2).max() < 0.1


def test_an_empty_image_stays_empty():
    assert not draws(wall(0), 6).any()
