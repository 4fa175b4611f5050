"""Detections as JSON lines or as a bag."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

from indoor3d_core.geometry.frame import Detections
from indoor3d_core.io.bag_types import make_message
from indoor3d_core.io.bag_writer import BagWriter, check_bag_name, next_stamp
from indoor3d_core.io.output import refuse_existing, writing
from indoor3d_core.sensors.encode import detections_message

TOPIC = "/detections"


def detections_record(detections: Detections) -> dict[str, Any]:
    """Return one JSONL line's object. Numbers are not rounded."""
    boxes = detections.boxes
    columns = (boxes.scores.tolist(), boxes.center.tolist(), boxes.size.tolist(), boxes.quaternions().tolist())
    return {
        "name": detections.name,
        "stamp_ns": detections.stamp_ns if detections.name is None else None,
        "frame_id": detections.frame_id,
        "latency_ms": float(detections.latency_ms),
        "boxes": [
            {"class": name, "score": score, "center": center, "size": size, "quaternion": quaternion, "id": ""}
            for name, score, center, size, quaternion in zip(boxes.classes, *columns, strict=True)
        ],
    }


class Results:
    """Creates its output with the first frame. If a later one fails, those before it remain readable."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._path, self._stack = path, stack
        self._lines: TextIO | None = None
        self._bag: BagWriter | None = None
        self._time = 0

    def write(self, detections: Detections) -> None:
        with writing(self._path):
            if self._path.suffix.lower() == ".jsonl":
                self._write_line(detections)
            else:
                self._write_message(detections)

    def _write_line(self, detections: Detections) -> None:
        line = json.dumps(detections_record(detections), allow_nan=False)
        if self._lines is None:
            self._lines = self._stack.enter_context(self._path.open("x", encoding="utf-8"))
        print(line, file=self._lines, flush=True)

    def _write_message(self, detections: Detections) -> None:
        if self._bag is None:
            refuse_existing(self._path)
            self._bag = self._stack.enter_context(closing(BagWriter(self._path)))
        # The header keeps the input's stamp. Without one it gets the stamp that converting the input would give.
        self._time = next_stamp(detections.stamp_ns, self._time)
        stamped = replace(detections, stamp_ns=self._time) if detections.stamp_ns is None else detections
        self._bag.write(TOPIC, self._time, detections_message(make_message, stamped))


@contextmanager
def open_results(path: str | Path) -> Iterator[Results]:
    """Write to a new `*.jsonl` file or, for any other name, to a new bag with the topic /detections."""
    path = Path(path)
    refuse_existing(path)
    if path.suffix.lower() != ".jsonl":
        check_bag_name(path)
    with ExitStack() as stack:
        yield Results(path, stack)
