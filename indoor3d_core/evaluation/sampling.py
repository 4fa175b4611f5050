"""The random points that TR3D's authors test on."""

import zlib
from dataclasses import replace

import numpy as np

from indoor3d_core.geometry.frame import Cloud, Frame
from indoor3d_core.geometry.points import frame_points, point_colours
from indoor3d_core.geometry.transforms import rigid


def sampled(frame: Frame, count: int, max_range: float | None, run: int) -> Frame:
    """Return the frame with a cloud of `count` of its points. If it has fewer, they are drawn with replacement.

    The draw depends only on the run's number and on the frame's name or stamp.
    """
    points, rows = frame_points(frame, rigid(), max_range)
    if not len(points):
        return frame
    random = np.random.default_rng([run, zlib.crc32(ascii(frame.name or frame.stamp_ns).encode())])
    drawn = random.choice(len(points), count, replace=count > len(points))
    points, rows = points[drawn], rows[drawn]
    xyz = points if frame.cloud is None or frame.depth else frame.cloud.xyz[rows]  # a distant map needs float64
    return replace(frame, depth=None, cloud=Cloud(xyz, point_colours(frame, rigid(), points, rows)))
