"""Labels from a file or a topic of their own: per frame, or as objects that stand still in a fixed frame."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.frame import Detections, Frame
from indoor3d_core.geometry.transforms import Array, rigid
from indoor3d_core.io.recorded import Lookup, Recorded, placed_labels
from indoor3d_core.sensors.headers import MILLISECOND

log = logging.getLogger(__name__)

_SAME_VIEW = 100 * MILLISECOND
"""How far a colour image may be stamped from the depth that tells what it shows."""
_NOTHING = Boxes.empty()


class Truth:
    """Labels the frames of one input, for any number of passes over it."""

    def __init__(self, recorded: Recorded, static: bool, max_range: float | None) -> None:
        """Entries without a name or a stamp are static objects. With `static`, the last entry is, whatever it has."""
        timeless = [entry for entry in recorded.entries if not (entry.name or entry.stamp_ns)]
        if timeless and len(timeless) < len(recorded.entries) and not static:
            raise InputError(
                f"{len(timeless)} of the {len(recorded.entries)} entries in {recorded.origin} have neither a name nor "
                "a stamp. Give each one its frame's, or none at all for static objects."
            )
        # A file's lines add up, but a topic that repeats itself without stamps has said everything in its last message.
        last_only = static or any(entry.stamp_ns == 0 for entry in timeless)
        self._objects = recorded.entries[-1:] if last_only else timeless
        if recorded.repeated and not self._objects:
            log.warning(
                "%d labels in %s share a stamp or a name, and are left out.", recorded.repeated, recorded.origin
            )
        self.recorded, self._max_range = recorded, max_range
        self._per_frame = recorded
        self._shown: dict[Detections, Array] = {}
        """For static objects, the rows of those that each entry of `_per_frame` shows."""

    def survey(self, frames: Iterable[Frame]) -> None:
        """Check that some frame gets labels, and note which static objects each one shows. Give frames with depth."""
        if not self._objects:
            any(frame.labels for frame, _ in self.labelled(frames))  # stops at the first label, or raises
            return
        error = None
        for frame in frames:
            try:
                objects = self._static(frame)
            except InputError as unplaced:
                error = error or unplaced
                continue
            moment = Detections(_NOTHING, frame.frame_id, frame.stamp_ns, frame.name, 0)
            self._shown[moment] = np.flatnonzero(self._shows(frame, objects))
        if error and not self._shown:
            raise error
        if not any(map(len, self._shown.values())):
            raise InputError(
                f"No frame shows any of the objects in {self.recorded.origin}. Check that they are in metres, and "
                f"that '{', '.join(self.recorded.frame_ids)}' had the same origin as in this recording."
            )
        self._per_frame = Recorded(self.recorded.origin, self._shown)

    def labelled(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, Boxes]]:
        """Yield each frame with its labels or None, and the static objects that it does not show."""
        lookup = Lookup(self._per_frame, _SAME_VIEW) if self._objects else Lookup(self._per_frame)
        matched, count, mismatch, unplaced = 0, 0, "", ""
        for frame in frames:
            labels, unseen = None, _NOTHING
            mismatch = mismatch or self._per_frame.mismatch(frame)
            try:
                if entry := lookup.entry_for(frame.name, frame.stamp_ns):
                    labels, unseen = self._labels(entry, frame)
                    matched, count = matched + 1, count + len(labels)
            except InputError as error:
                unplaced = unplaced or str(error)
            yield replace(frame, labels=labels), unseen
        if unplaced and count:
            log.warning("Some frames are not scored. %s", unplaced)
        elif unplaced or not matched:
            raise InputError(unplaced or mismatch)

    def _labels(self, entry: Detections, frame: Frame) -> tuple[Boxes, Boxes]:
        if not self._objects:
            return placed_labels(entry, frame), _NOTHING
        objects = self._static(frame)
        shown = np.isin(np.arange(len(objects)), self._shown[entry])
        if _is_picture(frame):  # a colour camera's view may be narrower than the depth's
            shown &= self._shows(frame, objects)
        return objects[shown], objects[~shown]

    def _static(self, frame: Frame) -> Boxes:
        return Boxes.joined([placed_labels(entry, frame) for entry in self._objects])

    def _shows(self, frame: Frame, objects: Boxes) -> Array:
        from indoor3d_core.tracking.sight import sight_of

        if not len(objects):
            return np.zeros(0, bool)
        return sight_of(frame, rigid(), not _is_picture(frame), self._max_range).shows(objects)


def _is_picture(frame: Frame) -> bool:
    return frame.depth is None and frame.cloud is None
