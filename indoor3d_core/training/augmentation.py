"""Random changes of a levelled scene's pose, size, handedness and points."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from indoor3d_core.geometry.frame import Cloud, Frame
from indoor3d_core.geometry.transforms import Array, rigid, rotation_about_z
from indoor3d_core.training.recipe import Augmentation


def augment(boxes: Array, limits: Augmentation, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return a 4x4 transform for the levelled points, and the upright (N, 7) boxes moved to match.

    The tilt imitates an error in gravity: the boxes' centres follow it, but they stay upright.
    """
    sides = np.where(rng.random(2) < (limits.mirror, limits.mirror_y), -1, 1)
    turn, scale = rng.uniform(-1, 1) * limits.turn, 1 + rng.uniform(-1, 1) * limits.scale
    tilt = Rotation.from_rotvec([*rng.normal(0, limits.tilt, 2), 0]).as_matrix()
    linear = scale * rotation_about_z(turn) @ np.diag([*sides, 1]) @ tilt
    shift = rng.uniform(-1, 1, 3) * limits.shift + rng.normal(0, limits.normal_shift, 3)
    moved = np.c_[boxes[:, :3] @ linear.T + shift, boxes[:, 3:6] * scale, sides.prod() * boxes[:, 6] + turn]
    return rigid(linear, shift), moved


def with_drawn_points(frame: Frame, limits: Augmentation, rng: np.random.Generator) -> Frame:
    """Return the frame with a random part of its cloud's points, or of its depth's readings."""
    if limits.points is None and limits.least_points == 1:
        return frame

    def drawn(count: int) -> Array:
        wanted = limits.points or int(count * rng.uniform(limits.least_points, 1))
        return rng.choice(count, wanted if count else 0, replace=wanted > count)

    if frame.depth:
        valid, metres = np.flatnonzero(frame.depth.metres > 0), np.zeros_like(frame.depth.metres)
        kept = valid[drawn(len(valid))]
        metres.flat[kept] = frame.depth.metres.flat[kept]
        return replace(frame, depth=replace(frame.depth, metres=metres))
    if cloud := frame.cloud:
        kept = drawn(len(cloud.xyz))
        return replace(frame, cloud=Cloud(cloud.xyz[kept], None if cloud.rgb is None else cloud.rgb[kept]))
    return frame
