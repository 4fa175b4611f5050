"""One object, as the views that were had of it."""

import numpy as np

from indoor3d_core.geometry.transforms import Array, rotation_about_z
from indoor3d_core.tracking.sight import LATTICE, SURFACE_POINTS
from indoor3d_core.tracking.sightings import Sighting

MOST_VIEWS = 16
SAME_PLACE, SAME_SHARE = 0.08, 0.15
"""A view repeats another if the eye has moved by less than this part of its distance, and as much is exposed."""
FAMILIAR_PLACE = 0.25
"""From within this part of its distance of an earlier eye, the same things are taken to stand in the way."""
REPEAT_SECONDS = 0.5
"""The time over which the frames of one view are averaged."""
FADING = 0.96
"""What a view keeps of its weight with each new one, so that a track follows drifting odometry."""
NEAR = 3.0
"""Metres at which a view has half the weight of one from close by."""
DOUBT = 0.03
"""The weight of an imagined view that found nothing. It keeps one poor glimpse from scoring like many good ones."""
MISS = 0.1
"""A view's say in the scores is its own score plus this: models miss real things more often than they invent them."""
CLEAR = 0.3
"""A view in which less of the box is exposed is a glimpse."""
SHARPNESS = 4
"""A view's say in the box is its score to this power."""
SURE, SHORT = 0.3, 0.2
"""The score from which a view's points are taken to be the object's, and the metres by which they may stick out."""

_QUARTER_TURNS = rotation_about_z(np.arange(4) * np.pi / 2).round()


def _view_type(classes: int) -> np.dtype:
    return np.dtype(
        [
            ("eye", float, 3),
            ("shares", float, 2),  # of the box: in view, and unhidden
            ("frames", int),
            ("weight", float),
            ("found", float),  # the best score, or 0 for a miss
            ("scores", float, classes),
            ("box", float, 15),  # centre, size and rotation
            ("faces", float, 6),  # how exposed each was: -x, -y, -z, x, y, z
            ("surface", float, (SURFACE_POINTS, 3)),
        ]
    )


