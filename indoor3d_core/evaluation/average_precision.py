"""Average precision of upright boxes, by the rules of the SUN RGB-D benchmark."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.geometry.overlap import iou_matrix
from indoor3d_core.geometry.transforms import Array

IOU_THRESHOLDS = (0.25, 0.5)
LOWEST_SCORE = 0.01
"""Detections are scored from here up, whatever the model's own thresholds."""


class Evaluation:
    """Collects detections frame by frame. A class counts if it has labels and, where given, is among `classes`."""

    def __init__(self, classes: Sequence[str] = ()) -> None:
        self.classes = tuple(classes)
        self.frames = 0
        self._labels: Counter[str] = Counter()
        self._detections: defaultdict[str, list[Array]] = defaultdict(list)  # rows: score, a hit per threshold

    def add(self, frame: Frame, boxes: Boxes) -> None:
        """Match boxes, given in the frame's coordinates, with its labels."""
        assert frame.labels is not None and frame.level_from_frame is not None
        self.frames += 1
        self._labels.update(frame.labels.classes)
        boxes = boxes[np.argsort(-boxes.scores, kind="stable")]
        found, truth = (each.transformed(frame.level_from_frame).upright() for each in (boxes, frame.labels))
        for name in set(boxes.classes):
            rows = [row for row, other in enumerate(boxes.classes) if other == name]
            overlap = iou_matrix(found[rows], truth[np.array([other == name for other in frame.labels.classes], bool)])
            hits = [_hits(overlap, threshold) for threshold in IOU_THRESHOLDS]
            self._detections[name].append(np.column_stack([boxes.scores[rows], *hits]))

    def summary(self) -> dict[str, Any]:
        """Return `map_25`, `map_50`, `frames`, and AP and recall under `classes`; all scores in percent."""
        names = [name for name in self.classes or sorted(self._labels) if self._labels[name]]
        if not names:
            raise InputError(
                f"Nothing to score: the input has labels of {', '.join(sorted(self._labels)) or 'no class'}, "
                f"but labels of {', '.join(self.classes) or 'some class'} are needed."
            )
        classes = {name: self._class_summary(name) for name in names}
        percents = [round(100 * threshold) for threshold in IOU_THRESHOLDS]
        means = {f"map_{at}": float(np.mean([each[f"ap_{at}"] for each in classes.values()])) for at in percents}
        return {**means, "frames": self.frames, "classes": classes}

    def _class_summary(self, name: str) -> dict[str, float]:
        table = np.concatenate([np.empty((0, 1 + len(IOU_THRESHOLDS))), *self._detections[name]])
        summary: dict[str, float] = {"labels": self._labels[name]}
        for threshold, hits in zip(IOU_THRESHOLDS, table[np.argsort(-table[:, 0], kind="stable"), 1:].T, strict=True):
            precision = np.cumsum(hits) / np.arange(1, len(hits) + 1)
            best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
            summary[f"ap_{round(100 * threshold)}"] = float(100 * best_from_here @ hits / self._labels[name])
            summary[f"recall_{round(100 * threshold)}"] = float(100 * hits.sum() / self._labels[name])
        return summary


def _hits(overlap: Array, threshold: float) -> Array:
    """Mark each detection, best first, whose closest label overlaps enough and is still free. No second choice."""
    hits = np.zeros(len(overlap), bool)
    if overlap.size:
        close = np.flatnonzero(overlap.max(1) > threshold)
        hits[close[np.unique(overlap.argmax(1)[close], return_index=True)[1]]] = True
    return hits
