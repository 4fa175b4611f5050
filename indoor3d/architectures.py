"""Hands a model or a recipe to the package that implements it."""

from indoor3d_core.models.detector import Detector
from indoor3d_core.settings import Settings


def load_detector(settings: Settings) -> Detector:
    from tr3d_ros.detector import load_detector

    return load_detector(settings)
