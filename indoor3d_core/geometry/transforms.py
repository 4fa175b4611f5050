"""Rigid transforms as 4x4 float64 matrices, named `a_from_b`: `p_a = a_from_b @ p_b`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

OPTICAL_VIEW = (0.0, 0.0, 1.0)
"""The direction a camera looks in, in its optical frame (x right, y down, z forward)."""


def rigid(rotation: ArrayLike | None = None, translation: ArrayLike = (0, 0, 0)) -> Array:
    """Build a transform from a 3x3 rotation and a translation; with neither, the identity."""
    transform = np.eye(4)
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
    z = np.asarray(up, float) / np.linalg.norm(up)
    x = np.cross(np.asarray(view, float), z)
    if np.linalg.norm(x) < 1e-3 * np.linalg.norm(view):  # straight up or down: any heading serves
        x = np.cross(np.eye(3)[np.abs(z).argmin()], z)
    x /= np.linalg.norm(x)
    return rigid(np.stack([x, np.cross(z, x), z]))
