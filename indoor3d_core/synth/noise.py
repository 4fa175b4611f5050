"""The faults of depth cameras: structured light, active stereo and time of flight."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.frame import DepthImage
from indoor3d_core.geometry.transforms import Array

SENSORS = {"structured_light": 0.55, "stereo": 0.27, "time_of_flight": 0.18}
"""The kinds of camera, and the chance of each."""
REFERENCE_FOCAL = 173
"""Lengths in pixels are given for this focal length in pixels, so they are angles: a Kinect's view, 192 wide."""

_MAX_RANGE = 10.0  # metres
_DISPARITY_STEP = 0.00285  # 1/m: an eighth of a pixel on a first-generation Kinect
_FILL_WINDOWS = ((3, 1.0), (7, 0.1), (19, 0.003), (61, 1e-4))  # pixels and weight: the nearest readings count most


def add_sensor_noise(depth: DepthImage, rng: Generator, kind: str | None = None) -> DepthImage:
    """Return the image as a random depth camera would give it. Holes are 0, and some cameras fill them.

    `kind` is a key of `SENSORS`; None picks one at random.
    """
    if kind is None:
        kind = rng.choice(list(SENSORS), p=list(SENSORS.values()))
    elif kind not in SENSORS:
        raise InputError(f"There is no kind of sensor called '{kind}'. Choose from {', '.join(SENSORS)}.")
    metres = np.asarray(depth.metres, np.float32)
    nearness = np.divide(1, metres, out=np.zeros_like(metres), where=(metres > 0) & (metres < _MAX_RANGE))
    sense = {"structured_light": _structured_light, "stereo": _stereo, "time_of_flight": _time_of_flight}[kind]
    return DepthImage(sense(nearness, Canvas(depth.camera, rng)), depth.camera)


class Canvas(NamedTuple):
    """Draws random images of one camera's size. Lengths are in pixels at `REFERENCE_FOCAL`."""

    camera: Camera
    rng: Generator

    @property
    def scale(self) -> float:
        return float(self.camera.fx / REFERENCE_FOCAL)

    def noise(self, cell: float, interpolation: int = cv2.INTER_LINEAR) -> Array:
        """Return a float32 image of unit normal values, drawn `cell` apart and interpolated."""
        width, height, spacing = self.camera.width, self.camera.height, max(1.1, cell * self.scale)
        coarse = self.rng.standard_normal((int(height / spacing) + 1, int(width / spacing) + 1), np.float32)
        return cv2.resize(coarse, (width, height), interpolation=interpolation)

    def window(self, side: float) -> tuple[int, int]:
        """Return the size of a square with a middle pixel."""
        odd = int(side * self.scale) | 1
        return odd, odd


# Each camera takes `nearness`, the inverse depth in 1/m with 0 for no reading, and returns metres.


def _structured_light(nearness: Array, canvas: Canvas) -> Array:
    """Like a Kinect or an Xtion. It measures disparity, so errors are even in inverse depth."""
    rng = canvas.rng
    nearness = _frayed(nearness, rng.uniform(0.2, 0.9), canvas)
    valid = nearness > 0
    lost = _ragged_edges(nearness, canvas) | _shadow(nearness, rng.uniform(-0.075, 0.075) * canvas.camera.fx)
    valid &= ~lost & (canvas.noise(12 if rng.random() < 0.7 else 24) < rng.uniform(1.5, 3))

    speckle = canvas.noise(2) + canvas.noise(5)
    nearness += rng.uniform(0.0003, 0.002) * speckle + rng.uniform(0, 0.003) * canvas.noise(40)
    if rng.random() < 0.6:
        nearness = np.rint(nearness / _DISPARITY_STEP) * _DISPARITY_STEP
    metres = _metres(nearness, valid)
    return _fill_holes(metres, valid, canvas) if rng.random() < 0.7 else metres


def _stereo(nearness: Array, canvas: Canvas) -> Array:
    """Like a RealSense D435. It matches windows between two pictures, and reports in the left one's view."""
    rng, camera = canvas.rng, canvas.camera
    nearness = _frayed(nearness, rng.uniform(0.4, 1.1), canvas)
    fattened = cv2.dilate(nearness, np.ones(canvas.window(3), np.uint8))
    patches = canvas.noise(6)
    np.copyto(nearness, fattened, where=(fattened > 1.1 * nearness) & (patches > rng.uniform(-0.7, 0.7)))

    shift = rng.uniform(0.045, 0.095) * camera.fx  # pixels of disparity at 1 m
    hidden = cv2.flip(_shadow(cv2.flip(nearness, 1), shift).view(np.uint8), 1).view(bool)
    in_band = (
        np.arange(camera.width, dtype=np.float32) < np.float32(shift) * nearness + rng.uniform(0, 6) * canvas.scale
    )
    unmatched = canvas.noise(9) + 0.4 * patches > rng.uniform(1.3, 2.4) + 1.5 * np.minimum(nearness, 0.5)
    valid = (nearness > 0) & ~(hidden | in_band | unmatched)

    fine = canvas.noise(3)
    waves = 0.5 * fine + canvas.noise(rng.uniform(5, 9), cv2.INTER_CUBIC) + 0.6 * canvas.noise(25)
    nearness += rng.uniform(0.0015, 0.006) * waves
    mismatched = fine > rng.uniform(2, 3.2)
    nearness[mismatched] *= np.exp(0.3 * patches[mismatched])
    metres = _metres(nearness, valid)
    return _fill_holes(metres, valid, canvas) if rng.random() < 0.15 else metres


