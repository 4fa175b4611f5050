"""Which frames of a drive are worth keeping."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.geometry.transforms import Array, levelling
from indoor3d_core.sensors.headers import SECOND

MOST_TILT = 10
"""Degrees between gravity and the z axis of the frame that the poses are in."""

log = logging.getLogger(__name__)


def distinct_views(frames: Iterable[Frame], fixed_frame: str, spacing: float) -> Iterator[Frame]:
    """Yield the frames with a pose that differ from all yielded before, without their labels.

    Two frames are alike if neither the camera nor the point a metre ahead of it has moved by `spacing` metres.
    """
    kept = np.zeros((0, 2, 3))
    for frame in _in_order(_with_poses(frames, fixed_frame)):
        pose = frame.poses[fixed_frame]
        places = np.array([pose[:3, 3], pose[:3, 3] + pose[:3, 2]])
        if not (np.linalg.norm(kept - places, axis=2).max(1) < spacing).any():
            kept = np.concatenate([kept, places[None]])
            yield replace(frame, level_from_frame=_level(frame, pose, fixed_frame), labels=None)


def _with_poses(frames: Iterable[Frame], fixed_frame: str) -> Iterator[Frame]:
    posed = lost = 0
    for frame in frames:
        if frame.depth is None:
            found = "only point clouds" if frame.cloud else "only colour images"
            raise InputError(
                f"The recording has {found}, but labelling needs depth images. "
                "Record a depth camera's depth image, colour image and camera_info, with /tf and /tf_static."
            )
        if fixed_frame in frame.poses and np.isfinite(frame.poses[fixed_frame]).all():
            posed += 1
            yield frame
        else:
            lost += 1
    if not posed:
        raise InputError(
            f"No frame has a pose in '{fixed_frame}', but labelling needs odometry to fuse the views. Record /tf and "
            "/tf_static while odometry or SLAM runs, or name their fixed frame with --tracking-frame."
        )
    if lost:
        log.warning("%d of %d frames have no pose in '%s', and were left out.", lost, lost + posed, fixed_frame)


def _in_order(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Leave out frames that come a little late, since a step back in time makes the tracker forget all."""
    latest = 0
    for frame in frames:
        stamp = frame.stamp_ns or latest
        if stamp < latest - SECOND:
            raise InputError(
                f"The stamps go back by {(latest - stamp) / SECOND:.1f} s, so the recording seems to hold two drives, "
                "whose poses need not agree. Label each drive by itself."
            )
        if stamp >= latest:
            latest = stamp
            yield frame


def _level(frame: Frame, fixed_from_frame: Array, fixed_frame: str) -> Array:
    up = fixed_from_frame[2, :3]
    if frame.level_from_frame is None:
        return levelling(up)
    if (tilt := np.degrees(np.arccos(np.clip(up @ frame.level_from_frame[2, :3], -1, 1)))) > MOST_TILT:
        raise InputError(
            f"The z axis of '{fixed_frame}' is {tilt:.0f}° away from up, but labelling needs a level frame. "
            "Name one with --tracking-frame, or correct gravity with --gravity-frame."
        )
    return levelling(frame.level_from_frame[2, :3])
