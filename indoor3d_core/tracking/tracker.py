"""Frames in, objects with lasting ids out."""

from dataclasses import replace
from itertools import count

import numpy as np

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.cuboid_overlap import cuboid_iou
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.geometry.transforms import Array, invert
from indoor3d_core.models.detector import Detector
from indoor3d_core.tracking.sight import Sight, sight_of
from indoor3d_core.tracking.sightings import Sightings
from indoor3d_core.tracking.track import Track

MOST_TRACKS, MOST_IN_VIEW = 2000, 200
UNSTAMPED_STEP = 0.1
BIRTH = 0.05
MATCH = 0.15
MERGE = 0.4
WEAK, WEAK_SECONDS = 0.15, 5.0
ABSENT_FRAMES, ABSENT_SECONDS = 3, 0.5
SEEN = 0.1
GONE = 0.4


class Tracker:
    """Runs a detector on the frames of one sensor, in their order, and remembers what it finds."""

    def __init__(self, detector: Detector) -> None:
        self.detector = detector
        self._tracks: list[Track] = []
        self._ids = count(1)
        self._stamp_ns: int | None = None
        self._now = 0.0

    def warm_up(self) -> None:
        """Compile and load whatever would otherwise slow the first frame, the detector's share included."""
        self.detector.warm_up()
        cuboid_iou(Boxes.empty(), Boxes.empty())

    def clear(self) -> None:
        """Forget every object. Their ids are not used again."""
        self._tracks, self._stamp_ns = [], None

    def detect(self, frame: Frame) -> Boxes:
        """Take in a frame, and return the wanted objects that it sees, in its own coordinates, the best first."""
        pose = self._pose(frame)
        sightings = Sightings.of(self.detector.find(frame).transformed(pose), self.detector.classes)
        sight = sight_of(frame, pose, self.detector.uses_depth, self.detector.settings.max_range)
        seconds = self._advance(frame.stamp_ns)
        tracks = self._near(sight)
        matches = self._match(tracks, sightings)
        shares = np.c_[sight.shares(sightings.boxes)]
        missed = np.c_[sight.shares(self._boxes(tracks))]
        seen = []
        for index, track in enumerate(tracks):
            if index not in matches.values() and missed[index, 0] > 0:
                there, gone = sight.judge(track.views["surface"])
                w = track.views["weight"] * track.views["found"]
                w = w / max(w.sum(), 1e-12)
                if w @ gone.mean(1) > GONE:
                    track.absent_frames += 1
                    track.absent_seconds += seconds
                elif missed[index, 1] > SEEN and (sight.measures or self._now - track.found_at < 1):
                    seen.append(track)
                    track.add(sight.eye, missed[index], seconds)
        for row in range(len(sightings.boxes)):
            box = sightings.boxes[row]
            if row in matches:
                track = tracks[matches[row]]
            elif box.scores[0] >= BIRTH:
                track = Track(len(self.detector.classes), self._now)
                self._tracks.append(track)
            else:
                continue
            track.add(sight.eye, shares[row], seconds, (box, sightings.scores[row], sight.surface(box)))
            track.found_at, track.absent_frames, track.absent_seconds = self._now, 0, 0.0
            seen.append(track)
        seen.sort(key=lambda track: -track.score)
        boxes = self._boxes(seen)
        doubles = np.triu(cuboid_iou(boxes, boxes) > MERGE, 1).any(0)
        dropped = {track for track, double in zip(seen, doubles) if double}
        self._tracks = [
            track
            for track in self._tracks
            if track not in dropped
            and not (track.absent_frames >= ABSENT_FRAMES and track.absent_seconds >= ABSENT_SECONDS)
            and not (track.score < WEAK and self._now - track.found_at > WEAK_SECONDS)
        ][-MOST_TRACKS:]
        return self._wanted([track for track in seen if track not in dropped]).transformed(invert(pose))

    def objects(self) -> Boxes:
        """Return all remembered wanted objects, in the tracking frame, the best first."""
        return self._wanted(self._tracks)

    def _pose(self, frame: Frame) -> Array:
        fixed = self.detector.settings.tracking_frame
        if fixed != frame.frame_id and fixed not in frame.poses:
            raise InputError(
                f"Tracking needs each frame's pose in '{fixed}'. Change tracking_frame, or turn tracking off."
            )
        return frame.pose_in(fixed)

    def _advance(self, stamp_ns: int | None) -> float:
        seconds = 0.0 if stamp_ns is None or self._stamp_ns is None else (stamp_ns - self._stamp_ns) / 1e9
        if seconds < 0:
            self.clear()
        seconds = seconds if seconds > 0 else UNSTAMPED_STEP
        self._stamp_ns, self._now = stamp_ns, self._now + seconds
        return seconds

    def _near(self, sight: Sight) -> list[Track]:
        distance = np.linalg.norm(self._boxes(self._tracks).center - sight.eye, axis=1)
        return [self._tracks[i] for i in np.argsort(distance)[:MOST_IN_VIEW] if distance[i] < sight.reach + 2]

    def _match(self, tracks: list[Track], sightings: Sightings) -> dict[int, int]:
        boxes = self._boxes(tracks)
        iou = cuboid_iou(sightings.boxes, boxes)
        gain = (iou > MATCH) * iou * np.sqrt(sightings.boxes.scores[:, None] * boxes.scores)
        matches = {}
        while gain.any():
            row, column = np.unravel_index(gain.argmax(), gain.shape)
            matches[int(row)] = int(column)
            gain[row], gain[:, column] = 0, 0
        return matches

    def _boxes(self, tracks: list[Track]) -> Boxes:
        if not tracks:
            return Boxes.empty()
        center, size, rotation, scores = (
            np.array([getattr(track, name) for track in tracks]) for name in ("center", "size", "rotation", "score")
        )
        return Boxes(center, size, rotation, tuple(self.detector.classes[track.kind] for track in tracks), scores)

    def _wanted(self, tracks: list[Track]) -> Boxes:
        """An object gets its id when it is first reported, so that the many weak guesses use up none."""
        boxes = self.detector.wanted(replace(self._boxes(tracks), ids=tuple(map(str, range(len(tracks))))))
        chosen = [tracks[int(row)] for row in boxes.ids]
        for track in chosen:
            track.id = track.id or str(next(self._ids))
        return replace(boxes, ids=tuple(track.id for track in chosen))