def _time_of_flight(nearness: Array, canvas: Canvas) -> Array:
    """Like an Azure Kinect. It times light, so it fails where little returns and errs where two paths mix."""
    rng, valid = canvas.rng, nearness > 0
    grain, known = canvas.noise(1.5), valid.astype(np.float32)

    def towards_neighbours(side: float) -> Array:
        """This is 0 on a plane, whose inverse depth is linear in the image."""
        window = max((3, 3), canvas.window(side))
        return cv2.blur(nearness, window) / np.maximum(cv2.blur(known, window), 1e-6) - nearness

    across_edge, round_corner = towards_neighbours(3), towards_neighbours(rng.uniform(7, 17))
    on_edge = np.abs(across_edge) > 0.02 * nearness
    in_corner = (round_corner > 0) & (round_corner < 0.04 * nearness)

    # The tangent of the angle of incidence, times the nearness.
    slope = cv2.magnitude(cv2.Scharr(nearness, -1, 1, 0), cv2.Scharr(nearness, -1, 0, 1)) * float(canvas.camera.fx / 32)
    returned = nearness * nearness * nearness / (cv2.magnitude(slope, nearness) + 1e-9)  # cosine over range squared
    bright = returned * rng.uniform(6.5, 14) ** 2 > 1 + 0.35 * (grain + canvas.noise(14))
    valid &= (bright | on_edge) & ~(on_edge & (grain > rng.uniform(-1.5, 1.5))) & _lit_field(canvas)

    nearness = nearness + across_edge * on_edge * np.minimum(np.abs(grain), 1.4) + round_corner * in_corner
    metres = _metres(nearness, valid)
    metres *= 1 + rng.uniform(0.0008, 0.004) * grain + rng.uniform(0, 0.006) * canvas.noise(40)
    return _fill_holes(metres, valid, canvas) if rng.random() < 0.15 else metres


def _metres(nearness: Array, valid: Array) -> Array:
    return valid / np.maximum(nearness, 0.05)


def _frayed(image: Array, sigma: float, canvas: Canvas) -> Array:
    """Take each reading from a slightly wrong pixel, which frays straight edges."""
    height, width = image.shape
    columns = np.arange(width, dtype=np.float32) + sigma * canvas.scale * canvas.noise(3)
    rows = np.arange(height, dtype=np.float32)[:, None] + sigma * canvas.scale * canvas.noise(3)
    return cv2.remap(image, columns, rows, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)


def _ragged_edges(nearness: Array, canvas: Canvas) -> Array:
    """Mark stretches along jumps in depth, and surfaces seen at a grazing angle. A hole's rim is no jump."""
    side = 1 + max(1, round(canvas.scale))
    window = np.ones((side, side), np.uint8)
    jump = cv2.dilate(nearness, window) - cv2.erode(np.where(nearness > 0, nearness, np.float32(np.inf)), window)
    is_edge = jump > nearness * (0.06 + 0.03 * canvas.noise(4))
    return is_edge & (canvas.noise(4) > canvas.rng.uniform(-1, 1))


def _shadow(nearness: Array, shift: float) -> Array:
    """Mark the band beside each jump in depth where columns change their order as seen from a second viewpoint.

    `shift` is the disparity at 1 m. If positive, the band is on the background to the right of what is in front.
    If negative, it is on that thing's own left rim.
    """
    columns = np.arange(nearness.shape[1], dtype=np.float32) + np.float32(shift) * nearness
    columns[nearness == 0] = -np.inf
    return columns < np.maximum.accumulate(columns, axis=1) - 0.01


def _lit_field(canvas: Canvas) -> Array:
    """Mark what the emitter lights: a round or a hexagonal part of the picture, at times nearly all of it."""
    rng, camera = canvas.rng, canvas.camera
    across = np.abs(np.linspace(-1, 1, camera.width, dtype=np.float32))
    down = np.abs(np.linspace(-1, 1, camera.height, dtype=np.float32))[:, None]
    reach = rng.uniform(1, 1.5)
    return across < reach - 0.5 * down if rng.random() < 0.5 else across**2 < reach**2 - down**2


def _fill_holes(metres: Array, valid: Array, canvas: Canvas) -> Array:
    """Smear readings into the holes and across edges, as in-painting drivers and data sets do."""
    known = valid.astype(np.float32)
    total, weights = np.zeros_like(metres), np.zeros_like(metres)
    for pixels, weight in _FILL_WINDOWS:
        total += weight * cv2.blur(metres, canvas.window(pixels))
        weights += weight * cv2.blur(known, canvas.window(pixels))
    reached = weights > 1e-9
    filled = np.divide(total, weights, out=metres.copy(), where=reached & ~valid)
    window = max((3, 3), canvas.window(3))
    blurred = cv2.GaussianBlur(filled, window, canvas.rng.uniform(0.2, 0.7) * canvas.scale)
    # The blur would drag the rim of a hole that was too wide to fill towards the camera.
    return blurred * cv2.erode(reached.view(np.uint8), np.ones(window, np.uint8))
