"""Which labels a single picture shows too little of to learn from or to score, by Omni3D's limits."""

from dataclasses import dataclass

import numpy as np

from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.camera import Camera
from indoor3d_core.geometry.outlines import outlines
from indoor3d_core.geometry.transforms import Array


@dataclass(frozen=True)
class Limits:
    """A label that reaches any limit is ignored.

    Omni3D also limits height to 1.5 pictures, which an outline that is clipped to the picture cannot reach.
    """

    truncation: float
    """The largest share of its outline that may lie outside the picture."""
    height: float
    """The least height of its outline, as a share of the picture's."""
    visibility: float
    """The least share of it that is not hidden. Omni3D's labels carry that as their score, and all others have 1."""


TRAINING = Limits(truncation=0.75, height=0.05, visibility=0.25)
EVALUATION = Limits(truncation=1 / 3, height=0.0625, visibility=1 / 3)


def ignored_labels(labels: Boxes, camera: Camera, limits: Limits) -> Array:
    """Mark labels, given in the optical frame, that have no volume, a corner behind the camera, or reach a limit."""
    with np.errstate(invalid="ignore"):  # a label that is not finite fails the comparisons
        rectangles, truncation = outlines(labels, camera)
        sound = (labels.size > 0).all(1) & (labels.corners()[..., 2] > 0).all(1)
        tall = rectangles[:, 3] - rectangles[:, 1] > limits.height * camera.height
        return ~(sound & tall & (truncation < limits.truncation) & (labels.scores > limits.visibility))
