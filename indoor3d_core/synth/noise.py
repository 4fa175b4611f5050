"""The faults of a structured-light or stereo depth camera."""

import cv2
import numpy as np
from numpy.random import Generator

from indoor3d_core.geometry.frame import DepthImage
from indoor3d_core.geometry.transforms import Array

REFERENCE_WIDTH = 192
"""Lengths in pixels are given for an image this wide, and grow in proportion to the real one."""

_MAX_RANGE = 10.0  # metres
_MAX_BASELINE = 0.075  # metres from the camera to its projector
_DISPARITY_STEP = 0.00285  # 1/m: an eighth of a pixel on a first-generation Kinect
_FILL_WINDOWS = ((3, 1.0), (7, 0.1), (19, 0.003), (61, 1e-4))  # pixels and weight: the nearest readings count most


def add_sensor_noise(depth: DepthImage, rng: Generator) -> DepthImage:
    """Return the image as a random depth camera would give it. Holes are 0, and some cameras fill them.

    Such a camera measures disparity, so errors are even in inverse depth and grow with the square of depth.
    """
    metres = _wobble(np.asarray(depth.metres, np.float32), rng)
    valid = (metres > 0) & (metres < _MAX_RANGE)
    nearness = np.divide(1, metres, out=np.zeros_like(metres), where=valid)  # inverse depth, 1/m
    shape = nearness.shape

    lost = _ragged_edges(nearness, valid, rng) | _projector_shadow(nearness, valid, depth.camera.fx, rng)
    valid &= ~lost & (smooth_noise(shape, 12, rng) < rng.uniform(1.5, 3))

    speckle = smooth_noise(shape, 2, rng) + smooth_noise(shape, 5, rng)
    nearness += rng.uniform(0.0003, 0.002) * speckle + rng.uniform(0, 0.003) * smooth_noise(shape, 40, rng)
    if rng.random() < 0.6:
        nearness = np.rint(nearness / _DISPARITY_STEP) * _DISPARITY_STEP
    metres = valid / np.maximum(nearness, 0.05)
    return DepthImage(_fill_holes(metres, valid, rng) if rng.random() < 0.6 else metres, depth.camera)


def smooth_noise(shape: tuple[int, ...], cell: float, rng: Generator) -> Array:
    """Return a float32 image of unit normal values, drawn `cell` reference pixels apart and interpolated."""
    height, width = shape
    spacing = cell * width / REFERENCE_WIDTH
    coarse = rng.standard_normal((int(height / spacing) + 1, int(width / spacing) + 1), np.float32)
    return cv2.resize(coarse, (width, height))


def _wobble(metres: Array, rng: Generator) -> Array:
    """Take each reading from a slightly wrong pixel, which frays straight edges."""
    height, width = metres.shape
    sigma = rng.uniform(0.2, 0.9) * width / REFERENCE_WIDTH
    columns = np.arange(width, dtype=np.float32) + sigma * smooth_noise(metres.shape, 3, rng)
    rows = np.arange(height, dtype=np.float32)[:, None] + sigma * smooth_noise(metres.shape, 3, rng)
    return cv2.remap(metres, columns, rows, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)


def _ragged_edges(nearness: Array, valid: Array, rng: Generator) -> Array:
    """Mark stretches along jumps in depth, and surfaces seen at a grazing angle. A hole's rim is no jump."""
    side = 1 + max(1, round(nearness.shape[1] / REFERENCE_WIDTH))
    window = np.ones((side, side), np.uint8)
    jump = cv2.dilate(nearness, window) - cv2.erode(np.where(valid, nearness, np.float32(np.inf)), window)
    is_edge = jump > nearness * (0.06 + 0.03 * smooth_noise(nearness.shape, 4, rng))
    return is_edge & (smooth_noise(nearness.shape, 4, rng) > rng.uniform(-1, 1))


def _projector_shadow(nearness: Array, valid: Array, focal: float, rng: Generator) -> Array:
    """Mark the band beside each jump in depth where columns change their order as seen from the projector.

    The baseline's sign decides whether the band falls on the background or on the rim of what is in front.
    """
    shift = float(rng.uniform(-_MAX_BASELINE, _MAX_BASELINE) * focal)
    columns = np.arange(nearness.shape[1], dtype=np.float32) + shift * nearness
    columns[~valid] = -np.inf
    return columns < np.maximum.accumulate(columns, axis=1) - 0.01


def _fill_holes(metres: Array, valid: Array, rng: Generator) -> Array:
    """Smear readings into the holes and across edges, as in-painting drivers and data sets do."""
    scale = metres.shape[1] / REFERENCE_WIDTH
    known = valid.astype(np.float32)
    total, weights = np.zeros_like(metres), np.zeros_like(metres)
    for pixels, weight in _FILL_WINDOWS:
        window = (int(pixels * scale) | 1,) * 2
        total += weight * cv2.blur(metres, window)
        weights += weight * cv2.blur(known, window)
    reached = weights > 1e-9
    filled = np.divide(total, weights, out=metres.copy(), where=reached & ~valid)
    side = max(3, int(3 * scale) | 1)
    blurred = cv2.GaussianBlur(filled, (side, side), rng.uniform(0.2, 0.7) * scale)
    # The blur would drag the rim of a hole that was too wide to fill towards the camera.
    return blurred * cv2.erode(reached.view(np.uint8), np.ones((side, side), np.uint8))
