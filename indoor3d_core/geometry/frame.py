"""One moment as the sensors saw it, and what was found in it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.transforms import Array, rigid


def _check_array(name: str, array: Array, shape: tuple[int, ...], *dtypes: str) -> None:
    """Compiled kernels read these arrays without bounds checks."""
    if not (isinstance(array, np.ndarray) and array.shape == shape and array.dtype in dtypes):
        raise InputError(
            f"{name} is {getattr(array, 'dtype', type(array).__name__)} of shape {np.shape(array)}, "
            f"but must be a NumPy array of {' or '.join(dtypes)} of shape {shape}."
        )


@dataclass(frozen=True, eq=False)
class DepthImage:
    metres: Array
    """(height, width) float32 distance along the optical axis. 0, NaN and infinity mean no reading."""
    camera: Camera

    def __post_init__(self) -> None:
        _check_array("The depth in metres", self.metres, (self.camera.height, self.camera.width), "float32", "float64")


@dataclass(frozen=True, eq=False)
class Cloud:
    xyz: Array
    """(N, 3) float32 or float64, in metres. Rows that are not finite are ignored."""
    rgb: Array | None = None
    """(N, 3) uint8."""

    def __post_init__(self) -> None:
        _check_array("The cloud's xyz", self.xyz, (np.size(self.xyz) // 3, 3), "float32", "float64")
        if self.rgb is not None:
            _check_array("The cloud's rgb", self.rgb, self.xyz.shape, "uint8")


@dataclass(frozen=True, eq=False)
class ColourImage:
    rgb: Array
    """(height, width, 3) uint8."""
    camera: Camera
    optical_from_frame: Array = field(default_factory=rigid)
    """From the frame's coordinates to this camera's optical frame: the identity if depth is aligned."""

    def __post_init__(self) -> None:
        _check_array("The colour image", self.rgb, (self.camera.height, self.camera.width, 3), "uint8")
        _check_array("optical_from_frame", self.optical_from_frame, (4, 4), "float32", "float64")


@dataclass(frozen=True, eq=False)
class Frame:
    """A detector's input: a depth image or a cloud, a colour image, or both.

    "The frame's coordinates" are those of `frame_id`: the depth image's optical frame, else the
    cloud's, else the colour image's.
    """

    depth: DepthImage | None = None
    cloud: Cloud | None = None
    colour: ColourImage | None = None
    level_from_frame: Array | None = None
    """To z up, with the origin at the sensor and y along its view. None if gravity is yet to be estimated."""
    has_sensor: bool = True
    """False for a map or a scan, whose origin is not where it was seen from."""
    frame_id: str = ""
    stamp_ns: int | None = None
    """None for files."""
    name: str | None = None
    """None for topics and bags."""
    poses: Mapping[str, Array] = field(default_factory=dict)
    """`other_from_frame` at this moment, by the other coordinate frame's id, such as `odom`."""
    labels: Boxes | None = None
    """The true boxes, in the frame's coordinates. None if unlabelled; empty if nothing is there."""

    def __post_init__(self) -> None:
        if self.level_from_frame is not None:
            _check_array("level_from_frame", self.level_from_frame, (4, 4), "float32", "float64")

    def pose_in(self, frame_id: str) -> Array:
        """Return the transform from this frame's coordinates to those of `frame_id`."""
        known = {**self.poses, self.frame_id: rigid()}
        if frame_id not in known:
            raise InputError(
                f"The input has no pose in '{frame_id}', only in {', '.join(map(repr, known))}. "
                "Set output_frame to one of those, or leave it unset."
            )
        return known[frame_id]


@dataclass(frozen=True, eq=False)
class Detections:
    """What was found in one frame, as it is published or written."""

    boxes: Boxes
    """In the coordinates of `frame_id`."""
    frame_id: str
    stamp_ns: int | None
    name: str | None
    latency_ms: float
    """From received messages, or the read of a file, to boxes."""

    @classmethod
    def of(cls, frame: Frame, boxes: Boxes, latency_ms: float, output_frame: str = "") -> Detections:
        """Wrap boxes that are in the frame's coordinates, moving them to `output_frame` if it is set."""
        moved = boxes.transformed(frame.pose_in(output_frame)) if output_frame else boxes
        return cls(moved, output_frame or frame.frame_id, frame.stamp_ns, frame.name, latency_ms)
