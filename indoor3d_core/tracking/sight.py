"""What one frame can tell about a place: whether it is in view, hidden, or seen to be empty.

Everything that goes in or comes out is in the tracking frame.
"""

from abc import ABC, abstractmethod
from itertools import product

import cv2
import numpy as np
from scipy.spatial import cKDTree

from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.correspondence import within_picture
from indoor3d_core.geometry.frame import ColourImage, Frame
from indoor3d_core.geometry.points import SENSOR_RANGE, frame_points
from indoor3d_core.geometry.transforms import Array, invert, rigid, transform_points

MOST_POINTS = 20_000
SURFACE_POINTS = 32
FLOOR_LAYER = 0.08
"""Metres. Points this near to a box's bottom may be the floor's, which stays when the object goes."""
CELL = 0.015
"""Radians: the resolution at which free space is judged."""
MARGIN, MARGIN_PER_METRE = 0.08, 0.03
"""How far a reading must lie from a place to be of something else. It covers depth noise and pose errors."""

_LATTICE = np.array(list(product((-0.45, -0.15, 0.15, 0.45), repeat=3)))
_HALF = int(1 / CELL) + 2


class Sight(ABC):
    eye: Array
    """Where the frame was taken from."""
    reach: float
    """Metres from the eye, beyond which the detector finds nothing."""
    measures = True
    """Whether it can tell an empty place from a hidden one."""

    @abstractmethod
    def shares(self, boxes: Boxes) -> tuple[Array, Array]:
        """Return the share of each box that is in view, and the share that is in view and not hidden."""

    def surface(self, box: Boxes) -> Array:
        """Return `SURFACE_POINTS` measured points within one box, or NaN if there are none."""
        return np.full((SURFACE_POINTS, 3), np.nan)

    def judge(self, points: Array) -> tuple[Array, Array]:
        """Tell which of (..., 3) points are still there, and which are gone. Of the rest, nothing is known."""
        unknown = np.zeros(points.shape[:-1], bool)
        return unknown, unknown


def sight_of(frame: Frame, fixed_from_frame: Array, uses_depth: bool, max_range: float | None) -> Sight:
    if not uses_depth and frame.colour is not None:
        return PictureSight(frame.colour, fixed_from_frame, max_range or SENSOR_RANGE)
    if frame.has_sensor:
        return RangeSight(frame, fixed_from_frame, max_range or SENSOR_RANGE)
    return ScanSight(frame, fixed_from_frame)


class PictureSight(Sight):
    """A colour camera. It cannot tell what is hidden."""

    measures = False

    def __init__(self, colour: ColourImage, fixed_from_frame: Array, reach: float) -> None:
        self._optical_from_fixed = colour.optical_from_frame @ invert(fixed_from_frame)
        self._camera, self.eye, self.reach = colour.camera, invert(self._optical_from_fixed)[:3, 3], reach

    def shares(self, boxes: Boxes) -> tuple[Array, Array]:
        points = transform_points(self._optical_from_fixed, _lattice(boxes)).reshape(-1, 3)
        in_view = within_picture(self._camera.project(points), self._camera).reshape(-1, len(_LATTICE)).mean(1)
        in_view *= np.linalg.norm(boxes.center - self.eye, axis=1) <= self.reach
        return in_view, in_view


class _PointSight(Sight):
    _points: Array

    def surface(self, box: Boxes) -> Array:
        half = box.size[0] / 2
        x, y, z = box.rotation[0].T @ self._points.T - (box.center[0] @ box.rotation[0])[:, None]
        rows = np.flatnonzero((abs(x) < half[0]) & (abs(y) < half[1]) & (z < half[2]) & (z > FLOOR_LAYER - half[2]))
        if not len(rows):
            return super().surface(box)
        return self._points[rows[np.linspace(0, len(rows) - 1, SURFACE_POINTS).astype(int)]]


