"""Coding, sampling and suppression of rectangles, which are rows as in `indoor3d_core.geometry.outlines`."""

import math

import numpy as np
from numba import njit

from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.outlines import areas, shared_areas
from indoor3d_core.geometry.transforms import Array

MOST_GROWTH = math.log(1000 / 16)
IGNORED_SHARE = 0.5


def middles_and_sides(rectangles: Array) -> tuple[Array, Array]:
    return (rectangles[:, :2] + rectangles[:, 2:]) / 2, rectangles[:, 2:] - rectangles[:, :2]


def encode(targets: Array, references: Array) -> Array:
    """Return each target's shift, in its reference's sides, and its log growth."""
    (middle, sides), (start, unit) = middles_and_sides(targets), middles_and_sides(references)
    return np.hstack([(middle - start) / unit, np.log(sides / unit)])


def decode(deltas: Array, references: Array, camera: Camera) -> Array:
    """Undo `encode`, and clip to the picture."""
    start, unit = middles_and_sides(references)
    middle, half = start + deltas[:, :2] * unit, np.exp(deltas[:, 2:].clip(max=MOST_GROWTH)) * unit / 2
    return np.hstack([middle - half, middle + half]).clip(0, (camera.width, camera.height) * 2)


def has_area(rectangles: Array) -> Array:
    return (rectangles[:, 2:] - rectangles[:, :2]).min(1) >= 1


def lies_in(rectangles: Array, ignored: Array) -> Array:
    """Mark the rectangles that lie at least half in one of `ignored`."""
    return shared_areas(rectangles, ignored).max(1, initial=0) >= IGNORED_SHARE * areas(rectangles)


def draw_by_overlap(rows: Array, iou: Array, count: int, rng: np.random.Generator) -> Array:
    """Draw up to `count` of `rows` without replacement, with chances in proportion to their IoU."""
    waits = rng.standard_exponential(len(rows)) / (iou[rows] + 1e-4)
    return rows if len(rows) <= count else rows[np.argpartition(waits, count)[:count]]


@njit(cache=True, nogil=True)
def suppress(rectangles: Array, scores: Array, groups: Array, threshold: float, limit: int) -> Array:
    """Greedy NMS within each group. Return at most `limit` rows, the best first."""
    kept, count = np.empty(limit, np.int64), 0
    for row in np.argsort(-scores, kind="mergesort"):
        left, top, right, bottom = rectangles[row]
        for other in kept[:count]:
            a, b, c, d = rectangles[other]
            shared = max(0.0, min(right, c) - max(left, a)) * max(0.0, min(bottom, d) - max(top, b))
            union = (right - left) * (bottom - top) + (c - a) * (d - b) - shared
            if groups[other] == groups[row] and shared > threshold * union:
                break
        else:
            kept[count] = row
            count += 1
            if count == limit:
                break
    return kept[:count]
