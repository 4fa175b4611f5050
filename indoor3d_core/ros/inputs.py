"""A node's input topics, assembled into captures."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, Imu, PointCloud2
from tf2_msgs.msg import TFMessage

from indoor3d_core.ros.subscriptions import MatchedSubscription
from indoor3d_core.sensors.assembler import Capture, FrameAssembler

STATIC_TF_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_TYPES = {
    "image": Image,
    "camera_info": CameraInfo,
    "depth": Image,
    "depth_camera_info": CameraInfo,
    "points": PointCloud2,
    "imu": Imu,
    "tf": TFMessage,
    "tf_static": TFMessage,
}
_QUIET_POLLS = 4
"""After this many polls without a leading message, those that still wait are decided with what there is."""


def topic_name(role: str) -> str:
    """Return a role's topic, before remapping."""
    return f"/{role}" if _TYPES[role] is TFMessage else role


def message_type(role: str, topic: str) -> type:
    """Return what a topic carries, going by image_transport's names for compressed images."""
    compressed = _TYPES[role] is Image and topic.endswith(("/compressed", "/compressedDepth"))
    return CompressedImage if compressed else _TYPES[role]


class Inputs:
    """Subscribes to what an assembler asks for, and hands its captures on."""

    def __init__(self, node: Node, assembler: FrameAssembler, on_capture: Callable[[Capture], None]) -> None:
        self.assembler = assembler
        self.topics = {role: node.resolve_topic_name(topic_name(role)) for role in assembler.roles}
        self._node, self._on_capture = node, on_capture
        self._quiet_polls = 0
        self._static = node.create_subscription(
            TFMessage, topic_name("tf_static"), partial(self._receive, "tf_static"), STATIC_TF_QOS
        )
        self._matched = [self._subscribe(role) for role in assembler.roles if role != "tf_static"]

    def poll(self) -> None:
        """Follow publishers that come and go, and end any wait that a pause in the input has made endless."""
        for subscription in self._matched:
            subscription.refresh()
        # Counting polls, not seconds, keeps a stall of this process from passing for a pause.
        self._quiet_polls += 1
        if self._quiet_polls == _QUIET_POLLS:
            for capture in self.assembler.flush():
                self._on_capture(capture)

    def close(self) -> None:
        self._node.destroy_subscription(self._static)
        for subscription in self._matched:
            subscription.close()

    def _subscribe(self, role: str) -> MatchedSubscription:
        kind = message_type(role, self.topics[role])
        depth = 100 if kind in (TFMessage, Imu, CameraInfo) else 5  # small messages are worth keeping
        receive = partial(self._receive, role)
        return MatchedSubscription(self._node, kind, topic_name(role), receive, depth, latched=kind is CameraInfo)

    def _receive(self, role: str, message: Any) -> None:
        if role == self.assembler.lead:
            self._quiet_polls = 0
        for capture in self.assembler.add(role, message, self.topics[role]):
            self._on_capture(capture)
