"""All the scores of a model, by the protocols that apply to it."""

from collections.abc import Sequence
from typing import Any

from indoor3d_core.evaluation.ap3d import Omni3DEvaluation
from indoor3d_core.evaluation.average_precision import Evaluation
from indoor3d_core.evaluation.matching import Matches
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.frame import Frame


class Scores:
    """Collects detections frame by frame: SUN RGB-D's scores for every model, and Omni3D's for a `monocular` one.

    Empty `classes` means all that have labels. `incomplete_labels` affects only Omni3D's scores.
    """

    def __init__(self, classes: Sequence[str], monocular: bool, incomplete_labels: bool = False) -> None:
        self._sunrgbd = Evaluation(classes, monocular)
        self._omni3d = Omni3DEvaluation(classes, incomplete_labels) if monocular else None

    @property
    def frames(self) -> int:
        return self._sunrgbd.frames

    def add(self, frame: Frame, boxes: Boxes) -> Matches:
        """Match boxes, given in the frame's coordinates, with its labels. A monocular model's frame needs colour."""
        if self._omni3d:
            self._omni3d.add(frame, boxes)
        return self._sunrgbd.add(frame, boxes)

    def summary(self) -> dict[str, Any]:
        """Return the keys that docs/scoring.md lists, ready for JSON."""
        summary = self._sunrgbd.summary()
        if not self._omni3d:
            return summary
        omni3d = self._omni3d.summary()
        classes = {name: scores | omni3d["classes"][name] for name, scores in summary.pop("classes").items()}
        del omni3d["classes"]
        return {**summary, **omni3d, "incomplete_labels": self._omni3d.incomplete_labels, "classes": classes}
