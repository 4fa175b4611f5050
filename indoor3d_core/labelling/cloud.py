"""One coloured cloud of a whole drive, of bounded size, for a person to draw boxes on."""

from pathlib import Path

import cv2
import numpy as np

from indoor3d_core.geometry.frame import DepthImage, Frame
from indoor3d_core.geometry.gravity import spread_rows
from indoor3d_core.geometry.points import frame_points, point_colours
from indoor3d_core.geometry.transforms import Array

FINEST, MOST_POINTS = 0.02, 2_000_000
"""The side of a cell in metres, which grows until the cloud has no more points than this."""
POINTS_PER_FRAME, FRAMES_PER_MERGE = 30_000, 16
BLOCK, FARTHER = 0.3, 1.5
"""Depth noise grows with distance. In a block of this side, readings this much farther than the nearest are dropped."""
EDGE = 0.08
"""Where depth steps by this share, readings fly between the two surfaces. Over a drive they would add up to fog."""
HEADROOM = 2.2
"""Metres above the floor. What is higher would hide the rooms from above."""

_READING = np.dtype([("xyz", "f4", 3), ("rgb", "u1", 3), ("distance", "f4")])
_PLY_FIELDS = [("x", "f4"), ("y", "f4"), ("z", "f4"), ("red", "u1"), ("green", "u1"), ("blue", "u1")]
_AXIS_BITS = 21
_GREY = 128


class FusedCloud:
    """Keeps the reading of each cell that was taken from nearest by."""

    def __init__(self) -> None:
        self._side, self._coloured, self._highest_eye = FINEST, False, -np.inf
        self._parts = [np.zeros(0, _READING)]

    def add(self, frame: Frame, scene_from_frame: Array, max_range: float | None) -> None:
        assert frame.depth is not None
        points, rows = frame_points(frame, scene_from_frame, max_range)
        smooth = np.flatnonzero(~_edges(frame.depth).ravel()[rows])
        chosen = smooth[spread_rows(len(smooth), POINTS_PER_FRAME)]
        readings, eye = np.zeros(len(chosen), _READING), scene_from_frame[:3, 3]
        colours = point_colours(frame, scene_from_frame, points[chosen], rows[chosen])
        readings["xyz"], readings["rgb"] = points[chosen], _GREY if colours is None else colours
        readings["distance"] = np.linalg.norm(readings["xyz"] - eye, axis=1)
        self._coloured |= colours is not None
        self._highest_eye = max(self._highest_eye, eye[2])
        self._parts.append(readings)
        if len(self._parts) > FRAMES_PER_MERGE:
            self._merge()

    def readings(self) -> Array:
        """Return the points worth showing, as records with `xyz` and `rgb`."""
        readings = self._merge()
        if not len(readings):
            return readings
        _, blocks = np.unique(_cells(readings, BLOCK), return_inverse=True)
        nearest = np.full(blocks.max() + 1, np.inf, np.float32)
        np.minimum.at(nearest, blocks, readings["distance"])
        readings = readings[readings["distance"] <= FARTHER * nearest[blocks] + BLOCK]
        heights = readings["xyz"][:, 2]
        ceiling = np.quantile(heights, 0.01) + HEADROOM
        # A camera that went higher was on another storey.
        return readings[heights < ceiling] if self._highest_eye < ceiling else readings

    def write(self, path: Path) -> None:
        """Write a PLY file. Without colours it has none, and labelCloud colours it by height."""
        from plyfile import PlyData, PlyElement

        readings = self.readings()
        columns = [*readings["xyz"].T, *(readings["rgb"].T if self._coloured else ())]
        vertices = np.rec.fromarrays(columns, _PLY_FIELDS[: len(columns)])
        PlyData([PlyElement.describe(vertices, "vertex")]).write(str(path))

    def _merge(self) -> Array:
        readings = np.concatenate(self._parts)
        readings = _first_of_each_cell(readings[np.argsort(readings["distance"], kind="stable")], self._side)
        while len(readings) > MOST_POINTS:
            self._side *= 1.25
            readings = _first_of_each_cell(readings, self._side)
        self._parts = [readings]
        return readings


def _edges(depth: DepthImage) -> Array:
    valid, around = np.isfinite(depth.metres) & (depth.metres > 0), np.ones((3, 3), np.uint8)
    farthest = cv2.dilate(np.where(valid, depth.metres, 0), around)
    return farthest / (1 + EDGE) > cv2.erode(np.where(valid, depth.metres, np.inf), around)


def _first_of_each_cell(readings: Array, side: float) -> Array:
    return readings[np.sort(np.unique(_cells(readings, side), return_index=True)[1])]


def _cells(readings: Array, side: float) -> Array:
    """Number the cells. The numbers repeat after 40 km."""
    x, y, z = np.floor(readings["xyz"] / side).astype(np.int64).T % 2**_AXIS_BITS
    return (x << _AXIS_BITS | y) << _AXIS_BITS | z
