"""How far matched boxes are off in size and distance: what a single picture leaves most in doubt."""

from typing import Any

import numpy as np

from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.transforms import Array

SIDES = ("long", "short", "height")


class BoxErrors:
    """Collects the ratios of detections to their labels."""

    def __init__(self) -> None:
        self._ratios = [np.empty((0, len(SIDES) + 1))]

    def add(self, boxes: Boxes, labels: Boxes) -> None:
        """Compare each box with the label in the same row. The camera is at the origin of their coordinates."""
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = _measures(boxes) / _measures(labels)
        self._ratios.append(ratios[np.isfinite(ratios).all(1)])  # a label centred on the camera has no distance

    def summary(self) -> dict[str, Any]:
        """Return the medians `size_ratio` by side, and `size_error` and `distance_error` in percent; None if empty."""
        ratios = np.concatenate(self._ratios)
        errors = 100 * np.abs(ratios - 1)
        return {
            "size_ratio": {side: _median(ratios[:, column]) for column, side in enumerate(SIDES)},
            "size_error": _median(errors[:, :-1]),
            "distance_error": _median(errors[:, -1]),
        }


def _measures(boxes: Boxes) -> Array:
    """Return rows of `SIDES` and distance. Horizontal sides go by length, since a quarter turn swaps x and y."""
    footprint = boxes.size[:, :2]
    return np.c_[footprint.max(1), footprint.min(1), boxes.size[:, 2], np.linalg.norm(boxes.center, axis=1)]


def _median(values: Array) -> float | None:
    return float(np.median(values)) if values.size else None
