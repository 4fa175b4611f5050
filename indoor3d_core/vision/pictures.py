"""Resampling a colour image together with its camera."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.frame import ColourImage, Frame
from indoor3d_core.geometry.transforms import Array, rigid

_STEEPEST = np.sin(np.radians(12))
"""Within this angle of the vertical a picture has no top, and is left as it is."""
_QUARTER_TURN = rigid([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
"""What a clockwise turn of the picture does to optical coordinates."""
_TURNS = (cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_COUNTERCLOCKWISE)


def resized(image: ColourImage, width: int, height: int) -> ColourImage:
    if (width, height) == (image.camera.width, image.camera.height):
        return image
    # Enlarging by area would repeat pixels.
    method = cv2.INTER_AREA if width <= image.camera.width else cv2.INTER_LINEAR
    rgb = cv2.resize(image.rgb, (width, height), interpolation=method)
    return replace(image, rgb=rgb, camera=image.camera.resized(width, height))


def rectified(image: ColourImage) -> ColourImage:
    """Return what a pinhole camera with the same matrix sees. Where the lens saw nothing, the edge is repeated."""
    if not image.camera.distortion:
        return image
    rgb = cv2.remap(image.rgb, *_rectifying_maps(image.camera), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return replace(image, rgb=rgb, camera=replace(image.camera, distortion=(), fisheye=False))


def stood_upright(frame: Frame, roll: float | None = None) -> Frame:
    """Turn the colour image by quarters until its top is up, as image backbones have learned to expect.

    Without gravity, the setting `camera_roll` decides. The frame's coordinates stay as they are.
    """
    if frame.colour is None:
        return frame
    if frame.level_from_frame is not None:
        x, y, _ = frame.colour.optical_from_frame[:3, :3] @ frame.level_from_frame[2, :3]
        roll = np.degrees(np.arctan2(-x, -y)) if np.hypot(x, y) > _STEEPEST else 0
    quarters = round((roll or 0) / 90) % 4
    return replace(frame, colour=turned(frame.colour, quarters)) if quarters else frame


def turned(image: ColourImage, quarters: int) -> ColourImage:
    """Turn a picture clockwise by 1, 2 or 3 quarters. Every point still projects onto the same colour."""
    if len(image.camera.distortion) > 8:  # a tilted sensor's terms do not turn simply
        image = rectified(image)
    camera, optical_from_frame = image.camera, image.optical_from_frame
    for _ in range(quarters):
        camera, optical_from_frame = _turned_camera(camera), _QUARTER_TURN @ optical_from_frame
    return ColourImage(cv2.rotate(image.rgb, _TURNS[quarters - 1]), camera, optical_from_frame)


def _turned_camera(camera: Camera) -> Camera:
    terms = camera.distortion
    if terms and not camera.fisheye:  # the tangential terms (p2, p1) are a vector in the picture
        terms = (*terms[:2], terms[3], -terms[2], *terms[4:])
    cx, cy = camera.height - 1 - camera.cy, camera.cx
    return Camera(camera.height, camera.width, camera.fy, camera.fx, cx, cy, terms, camera.fisheye)


@lru_cache(maxsize=4)
def _rectifying_maps(camera: Camera) -> tuple[Array, Array]:
    lens, size = cv2.fisheye if camera.fisheye else cv2, (camera.width, camera.height)
    distortion = np.array(camera.distortion)
    return lens.initUndistortRectifyMap(camera.matrix, distortion, np.eye(3), camera.matrix, size, cv2.CV_16SC2)
