"""Warnings on geometry that no room has: a wrong unit, or gravity that the points contradict."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from indoor3d_core.geometry.frame import Frame
from indoor3d_core.geometry.gravity import Survey, sample_frame
from indoor3d_core.geometry.points import SENSOR_RANGE
from indoor3d_core.geometry.transforms import Array
from indoor3d_core.sensors.headers import SECOND
from indoor3d_core.sensors.remarks import Caution

_FEWEST_POINTS = 100
_SMALLEST_ROOM, _HIGHEST_SENSOR = 0.6, 4.0
"""Metres: the distance that nine points in ten stay within, and the height above the lowest tenth."""
_FAR_OFF, _SURE = np.cos(np.radians(15)), 7.0
"""Gravity is doubted if a direction this far from it is more likely by these log odds."""
_MOST_CREDIT = 5
"""After this many sound frames or more, it takes one more bad ones to warn, so a passing hand does not."""


class Plausibility:
    """Looks at one of a stream's frames a second, and gives each warning once."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._checked = 0
        self._credit: Counter[str] = Counter()
        self._given: set[str] = set()

    def check(self, frame: Frame, sample: Array | None, view: Array, doubt_gravity: bool) -> None:
        """Check a levelled frame from a sensor. Its points lie along the axis `view`, and `sample` is their
        `sample_frame` if that has been drawn.
        """
        assert frame.level_from_frame is not None
        if frame.stamp_ns and 0 < frame.stamp_ns - self._checked < SECOND:
            return
        self._checked = frame.stamp_ns or 0
        points, up = sample_frame(frame) if sample is None else sample, frame.level_from_frame[2, :3]
        if len(points) < _FEWEST_POINTS:
            return
        wrong_size = _wrong_size(points[:: len(points) // 1000 + 1], up, frame.frame_id)
        self._judge("size", wrong_size)
        if doubt_gravity and not wrong_size and "gravity" not in self._given:
            self._judge("gravity", _wrong_gravity(Survey.of(points, view), up, frame))

    def _judge(self, kind: str, warning: str | None) -> None:
        self._credit[kind] = min(self._credit[kind] + (-1 if warning else 1), _MOST_CREDIT)
        if warning and self._credit[kind] < 0 and kind not in self._given:
            self._given.add(kind)
            self._notify(Caution(warning))


def _wrong_size(points: Array, up: Array, frame_id: str) -> str | None:
    distances, drops = np.sort(np.linalg.norm(points, axis=1)), np.sort(-points @ up)
    middle, far, drop = distances[len(points) // 2], distances[len(points) * 9 // 10], drops[len(points) * 9 // 10]
    if middle > SENSOR_RANGE:
        found = f"Half of the points lie over {middle:.3g} m from '{frame_id}', beyond the default max_range"
    elif far < _SMALLEST_ROOM:
        found = f"Nine points in ten lie within {far:.2g} m of '{frame_id}', which is too near for a room"
    elif drop > _HIGHEST_SENSOR:
        found = f"The floor seems to lie {drop:.2g} m below '{frame_id}', which is too far for a room"
    else:
        return None
    return (
        f"{found}. If that is not so, set depth_scale to the metres per unit, such as 0.00025 or 0.0001 for a finer "
        "16-bit depth, or 0.001 for floats in millimetres. A map must be in the frame map, odom or world."
    )


def _wrong_gravity(survey: Survey, up: Array, frame: Frame) -> str | None:
    if survey.is_blank or not survey.from_camera:
        return None
    verticals = survey.verticals(hint=up)
    likelihoods, cosines = survey.likelihood(verticals.ups), verticals.ups @ up
    best = verticals.scores.argmax()
    # If even the fit that starts from the given direction leaves it, the surfaces are not level under it.
    near = cosines > _FAR_OFF
    if near[best] or likelihoods[best] - likelihoods[near].max(initial=survey.likelihood(up[None])[0]) < _SURE:
        return None
    advice = "its optical frame" if frame.cloud is None else "cloud_axes"
    return (
        f"The points suggest that up is {np.degrees(np.arccos(max(cosines[best], -1))):.0f} degrees from where TF or "
        f"the IMU has it in '{frame.frame_id}'. Check that transform and {advice}, or set gravity to estimate."
    )
