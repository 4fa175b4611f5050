"""Public data sets in their own layouts, as docs/datasets.md describes them."""

from pathlib import Path

from indoor3d_core.errors import InputError
from indoor3d_core.io.datasets.arkitscenes import ArkitScenes, find_videos
from indoor3d_core.io.datasets.dataset import Dataset
from indoor3d_core.io.datasets.mmdetection3d import PreparedScenes
from indoor3d_core.io.datasets.omni3d import Omni3D
from indoor3d_core.io.frame_folder import DESCRIPTION

__all__ = ["Dataset", "is_dataset", "open_dataset"]

_READERS = {".pkl": PreparedScenes, ".json": Omni3D}
_SPLITS = ("*_infos*.pkl", "Omni3D/*.json", "*_train.json", "*_val.json", "*_test.json", "Training", "Validation")


def is_dataset(path: str | Path) -> bool:
    """Tell an index file or a data set's folder from other inputs, by names alone."""
    path = Path(path)
    if not path.is_dir():
        return path.suffix.lower() in _READERS and path.name != DESCRIPTION
    # Frame folders may have a file such as scores_val.json beside them.
    return any(find_videos(path)) or (bool(_splits(path)) and not any(path.glob(f"*/{DESCRIPTION}")))


def open_dataset(path: str | Path, monocular: bool | None) -> Dataset:
    """Open one split. A `monocular` set's frames hold only a picture, and are in its optical frame.

    With None, frames hold points if the data set has any.
    """
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist. docs/datasets.md says how each data set is laid out.")
    if not path.is_dir() and path.suffix.lower() in _READERS:
        return _READERS[path.suffix.lower()](path, monocular)
    if any(find_videos(path)):
        return ArkitScenes(path, monocular)
    if len(splits := _splits(path)) == 1:
        return open_dataset(splits[0], monocular)
    if splits:
        names = ", ".join(str(split.relative_to(path)) for split in splits)
        raise InputError(f"{path} holds several splits. Give the path of one: {names}.")
    raise InputError(
        f"{path} is no data set. Give MMDetection3D's *_infos_*.pkl, Omni3D's *.json, or a folder of ARKitScenes."
    )


def _splits(folder: Path) -> list[Path]:
    found = sorted(path for pattern in _SPLITS for path in folder.glob(pattern))
    return [path for path in found if not path.name.startswith(".") and (path.is_file() or any(find_videos(path)))]
