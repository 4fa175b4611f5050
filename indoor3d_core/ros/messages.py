"""rclpy's messages, by the names of their types."""

from array import array
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message

from indoor3d_core.errors import InputError

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""Gives a late subscriber the last message."""


@cache
def message_class(typename: str) -> type:
    """Return the class for a name such as `sensor_msgs/msg/Image`."""
    module, _, name = typename.replace("/", ".").rpartition(".")
    return getattr(import_module(module), name)


def deserialised(data: bytes, kind: type, topic: str) -> Any:
    """Return the message that a raw subscription took. rclpy itself passes over a damaged one without a word."""
    try:
        return deserialize_message(data, kind)
    except (RuntimeError, UnicodeError, MemoryError) as error:
        raise InputError(
            f"A message on {topic} is no valid {kind.__name__}. Check that its publisher uses the same distribution "
            "of ROS 2."
        ) from error


def make(typename: str, **fields: Any) -> Any:
    """The message factory that `sensors.encode` asks for."""
    return message_class(typename)(**{name: message_field(value) for name, value in fields.items()})


def message_field(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    # rclpy takes an `array` as it is, but checks any other sequence byte by byte.
    return array("B", value.tobytes()) if value.dtype == np.uint8 else value.tolist()
