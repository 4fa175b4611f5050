"""Which way is up, from the points alone.

Rooms are made of level and upright surfaces, so up is the direction that most surface normals are parallel or
perpendicular to. A wall's normal passes that test as well as the floor's. The tie is broken by taking the camera
to be roughly upright, and level surfaces to be seen from above.
"""

import numpy as np

from indoor3d_core.geometry.frame import Frame
from indoor3d_core.geometry.points import frame_points
from indoor3d_core.geometry.transforms import OPTICAL_VIEW, Array, levelling, rigid

_POINTS = 40_000
_CELL = 0.15
"""Metres. The side of the cubes whose points give one normal each."""
_PITCHES, _ROLLS = np.radians(np.arange(-30, 81, 5)), np.radians(np.arange(-30, 31, 5))
"""The tilts that are tried. Positive pitch looks down."""
_USUAL_PITCH = np.radians(20)


def sample_points(xyz: Array, count: int) -> Array:
    """Return the valid ones of at most `count` rows, spread evenly and without chance."""
    if len(xyz) > count:
        # Steps of the golden ratio fall into no pattern with the rows of an organised cloud.
        xyz = xyz[np.sort((np.arange(count) * 0.6180339887498949 % 1 * len(xyz)).astype(int))]
    return xyz[np.isfinite(xyz).all(axis=1) & xyz.any(axis=1)].astype(float)


def view_axis(points: Array, z_is_up: bool = False) -> Array:
    """Return the axis along which valid (N, 3) points lie from their origin: +z, or +-x or +-y of a z-up frame.

    Points all around the origin give +x, which is forward by REP 103.
    """
    mean = (points / np.linalg.norm(points, axis=1, keepdims=True)).sum(axis=0) / max(len(points), 1)
    if z_is_up or mean[2] < 0.5:
        mean[2] = 0
    axis = np.abs(mean).argmax()
    return np.eye(3)[axis] * np.sign(mean[axis]) if abs(mean[axis]) > 0.3 else np.eye(3)[0]


def estimate_levelling(frame: Frame, view: Array | None = None) -> Array:
    """Return a `level_from_frame` estimated from the frame's depth image or cloud. `view` is its `view_axis`."""
    points = sample_points(frame_points(frame, rigid())[0] if frame.cloud is None else frame.cloud.xyz, _POINTS)
    if view is None:
        view = np.array(OPTICAL_VIEW) if frame.cloud is None else view_axis(points)
    return levelling(estimate_up(points, view, frame.has_sensor), view)


def estimate_up(points: Array, view: Array, has_sensor: bool = True) -> Array:
    """Return the unit upward direction for valid (N, 3) points seen from the origin along the axis `view`.

    A view along z means optical axes, where up is near -y. Otherwise up is near +z.
    """
    upright = np.array([0.0, -1.0, 0.0] if view[2] else [0.0, 0.0, 1.0])
    normals, weights = _normals(points)
    if len(normals) < 10:
        return upright
    pitch, roll = (grid.reshape(-1, 1) for grid in np.meshgrid(_PITCHES, _ROLLS))
    candidates = (
        np.cos(pitch) * (np.cos(roll) * upright + np.sin(roll) * np.cross(view, upright)) - np.sin(pitch) * view
    )
    cosines = (candidates @ normals.T).astype(np.float32)
    level, standing = _agreement(cosines, np.radians(7))
    from_above = np.where(cosines > 0, 1.5, 0.8) if has_sensor else 1.0
    usual = _USUAL_PITCH if has_sensor or view[2] else 0.0
    prior = np.exp(-0.5 * (((pitch - usual) / np.radians(60)) ** 2 + (roll / np.radians(35)) ** 2))
    up = candidates[((level * from_above + standing) @ weights * prior.ravel()).argmax()]
    for tolerance in np.radians([8, 6, 5, 4, 4, 3, 3]):
        level, standing = _agreement(normals @ up, tolerance)
        # Least squares: small cosines for upright surfaces, small sines for level ones. The last term holds the
        # estimate still where the surfaces leave it free, as one wall does.
        cost = (normals.T * (weights * (standing - level))) @ normals - 0.002 * np.outer(up, up)
        best = np.linalg.eigh(cost)[1][:, 0]
        up = best * np.sign(best @ up or 1)
    return up


def _agreement(cosines: Array, tolerance: float) -> tuple[Array, Array]:
    """Return how well each surface counts as level, and as upright, from 0 to 1."""
    squares, scale = cosines * cosines, 1 / float(tolerance) ** 2
    return 1 / (1 + (1 - squares) * scale) ** 2, 1 / (1 + squares * scale) ** 2


def _normals(points: Array) -> tuple[Array, Array]:
    """Return the normals of the flat cells, facing the origin, and weights that sum to 1."""
    cells = np.floor(points / _CELL)
    offsets = points - cells * _CELL
    keys = (cells % 2**20).astype(np.int64) @ np.array([1, 2**20, 2**40])
    _, first, cell, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    mean = np.stack([np.bincount(cell, column) for column in offsets.T], axis=1) / counts[:, None]
    products = np.stack([np.bincount(cell, a * b) for a in offsets.T for b in offsets.T], axis=1)
    covariance = products.reshape(-1, 3, 3) / counts[:, None, None] - mean[:, :, None] * mean[:, None]
    full = counts >= 6
    spread, axes = np.linalg.eigh(covariance[full])
    flat = (spread[:, 0] < 0.15 * spread[:, 1]) & (spread[:, 1] > (0.1 * _CELL) ** 2)
    normals, spread = axes[flat, :, 0], spread[flat]
    normals *= np.where((normals * points[first[full][flat]]).sum(axis=1) > 0, -1, 1)[:, None]
    weights = np.sqrt(counts[full][flat]) / (1 + spread[:, 0] / spread[:, 1] / 0.02)
    return normals, weights / (weights.sum() or 1)
