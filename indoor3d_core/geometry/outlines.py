"""The rectangles that 3D boxes cover in a picture.

A rectangle is a row (left, top, right, bottom) in pixels from the picture's top-left *corner*, so that the whole
picture is (0, 0, width, height) and a resize only scales it.
"""

import numpy as np

from indoor3d_core.geometry.boxes import EDGES, Boxes
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.transforms import Array

NEAR = 0.2
"""Metres. What is nearer than this along the optical axis is cut off."""


def outlines(boxes: Boxes, camera: Camera) -> tuple[Array, Array]:
    """Return each box's rectangle within the picture, and its truncation: the share of the whole that lies outside.

    Boxes are in the optical frame, and the lens is taken as a pinhole. A box out of view has no area and truncation 1.
    """
    corners = boxes.corners()
    start, end = corners[:, EDGES[:, 0]], corners[:, EDGES[:, 1]]
    crosses = (start[..., 2] < NEAR) != (end[..., 2] < NEAR)
    along = (NEAR - start[..., 2]) / np.where(crosses, end[..., 2] - start[..., 2], 1)
    points = np.concatenate([corners, start + along[..., None] * (end - start)], 1)
    seen = np.concatenate([corners[..., 2] >= NEAR, crosses], 1)[..., None]
    plane = points[..., :2] / points[..., 2:].clip(min=NEAR)
    pixels = plane * (camera.fx, camera.fy) + (camera.cx + 0.5, camera.cy + 0.5)
    whole = np.c_[np.where(seen, pixels, np.inf).min(1), np.where(seen, pixels, -np.inf).max(1)]
    whole[~seen.any((1, 2))] = 0
    inside = whole.clip(0, (camera.width, camera.height) * 2)
    return inside, 1 - areas(inside) / areas(whole).clip(min=1e-9)


def areas(rectangles: Array) -> Array:
    return (rectangles[..., 2] - rectangles[..., 0]) * (rectangles[..., 3] - rectangles[..., 1])


def shared_areas(a: Array, b: Array) -> Array:
    """Return the (len(a), len(b)) areas that rectangles have in common."""
    wide = np.minimum(a[:, None, 2], b[:, 2]) - np.maximum(a[:, None, 0], b[:, 0])
    tall = np.minimum(a[:, None, 3], b[:, 3]) - np.maximum(a[:, None, 1], b[:, 1])
    return wide.clip(min=0) * tall.clip(min=0)


def rectangle_iou(a: Array, b: Array) -> Array:
    shared = shared_areas(a, b)
    return shared / (areas(a)[:, None] + areas(b) - shared).clip(min=1e-9)
