from dataclasses import replace

import numpy as np
import pytest
from core.sensors.scenes import MS, T0, S, room

from indoor3d_core.geometry.gravity import estimate_levelling
from tools.score_gravity import degrees, estimated, read_sequence, rolled, up_of

WALL = room(pitch=0, heading=0, width=160, focal=2)


def errors(frames, stamps=None):
    stamps = stamps or [T0 + index * 100 * MS for index in range(len(frames))]
    stream = (replace(frame, stamp_ns=stamp) for frame, stamp in zip(frames, stamps, strict=True))
    return np.array([degrees(up_of(frame), truth) for frame, truth in estimated(stream)])


def alone(frames):
    return np.array([degrees(estimate_levelling(frame)[2, :3], up_of(frame)) for frame in frames])


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_mounting_is_learned_and_kept_through_a_bare_wall_and_a_covered_lens(rendered_frames, quarters):
    covered = replace(WALL, depth=replace(WALL.depth, metres=0 * WALL.depth.metres))
    found = errors([rolled(frame, quarters) for frame in [*rendered_frames, *[WALL] * 30, covered]])
    assert found[3:].max() < 1.5


@pytest.mark.parametrize("last", [T0 + 1100 * MS + S, T0 - S, 0])
def test_a_gap_a_jump_and_a_missing_stamp_start_afresh(rendered_frames, last):
    stamps = [*(T0 + index * 100 * MS for index in range(12)), last]
    assert errors([*(rolled(frame, 2) for frame in rendered_frames), WALL], stamps)[-1] < 1


def test_unrelated_frames_are_not_mixed(rendered_frames):
    np.testing.assert_allclose(errors(rendered_frames), alone(rendered_frames), atol=0.05)


def test_staring_at_one_view_adds_no_evidence(rendered_frames):
    for frame in [rolled(frame, 2) for frame in rendered_frames]:
        assert np.ptp(errors([frame] * 20)) < 1


def test_a_moving_camera_is_not_lagged():
    assert errors([room(15 + 2 * step, 0.5 * step, 3 * step, width=160) for step in range(20)]).max() < 0.5


def test_a_camera_that_rolls_over_is_followed():
    assert errors([room(roll=6 * step, width=160) for step in range(40)]).max() < 1


def test_a_still_camera_is_steadier_than_its_frames():
    rng, scene = np.random.default_rng(0), room(width=160)
    noise = 1 + 0.004 * rng.standard_normal((40, *scene.depth.metres.shape), np.float32)
    frames = [replace(scene, depth=replace(scene.depth, metres=scene.depth.metres * each)) for each in noise]
    assert np.diff(errors(frames)).std() < 0.5 * np.diff(alone(frames)).std()


@pytest.mark.parametrize("quarters", range(4))
def test_a_real_sequence_is_steady_in_any_mounting(test_data, quarters):
    found = list(estimated(rolled(frame, quarters) for frame in read_sequence(test_data / "data/sequence")))
    assert max(degrees(up_of(frame), truth) for frame, truth in found) < 7
    ups = np.array([frame.poses["world"][:3, :3] @ up_of(frame) for frame, _ in found])
    assert np.median(degrees(ups[1:], ups[:-1])) < 0.3
