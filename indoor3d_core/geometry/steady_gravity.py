"""Estimated gravity over a stream: evidence on the camera's mounting adds up, and noise in its tilt evens out."""

import numpy as np

from indoor3d_core.geometry.gravity import MOUNTING_ODDS, Survey, Verticals
from indoor3d_core.geometry.transforms import Array

GAP_NS = 1_000_000_000
"""Frames this far apart have nothing to do with each other."""
_NEW_VIEW = 0.15
"""Views differ if their distances do by this share on average."""
_DOUBT, _SHARE = 2.0, 0.5
"""Views of one place mislead alike, so each adds only a share of its log odds, and only of those beyond a doubt."""
_MEMORY, _SUREST = 0.95, 20.0
"""Earlier evidence fades with each new view, and has a limit."""
_LOYALTY, _NEARBY = 3.0, np.radians(10)
"""Log odds for a vertical that continues the last one, and the angle over which they fall off."""
_TILTING, _MOVING, _SLOWEST = np.radians(1.0), 0.008, 0.2
"""An estimate is followed at once if the tilt or the distances changed by this much. Else at least this share is."""


class SteadyGravity:
    """Follows one camera. A first frame gives what `estimate_levelling` does."""

    def __init__(self) -> None:
        self._stamp = 0
        self.clear()

    def clear(self) -> None:
        self.turns = 0
        """The camera's quarter turns in the last frame."""
        self._odds = MOUNTING_ODDS
        self._up: Array | None = None
        self._outline = self._counted_outline = np.full(1, np.nan)
        self._evidence = np.zeros(4)

    def up(self, survey: Survey, stamp_ns: int | None, roll: float | None = None) -> Array:
        """Return the unit upward direction in the next frame. `roll` is the setting `camera_roll`."""
        if not (stamp_ns and self._stamp and 0 < stamp_ns - self._stamp < GAP_NS):
            self.clear()
        self._stamp = stamp_ns or 0
        if survey.is_blank:
            return survey.verticals(roll, self._up).ups[0]
        outline = _outline(survey)
        changes = _changes(outline, self._outline)
        last = self._up if _alike(changes) else None
        verticals = survey.verticals(roll, last)
        # A camera that stands still sees nothing new, and repeating a doubtful view must not make it a sure one.
        if is_new := not _alike(_changes(outline, self._counted_outline)):
            self._count_evidence()
        best = self._choose(verticals, last)
        if is_new:
            self._counted_outline, self._evidence = outline, _evidence(verticals)
        self._outline, self._up = outline, _smoothed(verticals.ups[best], last, changes)
        return self._up

    def _count_evidence(self) -> None:
        odds = MOUNTING_ODDS + _MEMORY * (self._odds - MOUNTING_ODDS) + _SHARE * np.minimum(self._evidence + _DOUBT, 0)
        self._odds = np.maximum(odds - odds.max(), -_SUREST)

    def _choose(self, verticals: Verticals, last: Array | None) -> int:
        odds, nearness = verticals.odds(self._odds), np.zeros(len(verticals.ups))
        if last is not None:
            nearness = np.exp((verticals.ups @ last - 1) / _NEARBY**2)
            # A camera that is seen to roll keeps the trust that its former mounting had.
            odds = np.where(nearness > 0.3, verticals.scores + self._odds[self.turns] * verticals.turned, odds)
        best = int((odds + _LOYALTY * nearness).argmax())
        if verticals.turned[best] == 1:
            if nearness[best] > 0.3:
                shift = verticals.turns[best] - self.turns
                self._odds, self._evidence = np.roll(self._odds, shift), np.roll(self._evidence, shift)
            self.turns = int(verticals.turns[best])
        return best


def _evidence(verticals: Verticals) -> Array:
    """Return the log likelihood of each mounting, with 0 for the best."""
    excluded = np.where(verticals.turns == np.arange(4)[:, None], 0, _SUREST * verticals.turned)
    return np.maximum((verticals.scores - excluded).max(axis=1) - verticals.scores.max(), -_SUREST)


def _smoothed(up: Array, last: Array | None, changes: Array) -> Array:
    if last is None:
        return up
    motion = max(float(np.linalg.norm(up - last)) / _TILTING, float(np.median(changes)) / _MOVING)
    up = last + min(max(motion, _SLOWEST), 1) * (up - last)
    return up / np.linalg.norm(up)


def _outline(survey: Survey) -> Array:
    """Return the mean log distance in each of a grid of directions, or NaN where there is no point."""
    points = survey.points[::5]
    distances = np.sqrt(np.einsum("ij,ij->i", points, points))
    cells = ((points / distances[:, None] + 1) * 5.99).astype(int) @ (1, 12, 144)
    counts = np.bincount(cells, minlength=12**3)
    return np.bincount(cells, np.log(distances), 12**3) / np.where(counts >= 5, counts, np.nan)


def _changes(first: Array, second: Array) -> Array:
    """Return how much two outlines differ, in each direction that both have."""
    differences = np.abs(first - second)
    return differences[np.isfinite(differences)]


def _alike(changes: Array) -> bool:
    return bool(len(changes) and changes.mean() < _NEW_VIEW)
