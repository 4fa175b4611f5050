"""The real node, in its own process, over DDS."""

import signal
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import Image
from visualization_msgs.msg import Marker, MarkerArray

from indoor3d_core.geometry.frame import Cloud, DepthImage
from indoor3d_core.geometry.points import frame_points
from indoor3d_core.geometry.transforms import rigid
from indoor3d_core.ros.messages import make
from indoor3d_core.sensors.encode import boxes_from_message, frame_messages
from indoor3d_core.sensors.headers import SECOND, stamp_of
from indoor3d_core.sensors.images import decode_colour
from indoor3d_core.settings import Settings
from tools.player import exchange
from tr3d_ros.detector import load_detector

THRESHOLD = 0.05
STAMPS = count(1_700_000_000 * SECOND + 123, 2 * SECOND)


@pytest.fixture(scope="module")
def detector():
    return load_detector(Settings(model="tr3d-lite", score_threshold=THRESHOLD, max_range=6.0))


@pytest.fixture(scope="module")
def depth_node(start_node):
    with start_node(score_threshold=THRESHOLD, max_range=6) as node:
        yield node


@pytest.fixture
def node(depth_node):
    """The shared node, with a reliable camera that has just restarted."""
    depth_node.connect()
    return depth_node


def messages_of(frame, as_cloud=False):
    return dict(frame_messages(make, frame, next(STAMPS), as_cloud))


def assert_same_boxes(answer, expected):
    boxes = boxes_from_message(answer)
    assert len(expected) > 0
    assert boxes.classes == expected.classes
    np.testing.assert_allclose(boxes.corners(), expected.corners(), atol=1e-3)
    np.testing.assert_allclose(boxes.scores, expected.scores, atol=1e-3)


def subscribe(node, kind, topic):
    """Return a list that collects a topic, once the node knows of the subscription."""
    messages = node.collect(kind, topic)
    node.wait(lambda: node.peer.count_publishers(f"{node.namespace}/{topic}"))
    node.connect()  # discovered after the subscription
    return messages


def test_depth_gives_the_boxes_of_the_python_api_with_the_inputs_header(node, detector, frames):
    for frame in frames:
        messages = messages_of(frame)
        answer = exchange(node, messages.items())
        assert answer.header == messages["depth"].header
        assert_same_boxes(answer, detector.detect(frame))


def test_clouds_give_the_boxes_of_the_python_api_in_the_output_frame(start_node, detector, frames):
    points, _ = frame_points(frames[0], rigid())
    odom_from_frame = rigid(translation=(3, -2, 1)) @ frames[0].level_from_frame
    frame = replace(frames[0], depth=None, colour=None, cloud=Cloud(points), poses={"odom": odom_from_frame})
    with start_node(input="points", output_frame="odom", score_threshold=THRESHOLD, max_range=6.0) as node:
        node.connect()
        answer = exchange(node, messages_of(frame).items())
        assert answer.header.frame_id == "odom"
        assert_same_boxes(answer, detector.detect(frame).transformed(odom_from_frame))
        assert node.stop(signal.SIGTERM) == 0
        assert "Traceback" not in node.log()


def test_markers_and_overlay_show_each_detection(node, frames):
    markers, overlays = subscribe(node, MarkerArray, "markers"), subscribe(node, Image, "overlay")
    answer = exchange(node, messages_of(frames[0]).items())
    node.wait(lambda: markers and overlays)
    assert len(markers[0].markers) == 1 + 2 * len(answer.detections) > 1
    assert markers[0].markers[0].action == Marker.DELETEALL
    assert all(marker.header == answer.header for marker in markers[0].markers)
    assert overlays[0].header == answer.header
    drawn_on = (decode_colour(overlays[0]) != frames[0].colour.rgb).any(axis=2)
    assert 0 < drawn_on.mean() < 0.9


def test_a_covered_lens_gives_an_empty_array(node, frames):
    depth = frames[0].depth
    messages = messages_of(replace(frames[0], depth=DepthImage(np.zeros_like(depth.metres), depth.camera)))
    answer = exchange(node, messages.items())
    assert answer.header == messages["depth"].header
    assert len(answer.detections) == 0


def test_an_uncalibrated_camera_gets_one_message_and_the_node_survives(node, frames):
    for _ in range(2):
        messages = messages_of(frames[0])
        messages["depth_camera_info"].k = [0.0] * 9
        assert exchange(node, messages.items()) is None
    (error,) = node.errors()
    assert "not calibrated" in error and node.topics["depth"] in error
    assert node.status()["last error"] == error
    assert node.diagnostics[-1].status[0].level == DiagnosticStatus.ERROR
    assert exchange(node, messages_of(frames[0]).items()) is not None


def test_silence_is_reported_with_the_resolved_topics(node):
    node.diagnostics.clear()
    node.wait(lambda: node.diagnostics and node.diagnostics[-1].status[0].level == DiagnosticStatus.WARN)
    warning = node.diagnostics[-1].status[0].message
    assert f"0 on {node.topics['imu']}" in warning and node.topics["depth"] in warning
    node.wait(lambda: "WARN Nothing published" in node.log())


def test_subscriptions_follow_a_camera_that_restarts_with_another_reliability(start_node, frames):
    def reliabilities():
        subscriptions = node.peer.get_subscriptions_info_by_topic(node.topics["depth"])
        return [subscription.qos_profile.reliability for subscription in subscriptions]

    def answered_since(stamp):  # any one frame may be lost while the subscriptions change
        for role, message in messages_of(frames[0]).items():
            node.publish(role, message)
        return node.detections and stamp_of(node.detections[-1]) > stamp

    with start_node() as node:
        for qos in (qos_profile_sensor_data, QoSProfile(depth=5)):
            node.connect(qos)
            node.wait(lambda wanted=qos.reliability: reliabilities() == [wanted])
            node.wait(partial(answered_since, next(STAMPS)))
        assert "incompatible" not in node.log()
        assert node.stop(signal.SIGINT) == 0
        assert not node.errors()
