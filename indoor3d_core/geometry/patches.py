"""A view as small flat patches, and the vertical that they agree on.

Rooms are made of level and upright surfaces, so the vertical is a direction that most normals are parallel or
perpendicular to. A wall's normal passes that test as well as the floor's: `gravity.py` chooses among them.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from indoor3d_core.geometry.transforms import Array

CELL = 0.16
"""Metres. The side of the cubes whose points give one patch each."""
_NEAR, _FAR = 1.0, 3.2
"""Metres from a sensor. Cubes are halved before the first and doubled beyond the second, where noise is larger."""
_SEARCH_TOLERANCE = np.radians(8)
_FIT_TOLERANCES = np.radians([8, 6, 5, 4, 4, 3, 3])
_DAMPING = 0.002
"""Holds a fit still where the surfaces leave it free, as one wall does."""


@dataclass(frozen=True, eq=False)
class Patches:
    centres: Array
    """(N, 3)."""
    normals: Array
    """(3, N) float32 unit vectors that face the origin."""
    weights: Array
    """(N,) float32 that sum to 1. Flat patches with many points count most."""

    @classmethod
    def of(cls, points: Array, has_sensor: bool = True) -> "Patches":
        """Fit valid (N, 3) float64 points."""
        rows = _flat_cells(_cell_sums(points, has_sensor), has_sensor)
        normals, weights = np.ascontiguousarray(rows[:, 3:6].T, np.float32), rows[:, 6].astype(np.float32)
        return cls(np.ascontiguousarray(rows[:, :3]), normals, weights / (weights.sum() or np.float32(1)))

    def __len__(self) -> int:
        return len(self.weights)

    def agreement(self, ups: Array) -> Array:
        """Return the share of the patches that are level or upright, for each of (N, 3) unit vectors."""
        return _agreement(np.ascontiguousarray(ups, np.float32), self.normals, self.weights)

    def fitted(self, ups: Array) -> Array:
        """Move each of (N, 3) unit vectors to the nearest direction that the patches agree on."""
        return _fitted(np.array(ups, float), self.normals, self.weights)


@njit(cache=True, nogil=True, error_model="numpy")
def _cell_sums(points: Array, has_sensor: bool) -> Array:
    """Return per cube: its first point, its side, a count, and sums of offsets from that point and their products."""
    slots = 2 * len(points) + 1
    cell_of_slot, keys = np.full(slots, -1, np.int32), np.empty(len(points), np.int64)
    cells, count = np.empty((len(points), 14)), 0
    for row in range(len(points)):
        x, y, z = points[row, 0], points[row, 1], points[row, 2]
        square = x * x + y * y + z * z
        level = int(square > _NEAR**2) + int(square > _FAR**2) if has_sensor else 1
        scale = 2 / CELL / (1 << level)
        i, j, k = int(np.floor(x * scale)), int(np.floor(y * scale)), int(np.floor(z * scale))
        key = (i & 0xFFFFF) << 42 | (j & 0xFFFFF) << 22 | (k & 0xFFFFF) << 2 | level
        slot = ((i * 73856093 ^ j * 19349663 ^ k * 83492791) & 0x7FFFFFFF) % slots
        while cell_of_slot[slot] >= 0 and keys[cell_of_slot[slot]] != key:
            slot = (slot + 1) % slots
        if cell_of_slot[slot] < 0:
            cell_of_slot[slot], keys[count] = count, key
            cells[count] = 0
            cells[count, 0], cells[count, 1], cells[count, 2], cells[count, 3] = x, y, z, 1 / scale
            count += 1
        cell = cell_of_slot[slot]
        x, y, z = x - cells[cell, 0], y - cells[cell, 1], z - cells[cell, 2]
        for column, term in enumerate((1.0, x, y, z, x * x, y * y, z * z, x * y, x * z, y * z)):
            cells[cell, 4 + column] += term
    return cells[:count]


@njit(cache=True, nogil=True, error_model="numpy")
def _flat_cells(cells: Array, has_sensor: bool) -> Array:
    """Return a row of centre, normal and weight for each cube whose points lie in a plane."""
    rows, kept = np.empty((len(cells), 7)), 0
    for cell in range(len(cells)):
        sums = cells[cell]
        n = sums[4]
        if n < 6:
            continue
        x, y, z = sums[5] / n, sums[6] / n, sums[7] / n
        xx, yy, zz = sums[8] / n - x * x, sums[9] / n - y * y, sums[10] / n - z * z
        xy, xz, yz = sums[11] / n - x * y, sums[12] / n - x * z, sums[13] / n - y * z
        x, y, z = x + sums[0], y + sums[1], z + sums[2]
        # Inverse iteration finds the direction of least spread. Starting towards the origin keeps that side.
        a, b, c = -x, -y, -z
        if not has_sensor:
            a, b, c = 0.3, 0.5, 0.8
        for _ in range(5):
            a, b, c = _solved((xx, yy, zz, xy, xz, yz), a, b, c)
        least = xx * a * a + yy * b * b + zz * c * c + 2 * (xy * a * b + xz * a * c + yz * b * c)
        others = xx + yy + zz - least
        product = xx * yy + xx * zz + yy * zz - xy * xy - xz * xz - yz * yz - least * others
        middle = (others - max(others * others - 4 * product, 0) ** 0.5) / 2
        if least < 0.15 * middle and middle > (0.1 * sums[3]) ** 2:
            for column, value in enumerate((x, y, z, a, b, c, n**0.5 / (1 + least / middle / 0.02))):
                rows[kept, column] = value
            kept += 1
    return rows[:kept]


@njit(cache=True, nogil=True, error_model="numpy")
def _solved(matrix: tuple[float, ...], x: float, y: float, z: float) -> tuple[float, float, float]:
    """Return the unit vector along `inverse(matrix) @ (x, y, z)`, by the adjugate, which a singular matrix has too."""
    xx, yy, zz, xy, xz, yz = matrix
    ab, ac, bc = xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - xx * yz
    a = (yy * zz - yz * yz) * x + ab * y + ac * z
    b = ab * x + (xx * zz - xz * xz) * y + bc * z
    c = ac * x + bc * y + (xx * yy - xy * xy) * z
    length = (a * a + b * b + c * c) ** 0.5
    return a / length, b / length, c / length


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _nearness(square: np.float32, scale: np.float32) -> np.float32:
    """Return 1 for a squared sine of 0, falling to a quarter at `1 / scale`."""
    root = np.float32(1) / (np.float32(1) + square * scale)
    return root * root


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _agreement(ups: Array, normals: Array, weights: Array) -> Array:
    shares, scale = np.empty(len(ups)), np.float32(_SEARCH_TOLERANCE**-2)
    for row in range(len(ups)):
        x, y, z, total = ups[row, 0], ups[row, 1], ups[row, 2], np.float32(0)
        for patch in range(len(weights)):
            cosine = x * normals[0, patch] + y * normals[1, patch] + z * normals[2, patch]
            square = cosine * cosine
            total += weights[patch] * _nearness(min(square, np.float32(1) - square), scale)
        shares[row] = total
    return shares


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _fitted(ups: Array, normals: Array, weights: Array) -> Array:
    """Reweighted least squares: small cosines for upright surfaces, small sines for level ones."""
    for row in range(len(ups)):
        x, y, z = ups[row, 0], ups[row, 1], ups[row, 2]
        for tolerance in _FIT_TOLERANCES:
            scale, u, v, w = np.float32(tolerance**-2), np.float32(x), np.float32(y), np.float32(z)
            xx = yy = zz = xy = xz = yz = flat = np.float32(0)
            for patch in range(len(weights)):
                a, b, c = normals[0, patch], normals[1, patch], normals[2, patch]
                square = (u * a + v * b + w * c) * (u * a + v * b + w * c)
                level = weights[patch] * _nearness(np.float32(1) - square, scale)
                net = weights[patch] * _nearness(square, scale) - level
                xx, yy, zz, flat = xx + net * a * a, yy + net * b * b, zz + net * c * c, flat + level
                xy, xz, yz = xy + net * a * b, xz + net * a * c, yz + net * b * c
            lift = float(flat) + _DAMPING
            cost = (
                float(xx) + lift,
                float(yy) + lift,
                float(zz) + lift,
                np.float64(xy),
                np.float64(xz),
                np.float64(yz),
            )
            x, y, z = _solved(cost, x, y, z)
        ups[row, 0], ups[row, 1], ups[row, 2] = x, y, z
    return ups
