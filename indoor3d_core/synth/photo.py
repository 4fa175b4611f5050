"""Turns light into a photograph, with the faults of a cheap camera."""

from __future__ import annotations

from dataclasses import dataclass
from math import exp

import cv2
import numpy as np

from indoor3d_core.geometry.transforms import Array
from indoor3d_core.synth.dice import Dice

_FULL_WELL = 1.5
"""Brighter light is clipped before the blur, which keeps lamps and windows from blooming or fooling the meter."""


@dataclass(frozen=True)
class PhotoStyle:
    brightness: float
    """The mean linear value that the exposure aims for."""
    white_balance: tuple[float, float, float]
    blur: float
    """Sigma, in pixels."""
    gamma: float
    grain: float
    """Sigma, in grey levels."""
    jpeg_quality: int
    metered: float | None = None
    """Locks the exposure to this result of `meter`. None meters each picture."""

    @classmethod
    def random(cls, dice: Dice) -> PhotoStyle:
        warmth = dice.uniform(-0.1, 0.4)
        return cls(
            brightness=exp(dice.uniform(-2.5, -0.8)),
            white_balance=(exp(warmth), exp(dice.jitter(0.05)), exp(-warmth)),
            blur=dice.uniform(0.5, 0.9),
            gamma=dice.uniform(0.45, 0.75),
            grain=dice.uniform(0, 3),
            jpeg_quality=dice.randint(75, 95),
        )

    def develop(self, radiance: Array, rng: np.random.Generator) -> Array:
        """Return (height, width, 3) uint8 RGB for linear float32 RGB."""
        gains = np.diag(self.white_balance) * self.brightness / (self.metered or meter(radiance))
        exposed = cv2.transform(radiance, gains).clip(0, _FULL_WELL)
        levels = cv2.GaussianBlur(exposed, (3, 3), self.blur) ** np.float32(self.gamma) * 255
        levels += self.grain * rng.standard_normal(levels.shape, np.float32)
        bgr = cv2.cvtColor(levels.clip(0, 255).astype(np.uint8), cv2.COLOR_RGB2BGR)
        _, jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality])
        return cv2.cvtColor(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)), cv2.COLOR_BGR2RGB)


def meter(radiance: Array) -> float:
    return max(1e-6, float(np.minimum(radiance[::4, ::4], _FULL_WELL).mean()))
