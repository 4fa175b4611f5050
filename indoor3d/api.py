"""The Python interface. Keyword settings have the names of the node's parameters."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.models.detector import Detector
from indoor3d_core.settings import DETECTING, READING, Settings


def load(model: str | Path = Settings.model, **settings: Any) -> Detector:
    """Load a model by name or path, such as `load("tr3d-lite", score_threshold=0.5)`."""
    from indoor3d.architectures import load_detector

    _refuse_others("load", settings, DETECTING)
    if isinstance(settings.get("classes"), str):
        settings["classes"] = (settings["classes"],)
    return load_detector(Settings(model=str(model), **settings))


def read(
    path: str | Path,
    calibration: str | Path | None = None,
    topics: Mapping[str, str] | None = None,
    uses_depth: bool | None = None,
    **settings: Any,
) -> Iterator[Frame]:
    """Yield the frames of a bag, a frame folder or a folder of them, a cloud file, or a picture with its calibration.

    `topics` picks a bag's topics by role, such as `{"depth": "/front/depth"}`. For a monocular model, give
    `uses_depth=False`: each colour image is then a frame, in its own optical frame, and depth is not read.
    """
    from indoor3d_core.io.source import open_source, read_frames

    _refuse_others("read", settings, READING)
    source = open_source(
        path,
        Settings(**settings),
        uses_depth=uses_depth,
        calibration=Path(calibration) if calibration else None,
        topics=topics,
    )
    return (frame for frame, _ in read_frames(source))


def _refuse_others(function: str, settings: Mapping[str, Any], allowed: tuple[str, ...]) -> None:
    if others := [name for name in settings if name not in allowed]:
        raise InputError(f"indoor3d.{function} has no setting {others[0]}. It takes {', '.join(allowed)}.")
