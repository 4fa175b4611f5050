"""Stamps and frame names of messages from rclpy or rosbags. Times are integer nanoseconds."""

from typing import Any

MILLISECOND = 1_000_000
SECOND = 1_000_000_000


def stamp_of(message: Any) -> int:
    stamp = message.header.stamp
    return int(stamp.sec) * SECOND + int(stamp.nanosec)


def frame_of(message: Any) -> str:
    return tf_name(message.header.frame_id)


def tf_name(frame_id: str) -> str:
    """Drop the leading slash of a ROS 1 name, as tf2 does."""
    return frame_id.removeprefix("/")
