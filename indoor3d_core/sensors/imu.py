"""Which way is up, by an IMU's recent messages."""

import math
from typing import Any

import numpy as np

from indoor3d_core.geometry.quaternions import rotation_of
from indoor3d_core.geometry.transforms import Array
from indoor3d_core.sensors.headers import MILLISECOND, SECOND
from indoor3d_core.sensors.pairing import TOLERANCE, History

_WINDOW, _WINDOW_WITHOUT_GYROSCOPE = 750 * MILLISECOND, 250 * MILLISECOND
"""Accelerations are averaged over this time. Without a gyroscope the mean lags by half of it, so it is short."""
_LONGEST_STEP = 150 * MILLISECOND
"""Over a longer pause between readings, the turn is unknown."""
_GRAVITIES = ((5.0, 15.0), (0.9, 1.1))
"""Readings that can be gravity: in m/s^2, or in g, as some lidars send them."""


def up_from_imu(imu: History, stamp: int) -> Array | None:
    """Return the upward direction in the IMU's frame at a stamp, or None if it shows none there."""
    stamp = stamp if stamp and imu.newest else imu.newest
    last, message = imu.nearest(stamp)
    if abs(last - stamp) > TOLERANCE:
        return None
    mean = _mean_acceleration(imu, last, stamp)
    # At rest, an accelerometer reads gravity's reaction, which points up (REP 145). Some filters take it out.
    if any(least < np.linalg.norm(mean) < most for least, most in _GRAVITIES):
        return mean
    return _up_from_orientation(message)


def shares_optical_axes(imu_frame: str, frame: str) -> bool:
    """Whether two frames are named as optical frames of one device, so that they are parallel without any TF."""
    first, second = (name.replace("/", "_").split("_") for name in (imu_frame, frame))
    return "optical" in first and "optical" in second and first[0] == second[0]


def _mean_acceleration(imu: History, last: int, stamp: int) -> Array:
    """Average the readings up to `last`, each turned by the gyroscope into the IMU's axes at `stamp`."""
    recent = [(time, _reading(message)) for time, message in imu.entries if last - _WINDOW <= time <= last]
    recent = [(time, reading) for time, reading in recent if math.isfinite(sum(reading))]
    if not any(any(reading[3:]) for _, reading in recent):
        recent = [(time, reading) for time, reading in recent if time >= last - _WINDOW_WITHOUT_GYROSCOPE]
    x = y = z = count = 0.0
    for (time, (a, b, c, p, q, r)), until in zip(recent, [*(time for time, _ in recent[1:]), stamp], strict=False):
        if until - time > _LONGEST_STEP:
            x = y = z = count = 0.0
            continue
        x, y, z, count, step = x + a, y + b, z + c, count + 1, (until - time) / SECOND
        # Seen from the IMU, a fixed direction turns against its rate: to second order, v + v x w + (v x w) x w / 2.
        p, q, r = p * step, q * step, r * step
        u, v, w = y * r - z * q, z * p - x * r, x * q - y * p
        x, y, z = x + u + (v * r - w * q) / 2, y + v + (w * p - u * r) / 2, z + w + (u * q - v * p) / 2
    return np.array([x, y, z]) / max(count, 1)


def _reading(message: Any) -> tuple[float, ...]:
    """Return the acceleration and the rate of turn, which is zero where the message has none."""
    acceleration, rate = message.linear_acceleration, message.angular_velocity
    has_rate = message.angular_velocity_covariance[0] != -1 and math.isfinite(rate.x + rate.y + rate.z)
    return (acceleration.x, acceleration.y, acceleration.z, *((rate.x, rate.y, rate.z) if has_rate else (0, 0, 0)))


def _up_from_orientation(message: Any) -> Array | None:
    turn = message.orientation
    quaternion = np.array([turn.x, turn.y, turn.z, turn.w])
    # The identity is what a message holds that nobody has filled in.
    if message.orientation_covariance[0] == -1 or not quaternion[:3].any() or not 0.9 < quaternion @ quaternion < 1.1:
        return None
    return np.array(rotation_of(quaternion.tolist())[2])
