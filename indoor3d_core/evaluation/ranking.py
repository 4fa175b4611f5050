"""What the protocols share: each class is scored alone, on its detections of all frames in order of score."""

from array import array
from collections.abc import Iterator, Sequence

import numpy as np

from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.transforms import Array


def rows_by_class(boxes: Boxes, labels: Boxes, classes: Sequence[str]) -> Iterator[tuple[str, Array, Array]]:
    """Yield each class that occurs, the rows of its boxes, the best first, and the rows of its labels.

    If `classes` is not empty, others are left out.
    """
    order = np.argsort(-boxes.scores, kind="stable")
    found, truth = np.array(boxes.classes, str)[order], np.array(labels.classes, str)
    for name in sorted({*boxes.classes, *labels.classes}):
        if name in classes or not classes:
            yield name, order[found == name], np.flatnonzero(truth == name)


class Ranking:
    """One class's detections, each with a row of outcomes: one for every way of matching, such as an IoU threshold."""

    def __init__(self) -> None:
        # Packed, because a small array kept from every frame would hold on to the freed memory around it.
        self._scores, self._outcomes = array("d"), bytearray()
        self._row_shape: tuple[int, ...] = ()

    def add(self, scores: Array, outcomes: Array) -> None:
        self._scores.extend(scores.tolist())
        self._outcomes += outcomes.astype(np.int8).tobytes()
        self._row_shape = outcomes.shape[1:]

    def extend(self, other: "Ranking") -> None:
        self._scores += other._scores
        self._outcomes += other._outcomes
        self._row_shape = other._row_shape

    def outcomes(self) -> Array:
        """Return the int8 rows, the best score first. Equal scores stay in the order in which they were added."""
        rows = np.frombuffer(self._outcomes, np.int8).reshape(-1, *self._row_shape)
        return rows[np.argsort(-np.array(self._scores), kind="stable")]


def average_precision(hits: Array, labels: int) -> float:
    """Return the area under the precision-recall curve of ranked detections, in percent."""
    return float(100 * precision_at_hits(hits).sum() / labels)


def precision_at_hits(hits: Array) -> Array:
    """Return the precision at each hit among ranked detections, raised to the best at that recall or beyond."""
    ranks = np.flatnonzero(hits) + 1
    return np.maximum.accumulate((np.arange(1, len(ranks) + 1) / ranks)[::-1])[::-1]
