import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from indoor3d_core.geometry.quaternions import between, quaternion_of, rotation_of

HALF_TURNS = [(1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (1, 1, 0, 0), (0, -2, 1, 1e-9)]
QUATERNIONS = [*np.random.default_rng(0).normal(size=(200, 4)).tolist(), (0, 0, 0, 1), *HALF_TURNS]


def test_conversions_agree_with_scipy_in_sign_too():
    for quaternion in QUATERNIONS:
        matrix = Rotation.from_quat(quaternion).as_matrix()
        np.testing.assert_allclose(rotation_of(quaternion), matrix, atol=1e-14)
        np.testing.assert_allclose(quaternion_of(matrix.tolist()), Rotation.from_matrix(matrix).as_quat(), atol=1e-14)


def test_turns_agree_with_scipy_however_small_and_whatever_the_sign():
    rng = np.random.default_rng(1)
    for start in np.array(QUATERNIONS[::4], float):
        for spread in (0, 1e-12, 1e-8, 1e-4, 1, 100):
            end, share = rng.choice([-1, 1]) * (start + spread * rng.normal(size=4)), rng.random()
            expected = Slerp([0, 1], Rotation.from_quat([start, end]))(share).as_matrix()
            np.testing.assert_allclose(rotation_of(between(start, end, share)), expected, atol=1e-12)
