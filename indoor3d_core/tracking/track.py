"""One object, as the views that were had of it."""

import numpy as np

from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.transforms import Array, rotation_about_z
from indoor3d_core.tracking.sight import SURFACE_POINTS

MOST_VIEWS = 16
SAME_PLACE, SAME_SHARE = 0.08, 0.15
"""A view repeats another if the eye has moved by less than this part of its distance, and as much is in view."""
REPEAT_SECONDS = 0.5
"""The time over which the frames of one view are averaged."""
FADING = 0.95
"""What a view keeps of its weight with each new one, so that a track follows drifting odometry."""
NEAR = 3.0
"""Metres at which a view has half the weight of one from close by."""
DOUBT = 0.1
"""The weight of an imagined view that found nothing. It keeps one poor glimpse from scoring like many good ones."""
P = dict(whole=2, clear=1, bscore=2, agree=2, sscore=0.0)

_QUARTER_TURNS = rotation_about_z(np.arange(4) * np.pi / 2).round()


def _view_type(classes: int) -> np.dtype:
    """`box` is centre, size and flattened rotation. `found` is 0 for a view that missed the object."""
    scalars = [(name, float) for name in ("in_view", "weight", "found", "frames")]
    arrays = [("eye", float, 3), ("box", float, 15), ("scores", float, classes)]
    return np.dtype([*scalars, *arrays, ("surface", float, (SURFACE_POINTS, 3))])


class Track:
    """The box and the class scores are weighted means over a bounded number of views from different places."""

    def __init__(self, classes: int, now: float) -> None:
        self.id = ""
        self.views = np.zeros(0, _view_type(classes))
        self.center, self.size, self.rotation = np.zeros(3), np.zeros(3), np.eye(3)
        self.scores = np.zeros(classes)
        self.score, self.kind = 0.0, 0
        """Of the best class, and its index."""
        self.found_at = now
        self.absent_frames, self.absent_seconds = 0, 0.0

    def add(
        self,
        eye: Array,
        shares: tuple[float, float],
        seconds: float,
        sighting: tuple[Boxes, Array, Array] | None = None,
    ) -> None:
        """Take in one frame, `seconds` after the last. `sighting` is a box, its scores and its surface, or a miss."""
        view = np.zeros(1, self.views.dtype)[0]
        view["eye"], view["in_view"], view["frames"], view["surface"] = eye, shares[0], 1, np.nan
        center = self.center
        if sighting:
            box, view["scores"], view["surface"] = sighting
            view["box"], view["found"], center = self._aligned(box), box.scores[0], box.center[0]
        distance = float(np.linalg.norm(center - eye))
        in_view, clear = max(shares[0], 0.1), max(shares[1], 0.05)
        view["weight"] = in_view ** P["whole"] * (clear / in_view) ** P["clear"] / (1 + (distance / NEAR) ** 2)
        apart = np.maximum(
            np.linalg.norm(self.views["eye"] - eye, axis=1) / (SAME_PLACE * max(distance, 1.0)),
            np.abs(self.views["in_view"] - shares[0]) / SAME_SHARE,
        )
        if len(apart) and apart.min() < 1:
            self._repeat(self.views[apart.argmin()], view, seconds)
        else:
            self.views["weight"] *= FADING
            self.keep(np.argsort(-self.views["weight"], kind="stable")[: MOST_VIEWS - 1])
            self.views = np.concatenate([self.views, np.array([view], self.views.dtype)])
        self._fuse()

    def keep(self, views: Array) -> None:
        self.views = self.views[views]

    def _aligned(self, box: Boxes) -> Array:
        """Describe the box by the one of its four headings that is nearest to the track's."""
        headings = box.rotation[0] @ _QUARTER_TURNS
        turns = int((headings * self.rotation).sum((1, 2)).argmax()) if len(self.views) else 0
        return np.concatenate(
            [box.center[0], box.size[0, [1, 0, 2] if turns % 2 else [0, 1, 2]], headings[turns].ravel()]
        )

    @staticmethod
    def _repeat(old: np.void, new: np.void, seconds: float) -> None:
        """Average a frame into the view that it repeats. That takes out noise, but adds no weight."""
        old["frames"] += 1
        share = max(1 / old["frames"], min(0.5, 1 - np.exp(-seconds / REPEAT_SECONDS)))
        for name in ("weight", "found", "scores"):
            old[name] += share * (new[name] - old[name])
        if new["found"]:
            old["box"] += share * new["found"] / old["found"] * (new["box"] - old["box"])
            old["surface"] = new["surface"]

    def _fuse(self) -> None:
        views = self.views
        weights = views["weight"] * views["found"] ** P["sscore"]
        self.scores = weights @ views["scores"] / (weights.sum() + DOUBT)
        self.kind = int(self.scores.argmax())
        self.score = float(self.scores[self.kind])
        weights = views["weight"] * views["found"] ** P["bscore"]
        if not weights.any():
            return
        boxes = views["box"]
        box = weights @ boxes / weights.sum()
        # Once more, with less trust in the views that disagree with the rest.
        error = (np.abs(boxes[:, :6] - box[:6]).sum(1) / box[3:6].mean()) + np.abs(boxes[:, 6:] - box[6:]).sum(1) / 3
        weights = weights / (0.2 + error) ** P["agree"]
        box = weights @ boxes / weights.sum()
        left, _, right = np.linalg.svd(box[6:].reshape(3, 3))
        left[:, 2] *= np.sign(np.linalg.det(left @ right))
        self.center, self.size, self.rotation = box[:3], box[3:6], left @ right
