"""Rigid transforms as 4x4 float64 matrices, named `a_from_b`: `p_a = a_from_b @ p_b`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

OPTICAL_VIEW = (0.0, 0.0, 1.0)
"""The direction a camera looks in, in its optical frame (x right, y down, z forward)."""
_IDENTITY = np.eye(4)


def rigid(rotation: ArrayLike | None = None, translation: ArrayLike = (0, 0, 0)) -> Array:
    """Build a transform from a 3x3 rotation and a translation; with neither, the identity."""
    transform = _IDENTITY.copy()
    if rotation is not None:
        transform[:3, :3] = rotation
    transform[:3, 3] = translation
    return transform


def invert(a_from_b: Array) -> Array:
    rotation = a_from_b[:3, :3].T
    return rigid(rotation, -rotation @ a_from_b[:3, 3])


def transform_points(a_from_b: Array, points: Array) -> Array:
    """Move (..., 3) points from b to a."""
    return points @ a_from_b[:3, :3].T + a_from_b[:3, 3]


def rotation_about_z(yaw: ArrayLike) -> Array:
    """Return (..., 3, 3) rotations, counter-clockwise seen from +z."""
    cos, sin = np.cos(yaw), np.sin(yaw)
    rotation = np.zeros((*np.shape(yaw), 3, 3))
    rotation[..., 0, 0] = rotation[..., 1, 1] = cos
    rotation[..., 0, 1], rotation[..., 1, 0], rotation[..., 2, 2] = -sin, sin, 1
    return rotation


def levelling(up: ArrayLike, view: ArrayLike = OPTICAL_VIEW) -> Array:
    """Return `level_from_sensor`: the origin stays at the sensor, z is up and y follows its view.

    Both directions are given in the sensor's frame and need not have unit length.
    """
    z, ahead = _unit(np.asarray(up, float).tolist()), np.asarray(view, float).tolist()
    x = _cross(ahead, z)
    if math.hypot(*x) < 1e-3 * math.hypot(*ahead):  # straight up or down: any heading serves
        x = _cross(np.eye(3)[np.abs(z).argmin()].tolist(), z)
    x = _unit(x)
    return rigid([x, _cross(z, x), z])


def _cross(a: Sequence[float], b: Sequence[float]) -> list[float]:
    """NumPy's takes twenty times as long for one pair."""
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


def _unit(vector: Sequence[float]) -> list[float]:
    length = math.hypot(*vector) or math.nan
    return [value / length for value in vector]
