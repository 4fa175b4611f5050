import numpy as np
import pytest
from core.sensors.scenes import MS, OPTICAL, T0, S, imu, messages, room, tilt
from core.sensors.test_assembler import Rig
from scipy.spatial.transform import Rotation

from indoor3d_core.sensors.imu import up_from_imu
from indoor3d_core.sensors.pairing import History
from tools.score_gravity import degrees

UP = np.array([0, 0, 1.0])


def history(readings):
    result = History(1000)
    for reading in readings:
        result.add(reading)
    return result


def test_a_turning_and_shaking_imu_does_not_lag():
    rng, rate = np.random.default_rng(0), np.array([0.8, -0.5, 0.3])
    ups = Rotation.from_rotvec(-np.arange(205)[:, None] * 0.005 * rate).apply(UP)
    shaken = 9.81 * ups + rng.normal(0, 1, ups.shape)
    readings = history(imu("imu", T0 + index * 5 * MS, shaken[index], rate) for index in range(201))
    assert degrees(up_from_imu(readings, T0 + 1020 * MS), ups[204]) < 1


def test_readings_before_a_pause_and_nan_are_left_out():
    old, broken = imu("imu", T0 - 200 * MS, (9.8, 0, 0)), imu("imu", T0 - MS, (np.nan, 0, 0))
    assert degrees(up_from_imu(history([old, broken, imu("imu", T0, 9.8 * UP)]), T0), UP) == 0
    assert up_from_imu(history([old]), T0) is None


def test_where_gravity_was_taken_out_the_orientation_serves():
    turn = Rotation.from_rotvec([0.3, 0.2, 1])
    found = up_from_imu(history([imu("imu", T0, (0.2, 0, 0), orientation=turn.as_quat())]), T0)
    np.testing.assert_allclose(turn.apply(found), UP, atol=1e-9)
    assert up_from_imu(history([imu("imu", T0, (0.2, 0, 0))]), T0) is None


@pytest.mark.parametrize(
    ("frame_id", "used"),
    [(OPTICAL, True), ("camera_imu_optical_frame", True), ("rear_imu_optical_frame", False), ("imu_link", False)],
)
def test_without_tf_only_an_imu_in_the_cameras_own_axes_serves(frame_id, used):
    scene, rig = room(pitch=0, roll=180, heading=0, focal=2), Rig()  # a bare wall, which does not show the roll
    for stamp in range(T0, T0 + S, 50 * MS):
        rig.send(imu=imu(frame_id, stamp, 9.8 * scene.level_from_frame[2, :3]))
        rig.send(messages(scene, stamp, without=("tf",)))
    assert [tilt(frame, scene) < 0.01 for frame in rig.frames] == [used] * 20
    (remark,) = rig.remarks
    assert ("Gravity comes from the IMU" if used else f"does not connect the IMU's frame '{frame_id}'") in remark
