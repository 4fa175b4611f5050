"""One stream's decoded frames, brought to metres, to the axes that their frame names, and level."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from indoor3d_core.geometry.frame import Frame
from indoor3d_core.geometry.gravity import Survey, sample_frame, sample_points, view_axis
from indoor3d_core.geometry.steady_gravity import SteadyGravity
from indoor3d_core.geometry.transforms import OPTICAL_VIEW, Array, levelling
from indoor3d_core.sensors.plausibility import Plausibility
from indoor3d_core.sensors.remarks import Caution
from indoor3d_core.settings import Settings

OPTICAL_FROM_BODY = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]], np.float32)
MILLIMETRE = 0.001
BASE_FRAMES = ("base_link", "base_footprint")
_MOUNTINGS = ("upright", "on its right side", "upside down", "on its left side")
_OVERRULING_TF = 2.5
"""The log odds that it takes to hold a cloud for mislabelled when its frame's name does not say so."""


def rescaled(frame: Frame, depth_scale: float | None, unit: float = 1.0) -> Frame:
    """Apply the setting `depth_scale` to a depth image or cloud that was decoded at `unit` metres per unit."""
    if not depth_scale or depth_scale == unit:
        return frame
    if frame.depth is not None:
        return replace(frame, depth=replace(frame.depth, metres=frame.depth.metres * (depth_scale / unit)))
    if frame.cloud is not None:
        return replace(frame, cloud=replace(frame.cloud, xyz=frame.cloud.xyz * (depth_scale / unit)))
    return frame


class Leveller:
    """Remembers earlier frames, so it must get them in order and from one thread at a time."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._gravity, self._plausibility = SteadyGravity(), Plausibility(notify)
        self._frame_id, self._mislabelled_odds = "", 0.0

    def levelled(self, frame: Frame, up: Array | None, settings: Settings, shares_image_frame: bool = False) -> Frame:
        """Level a sensor's frame by `up`, or else by the gravity that it has, or else by an estimate if it has points.

        `shares_image_frame` says that a cloud names the frame of a colour image.
        """
        if frame.frame_id != self._frame_id:
            self._gravity.clear()
            self._frame_id, self._mislabelled_odds = frame.frame_id, 0.0
        up = None if up is None else up / math.hypot(*up.tolist())
        view = np.array(OPTICAL_VIEW)
        if frame.cloud is not None:
            frame, view = self._in_named_axes(frame, up, settings.cloud_axes, shares_image_frame)
        has_points = frame.depth is not None or frame.cloud is not None
        if at_ceiling := bool(up is not None and view[2] and _z_is_up(up)):
            self._notify(_along_up(frame))
        sample = None
        if up is not None:
            frame = replace(frame, level_from_frame=levelling(up, view))
        elif has_points and frame.level_from_frame is None:
            sample = sample_frame(frame)
            estimate = self._estimate(Survey.of(sample, view), frame.stamp_ns, settings)
            frame = replace(frame, level_from_frame=levelling(estimate, view))
        if has_points:
            self._plausibility.check(frame, sample, view, doubt_gravity=up is not None and not at_ceiling)
        return frame

    def _estimate(self, survey: Survey, stamp_ns: int | None, settings: Settings) -> Array:
        up = self._gravity.up(survey, stamp_ns, settings.camera_roll)
        if turns := self._gravity.turns:
            self._notify(
                f"The points show a camera that is {_MOUNTINGS[turns]}. If it is mounted so, set camera_roll to "
                f"{90 * turns}, and if it is upright, to 0."
            )
        return up

    def _in_named_axes(self, frame: Frame, up: Array | None, axes: str, shared: bool) -> tuple[Frame, Array]:
        """Return the cloud's frame with the points in the axes that TF means by its name, and their view axis."""
        assert frame.cloud is not None
        if axes == "optical":
            return frame, np.array(OPTICAL_VIEW)
        if axes != "gazebo":
            sample = sample_points(frame.cloud.xyz, 512)
            # A robot's base is z-up whatever its sensor happens to see.
            is_body = axes == "body" or frame.frame_id.endswith(BASE_FRAMES)
            view = view_axis(sample, z_is_up=is_body or (up is not None and _z_is_up(up) and _lies_beside_z(sample)))
            x_forward = view[0] > 0 and len(sample) and np.all(sample[:, 0] > 0)
            if axes == "body" or not x_forward or not self._is_optical(frame, up, shared):
                return frame, view
            self._notify(
                f"The cloud's points are x forward, but its frame '{frame.frame_id}' is optical (z forward), as "
                "Gazebo publishes them. They are turned into optical axes. cloud_axes overrides this."
            )
        # OPTICAL_FROM_BODY, without the product that would multiply Gazebo's infinities by zero.
        turned = replace(frame.cloud, xyz=frame.cloud.xyz.take([1, 2, 0], axis=1) * np.array([-1, -1, 1], np.float32))
        return replace(frame, cloud=turned), np.array(OPTICAL_VIEW)

    def _is_optical(self, frame: Frame, up: Array | None, shared: bool) -> bool:
        """Whether the frame of x-forward points is an optical one: by gravity, else by its name, else by the points."""
        if up is not None and _z_is_up(up):
            if shared:
                self._notify(
                    Caution(
                        f"The colour image names the cloud's frame '{frame.frame_id}', which has body axes, so colour "
                        "lands on the wrong points. Give the image an optical frame (z forward)."
                    )
                )
            return False
        if shared or "optical" in frame.frame_id:
            return True
        if up is None or -up[1] < max(abs(up[0]), 0.2):
            return False
        # With y down, this is an upright optical frame or a body frame on its side.
        if not (survey := Survey.of(sample_frame(frame), np.eye(3)[0])).is_blank:
            optical, body = survey.likelihood(np.array([up @ OPTICAL_FROM_BODY, up]))
            # A running mean, so that one doubtful view does not add up to a sure one.
            self._mislabelled_odds += 0.5 * (optical - body - self._mislabelled_odds)
        return bool(self._mislabelled_odds > _OVERRULING_TF)


def _along_up(frame: Frame) -> Caution:
    if frame.cloud is None:
        found = f"Gravity says that the camera '{frame.frame_id}' looks at the ceiling. If it does not"
    else:
        found = f"The cloud lies above the origin of '{frame.frame_id}'. If it is a camera's view, z forward"
    advice = "give the data an optical frame (z forward), or set gravity to estimate"
    return Caution(f"{found}, that frame has body axes: {advice}.")


def _lies_beside_z(points: Array) -> bool:
    """Whether the points lie to one side of the z axis, as an object does on a table. A view along z surrounds it."""
    return bool(((points[:, :2] > 0).all(0) | (points[:, :2] < 0).all(0)).any())


def _z_is_up(up: Array) -> bool:
    """Whether z is within 45 degrees of a unit vector."""
    return bool(up[2] > 0.707)
