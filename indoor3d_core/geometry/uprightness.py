"""How much a view looks like a room if a given direction is up.

Furniture rests on floors, its surfaces face up, rooms get emptier with height, and ceilings are bare and high.
`describe` measures these things, and one small hidden layer weighs them. `tools/fit_gravity.py` fits it to rendered
rooms, and must be run again whenever the description changes.
"""

from functools import lru_cache
from pathlib import Path

import numpy as np
from numba import njit

from indoor3d_core.geometry.patches import Patches
from indoor3d_core.geometry.transforms import Array

WEIGHTS = Path(__file__).with_name("uprightness.npz")

_POINTS = 1000
_KINDS = 4
"""Patches face up, face down, stand or lean."""
_LEVEL, _STANDING = np.cos(np.radians(20)), np.sin(np.radians(15))
_KNOTS = 13
"""Each kind's heights are counted three times at this many knots: from the sensor, the bottom and the top."""
_REACH = 3.0
"""Metres. The last knot."""
_BEARINGS, _ELEVATIONS = 64, 48
"""Cells of the panorama in which overhangs are found."""
_STEP = 1.15
"""A ratio of distances above this is a step, not noise."""
_HISTOGRAMS = 3 * _KINDS * _KNOTS
_FEATURES = _HISTOGRAMS + 2 * _KNOTS + 2


def uprightness(points: Array, patches: Patches, ups: Array) -> Array:
    """Return a log likelihood for each of (N, 3) unit vectors. Only differences within one view mean anything."""
    hidden, bias, output = _weights()
    return np.maximum(describe(points, patches, ups) @ hidden + bias, 0) @ output


def describe(points: Array, patches: Patches, ups: Array) -> Array:
    """Return a row of features for each of the `ups`, given a sensor's valid points and their patches."""
    few = np.ascontiguousarray(points[:: len(points) // _POINTS + 1])
    rows = _describe(few, patches.centres, patches.normals, patches.weights, ups)
    # A small patch of floor says nearly as much as a large one, hence the roots.
    return np.c_[np.sqrt(rows), patches.agreement(ups) * 4].astype(np.float32)


@lru_cache(maxsize=1)
def _weights() -> tuple[Array, Array, Array]:
    with np.load(WEIGHTS) as file:
        return file["hidden"].astype(np.float32), file["bias"].astype(np.float32), file["output"].astype(np.float32)


@njit(cache=True, nogil=True, error_model="numpy")
def _describe(points: Array, centres: Array, normals: Array, weights: Array, ups: Array) -> Array:
    rows, heights = np.zeros((len(ups), _FEATURES)), np.empty(len(points))
    for index in range(len(ups)):
        row, x, y, z = rows[index], ups[index, 0], ups[index, 1], ups[index, 2]
        for point in range(len(points)):
            heights[point] = x * points[point, 0] + y * points[point, 1] + z * points[point, 2]
        bottom, top = _ends(heights)
        for patch in range(len(weights)):
            height = x * centres[patch, 0] + y * centres[patch, 1] + z * centres[patch, 2]
            cosine = x * normals[0, patch] + y * normals[1, patch] + z * normals[2, patch]
            kind = 0 if cosine > _LEVEL else 1 if cosine < -_LEVEL else 2 if abs(cosine) < _STANDING else 3
            weight, first = float(weights[patch]), 3 * kind * _KNOTS
            _count(row, first, (1 + height / _REACH) / 2, weight)
            # The roots put more knots near the ends, where a floor differs from a shelf.
            _count(row, first + _KNOTS, (max(height - bottom, 0) / _REACH) ** 0.5, weight)
            _count(row, first + 2 * _KNOTS, (max(top - height, 0) / _REACH) ** 0.5, weight)
        _count_steps(row, points, heights, x, y, z)
        row[-2], row[-1] = max(top - bottom - 2.6, 0), max(-bottom - 1.8, 0)
    return rows


@njit(cache=True, nogil=True)
def _ends(heights: Array) -> tuple[float, float]:
    """Return the fourth lowest and the fourth highest, which a few stray points do not move."""
    lowest, highest = np.full(4, np.inf), np.full(4, np.inf)
    for point in range(len(heights)):
        low, high = heights[point], -heights[point]
        for rank in range(min(4, len(heights))):
            lowest[rank], low = min(lowest[rank], low), max(lowest[rank], low)
            highest[rank], high = min(highest[rank], high), max(highest[rank], high)
    return lowest[3], -highest[3]


@njit(cache=True, nogil=True)
def _count(row: Array, first: int, place: float, weight: float) -> None:
    """Share a weight between the two knots around a place from 0 to 1."""
    place = min(place, 0.9999) * (_KNOTS - 1) if place > 0 else 0.0  # NaN too must stay within the row
    knot = int(place)
    row[first + knot] += weight * (knot + 1 - place)
    row[first + knot + 1] += weight * (place - knot)


@njit(cache=True, nogil=True, error_model="numpy")
def _count_steps(row: Array, points: Array, heights: Array, x: float, y: float, z: float) -> None:
    """Count by height what hangs over something more distant, and what stands before something more distant."""
    # Any two level axes serve, since only equal bearings are compared.
    a, b, c = y, -x, 0.0
    if abs(z) > 0.9:
        a, b, c = 0.0, z, -y
    d, e, f = y * c - z * b, z * a - x * c, x * b - y * a
    distances, tall = np.zeros((_BEARINGS, _ELEVATIONS)), np.empty((_BEARINGS, _ELEVATIONS))
    for point in range(len(points)):
        u, v, w, height = points[point, 0], points[point, 1], points[point, 2], heights[point]
        right, ahead = a * u + b * v + c * w, d * u + e * v + f * w
        distance = max(u * u + v * v + w * w - height * height, 1e-6) ** 0.5
        # Ratios stand in for angles: they rise with them, and cost less.
        across = right / (abs(right) + abs(ahead) + 1e-9)
        bearing = int((across + 1 if ahead > 0 else 3 - across) / 4 * _BEARINGS) % _BEARINGS
        elevation = int((height / (abs(height) + distance) + 1) / 2 * _ELEVATIONS) % _ELEVATIONS
        distances[bearing, elevation], tall[bearing, elevation] = distance, height
    weight = 1 / len(points)
    for bearing in range(_BEARINGS):
        for side in range(2):
            farthest = 0.0
            for step in range(_ELEVATIONS):
                elevation = _ELEVATIONS - 1 - step if side else step
                distance = distances[bearing, elevation]
                if distance > 0 and distance * _STEP < farthest:
                    _count(row, _HISTOGRAMS + side * _KNOTS, (1 + tall[bearing, elevation] / _REACH) / 2, weight)
                farthest = max(farthest, distance)
