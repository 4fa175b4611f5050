"""rclpy's messages, by the names of their types."""

from array import array
from importlib import import_module
from typing import Any

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""Gives a late subscriber the last message."""


def message_class(typename: str) -> type:
    """Return the class for a name such as `sensor_msgs/msg/Image`."""
    module, _, name = typename.replace("/", ".").rpartition(".")
    return getattr(import_module(module), name)


def make(typename: str, **fields: Any) -> Any:
    """The message factory that `sensors.encode` asks for."""
    return message_class(typename)(**{name: message_field(value) for name, value in fields.items()})


def message_field(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    # rclpy takes an `array` as it is, but checks any other sequence byte by byte.
    return array("B", value.tobytes()) if value.dtype == np.uint8 else value.tolist()
