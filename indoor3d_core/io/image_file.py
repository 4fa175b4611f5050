"""A single picture with a calibration file of ROS's camera_calibration."""

from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from indoor3d_core.errors import InputError
from indoor3d_core.geometry.frame import ColourImage, Frame
from indoor3d_core.io.frame_folder import FRAME_ID
from indoor3d_core.limits import MOST_TEXT_BYTES, read_within
from indoor3d_core.sensors.calibration import camera_from_info
from indoor3d_core.sensors.images import rgb_from_file

SUFFIXES = (".jpg", ".jpeg", ".png")
_EXPECTED = "a YAML file as camera_calibration writes it, with image_width, image_height and camera_matrix"


def read_image_file(path: Path, calibration: Path | None, notify: Callable[[str], None]) -> Frame:
    """Read an unrectified picture. The frame has no depth and no gravity."""
    if calibration is None:
        raise InputError(f"{path} is a picture, and sizes in it depend on its lens. Give --calibration: {_EXPECTED}.")
    try:
        rgb, info = rgb_from_file(read_within(path), str(path)), _read_calibration(calibration)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}. Check the path.") from error
    camera = camera_from_info(info, rgb.shape[1], rgb.shape[0], rectified=False, notify=notify)
    return Frame(colour=ColourImage(rgb, camera), frame_id=FRAME_ID, name=path.stem)


def _read_calibration(path: Path) -> SimpleNamespace:
    """Return the file as the CameraInfo that a driver would publish for it."""
    import yaml

    text = read_within(Path(path), MOST_TEXT_BYTES)
    try:
        content = yaml.safe_load(text) or {}
        return SimpleNamespace(
            width=int(content["image_width"]),
            height=int(content["image_height"]),
            k=np.array(content["camera_matrix"]["data"], float).reshape(9),
            d=np.array(content.get("distortion_coefficients", {"data": []})["data"], float).ravel(),
            p=np.zeros(12),
            distortion_model=str(content.get("distortion_model", "plumb_bob")),
            binning_x=0,
            binning_y=0,
            roi=SimpleNamespace(width=0, height=0),
        )
    except KeyError as error:
        raise InputError(f"The calibration {path} lacks {error}. It must be {_EXPECTED}.") from error
    except (yaml.YAMLError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"The calibration {path} is malformed ({cause}). It must be {_EXPECTED}.") from error