class Track:
    """The box and the class scores are weighted means over a bounded number of views from different places."""

    def __init__(self, classes: int) -> None:
        self.id = ""
        self.center, self.size, self.rotation = np.zeros(3), np.zeros(3), np.eye(3)
        self.kind, self.score = 0, 0.0
        """The index of the best class, and its score."""
        self.found_at = 0.0
        """On the tracker's clock."""
        self.absences, self.absent_since = 0, 0.0
        """How many frames in a row have shown it to be gone, and when the first did."""
        self._views = np.zeros(0, _view_type(classes))

    def add(self, sighting: Sighting, eye: Array, seconds: float) -> None:
        """Take in a frame that found the object, `seconds` after the previous frame."""
        box = sighting.box
        view = self._new_view(eye, box.center[0], sighting.exposure)
        # A box has four headings. The one nearest to the track's makes its sides comparable.
        headings = box.rotation[0] @ _QUARTER_TURNS
        turns = int((headings * self.rotation).sum((1, 2)).argmax()) if len(self._views) else 0
        size, places = box.size[0] @ np.abs(_QUARTER_TURNS[turns]), LATTICE @ _QUARTER_TURNS[turns]
        layers = np.hstack([places == LATTICE.min(), places == LATTICE.max()])
        view["box"] = np.concatenate([box.center[0], size, headings[turns].ravel()])
        view["faces"] = sighting.exposure.mean(0) @ layers / layers.sum(0)
        view["found"], view["scores"], view["surface"] = box.scores[0], sighting.scores, sighting.surface
        self._take(view, seconds)

    def miss(self, exposure: Array, eye: Array, seconds: float) -> None:
        """Take in a frame that did not find the object."""
        if exposure[1].mean() >= CLEAR:
            self._take(self._new_view(eye, self.center, exposure), seconds)

    def restart(self) -> None:
        """Forget the views, since the object has moved."""
        self._views = self._views[:0]

    def surface(self) -> tuple[Array, Array]:
        """Return the (N, 3) points that were measured on the object, and their weights, which sum to 1."""
        views = self._views[np.isfinite(self._views["surface"][:, 0, 0])]
        weights = np.repeat(views["weight"] * views["found"], SURFACE_POINTS)
        return views["surface"].reshape(-1, 3), weights / max(weights.sum(), 1e-300)

    def was_found_from(self, eye: Array) -> bool:
        moved = np.linalg.norm(self._views["eye"][self._views["found"] > 0] - eye, axis=1)
        return bool((moved < FAMILIAR_PLACE * np.linalg.norm(self.center - eye)).any())

    def _new_view(self, eye: Array, center: Array, exposure: Array) -> np.void:
        view, shares = np.zeros(1, self._views.dtype)[0], exposure.mean(1)
        view["eye"], view["shares"], view["frames"], view["surface"] = eye, shares, 1, np.nan
        view["weight"] = max(shares[1], 0.05) / (1 + ((center - eye) ** 2).sum() / NEAR**2)
        return view

    def _take(self, view: np.void, seconds: float) -> None:
        views, distance = self._views, max(float(np.linalg.norm(self.center - view["eye"])), 1.0)
        apart = np.maximum(
            np.linalg.norm(views["eye"] - view["eye"], axis=1) / (SAME_PLACE * distance),
            np.abs(views["shares"] - view["shares"]).max(1) / SAME_SHARE,
        )
        if len(views) and apart.min() < 1:
            _repeat(views[apart.argmin()], view, seconds)
        else:
            views["weight"] *= FADING
            best = np.argsort(-views["weight"], kind="stable")[: MOST_VIEWS - 1]
            self._views = np.concatenate([views[best], np.array([view], views.dtype)])
        self._fuse_scores()
        self._fuse_box()

    def _fuse_scores(self) -> None:
        views = self._views
        weights = views["weight"] * (MISS + views["found"])
        # That a glimpse scores low says nothing against the object, however many there are.
        level = weights @ views["found"] / weights.sum()
        weights[(views["shares"][:, 1] < CLEAR) & (views["found"] < 0.9 * level)] = 0
        scores = weights @ views["scores"] / (weights.sum() + DOUBT)
        self.kind, self.score = int(scores.argmax()), float(scores.max())

    def _fuse_box(self) -> None:
        boxes, weights = self._views["box"], self._views["weight"] * self._views["found"] ** SHARPNESS
        if weights.sum() < 1e-100:
            return
        mean = weights @ boxes / weights.sum()
        # Once more, with less trust in the views that disagree with the rest.
        errors = np.abs(boxes - mean)
        weights = weights / (0.2 + errors[:, :6].sum(1) / mean[3:6].mean() + errors[:, 6:].sum(1) / 3) ** 2
        mean = weights @ boxes / weights.sum()
        left, _, right = np.linalg.svd(mean[6:].reshape(3, 3))
        left[:, 2] *= np.sign(np.linalg.det(left @ right))
        self.rotation = left @ right
        low, high = self._place_faces(mean[:3], weights)
        self.center, self.size = mean[:3] + self.rotation @ (high - low) / 2, np.maximum(high + low, mean[3:6] / 2)

    def _place_faces(self, origin: Array, weights: Array) -> Array:
        """Return how far out from `origin` the faces lie, as rows (-x, -y, -z) and (x, y, z).

        Each is placed by the views that saw it, so two halves of a long table make a whole one.
        """
        boxes = self._views["box"]
        centers, halves = (boxes[:, :3] - origin) @ self.rotation, boxes[:, 3:6] / 2
        faces = np.hstack([halves - centers, halves + centers])
        says = weights[:, None] * (0.1 + self._views["faces"]) ** 2
        # A view whose box stops short of what two others measured on the object has seen only a part of it.
        points = (self._views["surface"][self._views["found"] >= SURE] - origin) @ self.rotation
        extents = np.hstack([-points.min(1), points.max(1)])
        says[(extents > faces[:, None] + SHORT).sum(1) >= 2] *= 1e-3
        return ((says * faces).sum(0) / says.sum(0)).reshape(2, 3)


def _repeat(old: np.void, new: np.void, seconds: float) -> None:
    """Average a frame into the view that it repeats. That takes out noise, but adds no weight."""
    old["frames"] += 1
    share = max(1 / old["frames"], min(0.5, 1 - np.exp(-seconds / REPEAT_SECONDS)))
    for name in ("weight", "found", "scores"):
        old[name] += share * (new[name] - old[name])
    if new["found"]:
        for name in ("box", "faces"):
            old[name] += share * new["found"] / old["found"] * (new[name] - old[name])
        old["surface"] = new["surface"]
