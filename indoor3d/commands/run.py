"""A model at work on an input, as `detect` and `eval` need it."""

import time
from collections.abc import Iterator
from pathlib import Path

from indoor3d.commands.options import Topics, topics_by_role
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.settings import Settings


class Run:
    """A detector and its input. Iterating yields each frame with its boxes and their latency in milliseconds."""

    def __init__(self, path: Path, settings: Settings, topics: Topics, colour: bool, calibration: Path | None = None):
        from indoor3d_core.io.source import open_source, require_input

        require_input(path)  # before the seconds, and perhaps the download, that a model takes
        from indoor3d.architectures import load_detector

        self.detector = load_detector(settings)
        self.tracker = None
        if settings.tracking:
            from indoor3d_core.tracking.tracker import Tracker

            self.tracker = Tracker(self.detector)
        self._source = open_source(
            path,
            settings,
            uses_depth=self.detector.uses_depth,
            uses_image=self.detector.uses_image,
            uses_point_colours=self.detector.uses_point_colours,
            colour_if_present=colour,
            calibration=calibration,
            topics=topics_by_role(topics),
        )

    def __iter__(self) -> Iterator[tuple[Frame, Boxes, float]]:
        from indoor3d_core.io.source import read_frames

        model = self.tracker or self.detector
        model.warm_up()
        for frame, start in read_frames(self._source, "Detecting"):
            boxes = model.detect(frame)
            yield frame, boxes, 1000 * (time.perf_counter() - start)
