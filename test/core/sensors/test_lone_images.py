"""Captures that a colour image leads."""

from dataclasses import replace

import numpy as np
import pytest
from core.sensors.scenes import MS, OPTICAL, T0, S, imu, messages, room, tf, tilt, unaligned

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.transforms import invert, rigid
from indoor3d_core.sensors.assembler import FrameAssembler
from indoor3d_core.settings import Settings

ROOM = room()
PERIOD = 100 * MS


class Rig:
    def __init__(self, **options):
        self.remarks = []
        self.assembler = FrameAssembler(Settings(**options), True, False, self.remarks.append, uses_depth=False)

    def send(self, by_role):
        return [each.frame() for role, message in by_role.items() for each in self.assembler.add(role, message)]

    def flush(self):
        return [capture.frame() for capture in self.assembler.flush()]


def test_only_images_and_gravity_are_listened_to():
    assembler = Rig().assembler
    assert assembler.roles == ("image", "camera_info", "imu", "tf", "tf_static")
    assert "'image'" in assembler.waiting_for() and "depth" not in assembler.waiting_for()


def test_a_frame_is_in_the_images_own_optical_frame():
    scene = unaligned(replace(ROOM, poses={"odom": rigid(translation=(1, 2, 3)) @ ROOM.level_from_frame}))
    parts = messages(scene)
    (frame,) = Rig().send(parts)
    assert (frame.depth, frame.cloud, frame.stamp_ns) == (None, None, T0)
    assert frame.frame_id == parts["image"].header.frame_id != OPTICAL
    assert frame.colour.camera == scene.colour.camera and np.array_equal(frame.colour.optical_from_frame, np.eye(4))
    odom_from_optical = scene.poses["odom"] @ invert(scene.colour.optical_from_frame)
    np.testing.assert_allclose(frame.poses["odom"], odom_from_optical, atol=1e-12)
    np.testing.assert_allclose(frame.level_from_frame[2], [*odom_from_optical[2, :3], 0], atol=1e-12)


def test_an_image_waits_for_its_own_calibration():
    rig = Rig()
    for index, scene in enumerate([ROOM, room(focal=1.2)]):
        parts = messages(scene, T0 + index * PERIOD)
        assert not rig.send({role: parts[role] for role in ("tf", "image")})
        (frame,) = rig.send({"camera_info": parts["camera_info"]})
        assert frame.colour.camera == scene.colour.camera


def test_without_tf_only_the_first_half_second_waits_and_it_is_said_once():
    rig = Rig()
    answers = [rig.send(messages(ROOM, T0 + index * PERIOD, without=["tf"])) for index in range(9)]
    assert list(map(len, answers)) == [0] * 6 + [7, 1, 1]
    assert all(frame.level_from_frame is None for frames in answers for frame in frames)
    (remark,) = rig.remarks
    assert "without gravity" in remark and "TF" in remark and "IMU" in remark and "points" not in remark


def test_the_imu_gives_gravity():
    rig, up = Rig(), imu("imu", T0, 9.8 * ROOM.level_from_frame[2, :3])
    frames = rig.send({"tf_static": tf(OPTICAL, "imu"), "imu": up, **messages(ROOM, without=["tf"])}) + rig.flush()
    assert tilt(frames[0], ROOM) < 1e-3


def test_estimate_withholds_gravity_and_tf_insists_on_it():
    assert Rig(gravity="estimate").send(messages(ROOM))[0].level_from_frame is None
    rig = Rig(gravity="tf")
    assert not rig.send(messages(ROOM, without=["tf"])) + rig.flush()
    assert rig.assembler.dropped == {"no gravity": 1}


def test_an_image_without_calibration_gives_no_frame():
    rig = Rig()
    assert not rig.send(messages(ROOM, without=["camera_info"])) + rig.flush()
    assert rig.assembler.dropped == {"no camera_info": 1}
    assert "No CameraInfo" in rig.assembler.waiting_for() and "tr3d" not in rig.assembler.waiting_for()

    parts = messages(ROOM, T0 + S)
    parts["camera_info"].k = np.zeros(9)
    with pytest.raises(InputError, match="not calibrated"):
        rig.send(parts)
    assert rig.send(messages(ROOM, T0 + 2 * S))


def test_zero_stamps_a_jump_back_and_max_rate():
    rig = Rig(gravity="estimate")
    stamps = [0, 0, T0, T0 + PERIOD, T0 - S]
    assert [frame.stamp_ns for stamp in stamps for frame in rig.send(messages(ROOM, stamp))] == stamps
    rig = Rig(max_rate=5)
    assert sum(len(rig.send(messages(ROOM, T0 + index * PERIOD))) for index in range(6)) == 3
