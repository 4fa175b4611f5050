"""Single quaternions (x, y, z, w) in plain floats.

Every frame needs a few. SciPy's `Rotation` takes tens of times as long for one, and a tenth of a second to import.
"""

import math
from collections.abc import Sequence

Quaternion = tuple[float, ...]


def rotation_of(quaternion: Sequence[float]) -> list[list[float]]:
    """Return the 3x3 rotation of a quaternion of any length but zero."""
    x, y, z, w = _unit(quaternion)
    return [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]


def quaternion_of(rotation: Sequence[Sequence[float]]) -> Quaternion:
    """Return the unit quaternion of a 3x3 rotation, with its largest component positive."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation
    # Each row is the quaternion times four of one of its components. The largest loses the fewest digits.
    rows = (
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    )
    sizes = (xx, yy, zz, xx + yy + zz)
    return _unit(rows[sizes.index(max(sizes))])


def between(start: Sequence[float], end: Sequence[float], share: float) -> Quaternion:
    """Return the orientation after a share of the shortest steady turn from one quaternion to another."""
    start, end = _unit(start), _unit(end)
    cosine = sum(a * b for a, b in zip(start, end, strict=True))
    angle = max(math.acos(min(abs(cosine), 1.0)), 1e-9)  # equal orientations must not get two weights of zero
    first, second = math.sin((1 - share) * angle), math.copysign(math.sin(share * angle), cosine)
    return _unit([first * a + second * b for a, b in zip(start, end, strict=True)])


def _unit(quaternion: Sequence[float]) -> Quaternion:
    x, y, z, w = quaternion
    length = math.hypot(x, y, z, w)
    return x / length, y / length, z / length, w / length
