"""Resampling a colour image together with its camera."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.frame import ColourImage
from indoor3d_core.geometry.transforms import Array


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


@lru_cache(maxsize=4)
def _rectifying_maps(camera: Camera) -> tuple[Array, Array]:
    lens, size = cv2.fisheye if camera.fisheye else cv2, (camera.width, camera.height)
    distortion = np.array(camera.distortion)
    return lens.initUndistortRectifyMap(camera.matrix, distortion, np.eye(3), camera.matrix, size, cv2.CV_16SC2)
