import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from indoor3d_core.errors import InputError
from indoor3d_core.synth.paths import FIRST_STAMP_NS, LAP_SECONDS, render_path
from indoor3d_core.synth.views import ViewOptions

SMALL = ViewOptions(depth_size=(64, 48), colour_size=(64, 48))


@pytest.mark.parametrize("kind", ["bedroom", "bathroom", "schoolroom", None])
def test_a_lap_is_smooth_closed_and_shows_furniture(assets, kind):
    frames = list(render_path(assets, 0, round(10 * LAP_SECONDS) + 1, SMALL, kind=kind))
    assert [frame.stamp_ns - FIRST_STAMP_NS for frame in frames] == [n * 10**8 for n in range(len(frames))]
    poses = np.array([frame.pose_in("odom") for frame in frames])
    speeds = 10 * np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1)
    turns = 10 * Rotation.from_matrix(poses[:-1, :3, :3].transpose(0, 2, 1) @ poses[1:, :3, :3]).magnitude()
    assert 0.05 < speeds.mean() < speeds.max() < 0.7
    assert turns.max() < 0.8
    np.testing.assert_allclose(poses[0], poses[-1], atol=1e-9)
    assert np.mean([len(frame.labels) > 0 for frame in frames]) > 0.95
    assert np.abs(np.diff([frame.colour.rgb.mean() for frame in frames])).max() < 5

    for frame in frames:
        for center, size, rotation in zip(frame.labels.center, frame.labels.size, frame.labels.rotation, strict=True):
            assert (abs(center @ rotation) > size / 2)[:2].any(), "the camera is in or over furniture"


def test_the_path_does_not_depend_on_rate_or_image_size(assets):
    slow = list(render_path(assets, 1, 3, SMALL, rate=2))
    fast = list(render_path(assets, 1, 11, ViewOptions((32, 24), None), rate=10))
    assert slow[-1].stamp_ns == fast[-1].stamp_ns
    np.testing.assert_array_equal(slow[-1].pose_in("odom"), fast[-1].pose_in("odom"))


@pytest.mark.parametrize(("arguments", "cause"), [({"rate": 0}, "positive rate"), ({"kind": "garage"}, "garage")])
def test_bad_arguments_are_refused_before_the_first_frame(assets, arguments, cause):
    with pytest.raises(InputError, match=cause):
        render_path(assets, 0, 5, SMALL, **arguments)


def test_a_path_through_an_empty_room_is_refused(assets):
    with pytest.raises(InputError, match="too little furniture"):
        render_path(assets, 0, 1, ViewOptions(), kind="empty")
