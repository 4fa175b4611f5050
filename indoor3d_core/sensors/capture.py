"""Messages that belong together, and their decoding into a Frame."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.frame import Cloud, ColourImage, DepthImage, Frame
from indoor3d_core.geometry.gravity import estimate_levelling, sample_points, view_axis
from indoor3d_core.geometry.points import SENSOR_RANGE
from indoor3d_core.geometry.transforms import OPTICAL_VIEW, Array, levelling, rigid
from indoor3d_core.sensors.calibration import camera_from_info, is_rectified
from indoor3d_core.sensors.clouds import decode_cloud
from indoor3d_core.sensors.headers import frame_of, stamp_of
from indoor3d_core.sensors.images import decode_colour, decode_depth

_OPTICAL_FROM_BODY = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]], np.float32)


@dataclass(frozen=True, eq=False)
class Received:
    """An image or a cloud, the topic it came on and, for an image, its CameraInfo."""

    message: Any
    topic: str
    info: Any = None


@dataclass(frozen=True, eq=False)
class Capture:
    """One moment's messages with their transforms resolved. It shares no state with its assembler."""

    geometry: Received | None
    """The depth image, or the cloud if it has no CameraInfo. None if the colour image stands alone."""
    colour: Received | None
    optical_from_frame: Array
    up: Array | None
    """In the frame's coordinates. None asks for an estimate from the points, and leaves a lone image without."""
    has_sensor: bool
    poses: Mapping[str, Array]
    needs_colour: bool
    wants_point_colours: bool
    notify: Callable[[str], None]

    @property
    def lead(self) -> Received:
        """The message that gives the Frame its stamp and coordinates."""
        lead = self.geometry or self.colour
        assert lead
        return lead

    @property
    def stamp_ns(self) -> int:
        return stamp_of(self.lead.message)

    def frame(self) -> Frame:
        """Decode the messages and level them. Raises InputError if one is bad."""
        frame = Frame(
            has_sensor=self.has_sensor,
            frame_id=self.lead.message.header.frame_id,
            stamp_ns=self.stamp_ns,
            poses=self.poses,
        )
        try:
            if self.geometry is not None:
                frame = self._with_cloud(frame) if self.geometry.info is None else self._with_depth(frame)
            elif self.up is not None:
                frame = self._levelled_camera(frame)
        except InputError as error:
            raise _on_topic(self.lead, error) from error
        if self.colour is None:
            return frame
        try:
            return replace(frame, colour=self._colour_image(self.colour, frame.depth))
        except InputError as error:
            if self.needs_colour:
                raise _on_topic(self.colour, error) from error
            self.notify(f"Colour is left out. {_on_topic(self.colour, error)}")
            return frame

    def _camera(self, image: Received, pixels: Array) -> Camera:
        return camera_from_info(image.info, pixels.shape[1], pixels.shape[0], is_rectified(image.topic), self.notify)

    def _with_depth(self, frame: Frame) -> Frame:
        metres = decode_depth(self.lead.message)
        return self._levelled_camera(replace(frame, depth=DepthImage(metres, self._camera(self.lead, metres))))

    def _levelled_camera(self, frame: Frame) -> Frame:
        if self.up is not None and _looks_up(self.up):
            self.notify(
                f"Gravity says that the camera '{frame.frame_id}' looks at the ceiling. If it does not, that "
                "frame has body axes: give the image an optical frame (z forward), or set gravity to estimate."
            )
        return self._levelled(frame, np.array(OPTICAL_VIEW))

    def _colour_image(self, image: Received, depth: DepthImage | None) -> ColourImage:
        rgb = decode_colour(image.message)
        if getattr(image.message, "encoding", "") in ("8UC3", "8UC4"):
            self.notify(f"The encoding {image.message.encoding} names no channel order, so blue is taken to be first.")
        camera = self._camera(image, rgb)
        one_frame = frame_of(image.message) == frame_of(self.lead.message)
        if depth and one_frame and abs(camera.fx * depth.camera.width / (depth.camera.fx * camera.width) - 1) > 0.2:
            self.notify(
                "Depth and colour name one frame but have different lenses, so any offset between them is ignored. "
                "Align depth to colour, or give each its own frame in TF."
            )
        return ColourImage(rgb, camera, self.optical_from_frame)

    def _with_cloud(self, frame: Frame) -> Frame:
        cloud = decode_cloud(self.lead.message, self.wants_point_colours)
        if not self.has_sensor:
            return replace(frame, cloud=cloud, level_from_frame=rigid())
        sample = sample_points(cloud.xyz, 512)
        if len(sample) and np.median(np.linalg.norm(sample, axis=1)) > SENSOR_RANGE:
            self.notify(
                f"Most points lie over {SENSOR_RANGE:g} m from the origin of '{frame.frame_id}', beyond the default "
                "max_range. A cloud must be in metres, and a map in the frame map, odom or world."
            )
        # A robot's base is z-up whatever its sensor happens to see.
        view = view_axis(sample, z_is_up=frame.frame_id.endswith(("base_link", "base_footprint")))
        if view[0] > 0 and self._has_optical_axes(frame.frame_id) and np.all(sample[:, 0] > 0) and len(sample):
            self.notify(
                f"The cloud's points are x forward, but its frame '{frame.frame_id}' is optical (z forward), as "
                "Gazebo publishes them. They are turned into optical axes."
            )
            cloud, view = Cloud(cloud.xyz @ _OPTICAL_FROM_BODY.T, cloud.rgb), np.array(OPTICAL_VIEW)
        return self._levelled(replace(frame, cloud=cloud), view)

    def _has_optical_axes(self, frame_id: str) -> bool:
        """An optical frame is named so or shared with an image, unless gravity shows that its z is up."""
        shared = self.colour is not None and frame_of(self.colour.message) == frame_of(self.lead.message)
        if self.up is not None and _looks_up(self.up):
            if shared:
                self.notify(
                    f"The colour image names the cloud's frame '{frame_id}', which has body axes, so colour lands on "
                    "the wrong points. Give the image an optical frame (z forward)."
                )
            return False
        return shared or "optical" in frame_id

    def _levelled(self, frame: Frame, view: Array) -> Frame:
        level = estimate_levelling(frame, view) if self.up is None else levelling(self.up, view)
        return replace(frame, level_from_frame=level)


def _looks_up(up: Array) -> bool:
    """Whether z is within 45 degrees of up."""
    return bool(up[2] > 0.707 * np.linalg.norm(up))


def _on_topic(received: Received, error: InputError) -> InputError:
    return InputError(f"{received.topic}: {error}" if received.topic else str(error))
