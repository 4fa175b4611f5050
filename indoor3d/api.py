"""The Python interface. Keyword settings have the names of the node's parameters."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from indoor3d_core.geometry.frame import Frame
from indoor3d_core.models.detector import Detector
from indoor3d_core.settings import Settings


def load(model: str | Path = Settings.model, **settings: Any) -> Detector:
    """Load a model by name or path, such as `load("tr3d-lite", score_threshold=0.5)`."""
    from tr3d_ros.detector import load_detector

    return load_detector(Settings(model=str(model), **settings))


def read(
    path: str | Path, calibration: str | Path | None = None, topics: Mapping[str, str] | None = None, **settings: Any
) -> Iterator[Frame]:
    """Yield the frames of a bag, a frame folder or a folder of them, a cloud file, or a picture with its calibration.

    `topics` picks a bag's topics by role, such as `{"depth": "/front/depth"}`.
    """
    from indoor3d_core.io.source import open_source

    source = open_source(
        path, Settings(**settings), calibration=Path(calibration) if calibration else None, topics=topics
    )
    return (read_frame() for read_frame in source)