class RangeSight(_PointSight):
    """A depth image or a sensor's cloud, as the nearest reading in each direction."""

    def __init__(self, frame: Frame, fixed_from_frame: Array, reach: float) -> None:
        self.eye, self.reach = fixed_from_frame[:3, 3], reach
        # Readings beyond the detector's reach still show that the way to them is free.
        rays = _thinned(frame_points(frame, rigid(fixed_from_frame[:3, :3]), np.inf)[0])
        self._points = rays + self.eye
        nearest = np.full(6 * (2 * _HALF) ** 2, np.inf, np.float32)
        np.minimum.at(nearest, _cells(rays), np.linalg.norm(rays, axis=1).astype(np.float32))
        # The nearest of the neighbours too, so that a ray that just misses an edge does not count as passing through.
        nearest = cv2.erode(nearest.reshape(-1, 2 * _HALF), np.ones((3, 3), np.uint8)).ravel()
        self._ranges = np.where(nearest < np.finfo(np.float32).max, nearest, np.nan)

    def shares(self, boxes: Boxes) -> tuple[Array, Array]:
        rays = _lattice(boxes) - self.eye
        distance, reading = self._look(rays)
        eye = (self.eye - boxes.center)[:, None] @ boxes.rotation
        along = rays @ boxes.rotation
        with np.errstate(divide="ignore", invalid="ignore"):
            entry = ((-np.copysign(boxes.size[:, None] / 2, along) - eye) / along).max(2) * distance
        return np.isfinite(reading).mean(1), (reading > entry - _margin(distance)).mean(1)

    def judge(self, points: Array) -> tuple[Array, Array]:
        distance, reading = self._look(points - self.eye)
        return np.abs(reading - distance) <= _margin(distance), reading - distance > _margin(distance)

    def _look(self, rays: Array) -> tuple[Array, Array]:
        """Return each ray's length and the reading along it, which is NaN if there is none or it is out of reach."""
        distance = np.linalg.norm(rays, axis=-1)
        reading = self._ranges[_cells(np.nan_to_num(rays).reshape(-1, 3))].reshape(distance.shape)
        return distance, np.where(distance <= self.reach, reading, np.nan)


class ScanSight(_PointSight):
    """A cloud in a fixed frame, which has no rays. A place counts as seen if the cloud has points above or below it."""

    _NEAR = 0.15
    """Metres between a place and a point that shows it."""

    def __init__(self, frame: Frame, fixed_from_frame: Array) -> None:
        level = rigid() if frame.level_from_frame is None else frame.level_from_frame
        self._level_from_fixed = level @ invert(fixed_from_frame)
        assert frame.cloud is not None
        points = _thinned(frame.cloud.xyz[np.isfinite(frame.cloud.xyz).all(1)], 5 * MOST_POINTS)
        self._points = transform_points(fixed_from_frame, points)
        # The middle of the cloud moves with the sensor, so it serves to tell one view from another.
        self.eye, self.reach = np.median(self._points, axis=0) if len(points) else np.zeros(3), np.inf
        levelled = transform_points(level, points)
        self._space, self._plan = cKDTree(levelled), cKDTree(levelled[:, :2])

    def shares(self, boxes: Boxes) -> tuple[Array, Array]:
        covered = self._is_near(self._plan, _lattice(boxes), self._NEAR).mean(1)
        return covered, covered

    def judge(self, points: Array) -> tuple[Array, Array]:
        there = self._is_near(self._space, points, self._NEAR)
        return there, self._is_near(self._plan, points, self._NEAR / 2) & ~there

    def _is_near(self, tree: cKDTree, points: Array, metres: float) -> Array:
        known, near = np.isfinite(points).all(-1), np.zeros(points.shape[:-1], bool)
        places = transform_points(self._level_from_fixed, points[known])[:, : tree.m]
        near[known] = tree.query(places, distance_upper_bound=metres)[0] < metres
        return near


def _lattice(boxes: Boxes) -> Array:
    return (_LATTICE * boxes.size[:, None]) @ boxes.rotation.transpose(0, 2, 1) + boxes.center[:, None]


def _margin(distance: Array) -> Array:
    return MARGIN + MARGIN_PER_METRE * distance


def _thinned(points: Array, most: int = MOST_POINTS) -> Array:
    """Steps of the golden ratio cover an image evenly, where a fixed stride would pick whole columns."""
    if len(points) > most:
        points = points[np.sort((np.arange(most) * 0.6180339887498949 % 1 * len(points)).astype(int))]
    return points.astype(float)


def _cells(rays: Array) -> Array:
    """Return the cell that each of (N, 3) rays passes, on a cube about the eye whose faces have a spare border."""
    rows, axis = np.arange(len(rays)), np.abs(rays).argmax(1)
    along = rays[rows, axis]
    scale = 1 / (CELL * np.abs(along).clip(min=1e-9))
    right, up = ((rays[rows, (axis + step) % 3] * scale + _HALF).astype(int) for step in (1, 2))
    return ((2 * axis + (along < 0)) * 2 * _HALF + up) * 2 * _HALF + right
