"""A detector's boxes as objects: one box each, with a score for every class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.cuboid_overlap import FLAT, cuboid_iou
from indoor3d_core.geometry.transforms import Array
from indoor3d_core.tracking.sight import Sight

WEAKEST = 0.04
"""Lower scores are ignored."""
MOST_BOXES = 200
SAME_OBJECT = 0.5
"""The IoU above which boxes, such as a table and a desk, are guesses at one object."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """One object in one frame, in the tracking frame."""

    box: Boxes
    scores: Array
    """Of each of the detector's classes."""
    exposure: Array
    """As `Sight.exposure` gives it."""
    surface: Array
    """As `Sight.surface` gives it."""


def sightings_of(found: Boxes, classes: Sequence[str], sight: Sight) -> tuple[Boxes, list[Sighting]]:
    """Return one box for each object, the best first, and its sighting."""
    finite = np.isfinite(np.c_[found.center, found.size, found.rotation.reshape(-1, 9), found.scores]).all(1)
    found = found[finite & (found.size > FLAT).all(1) & (found.scores >= WEAKEST)]
    found = found[np.argsort(-found.scores, kind="stable")[:MOST_BOXES]]
    same, owners = cuboid_iou(found, found) > SAME_OBJECT, np.full(len(found), -1)
    for row in range(len(found)):
        if owners[row] < 0:
            owners[same[row] & (owners < 0)] = owners[row] = row
    scores = np.zeros((len(found), len(classes)))
    np.maximum.at(scores, (owners, np.array([classes.index(name) for name in found.classes], int)), found.scores)
    best = np.unique(owners)
    boxes = found[best]
    parts = zip(scores[best], sight.exposure(boxes), sight.surface(boxes), strict=True)
    return boxes, [Sighting(boxes[row], *each) for row, each in enumerate(parts)]
