"""Random changes of a levelled scene's pose, size and handedness."""

import numpy as np
from scipy.spatial.transform import Rotation

from indoor3d_core.geometry.transforms import Array, rigid, rotation_about_z
from indoor3d_core.training.recipe import Augmentation


def augment(boxes: Array, limits: Augmentation, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return a 4x4 transform for the levelled points, and the upright (N, 7) boxes moved to match.

    The tilt imitates an error in gravity: the boxes' centres follow it, but they stay upright.
    """
    side = -1 if rng.random() < limits.mirror else 1
    turn, scale = rng.uniform(-1, 1) * limits.turn, 1 + rng.uniform(-1, 1) * limits.scale
    tilt = Rotation.from_rotvec([*rng.normal(0, limits.tilt, 2), 0]).as_matrix()
    linear, shift = scale * rotation_about_z(turn) @ np.diag([side, 1, 1]) @ tilt, rng.uniform(-1, 1, 3) * limits.shift
    moved = np.c_[boxes[:, :3] @ linear.T + shift, boxes[:, 3:6] * scale, side * boxes[:, 6] + turn]
    return rigid(linear, shift), moved
