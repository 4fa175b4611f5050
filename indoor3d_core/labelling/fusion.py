"""The objects of a whole recording."""

from dataclasses import replace

from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.cuboid_overlap import cuboid_iou
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.models.detector import Detector
from indoor3d_core.tracking.matching import MATCH
from indoor3d_core.tracking.tracker import Tracker


class Survey:
    """Unlike a tracker, it also keeps what was taken away or moved, since the earlier frames show it."""

    def __init__(self, detector: Detector) -> None:
        self._former = Boxes.empty()
        self._tracker = Tracker(detector, self._keep)

    def add(self, frame: Frame) -> None:
        self._tracker.detect(frame)

    def objects(self) -> Boxes:
        """Return them in the tracking frame."""
        return replace(_in_front(self._tracker.objects(), self._former), ids=())

    def _keep(self, lost: Boxes) -> None:
        self._former = _in_front(lost, self._former)


def _in_front(later: Boxes, earlier: Boxes) -> Boxes:
    """Join two sets of boxes. Where they overlap, a frame could not tell which is there, so the later one stays."""
    return Boxes.joined([later, earlier[cuboid_iou(earlier, later).max(1, initial=0) <= MATCH]])
