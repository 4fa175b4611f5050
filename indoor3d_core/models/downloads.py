"""Finds the file behind a model's name or path, downloading an official one at its first use."""

import logging
import zipfile
from importlib.resources import files
from pathlib import Path

from indoor3d_core.cache import cache_folder
from indoor3d_core.errors import InputError
from indoor3d_core.models.catalogue import CATALOGUE

OFFLINE_ADVICE = "With a depth camera, the model tr3d-lite needs no download."


def stored_path(name: str) -> Path:
    """Return where a named model's file is, or will be once fetched."""
    if package := CATALOGUE[name].package:
        return Path(str(files(package))) / "weights" / f"{name}.safetensors"
    return cache_folder("models") / f"{name}.pth"


def model_path(model: str) -> Path:
    path = stored_path(model) if model in CATALOGUE else Path(model).expanduser()
    if model in CATALOGUE and CATALOGUE[model].url and not path.exists():
        _download(model, path)
    if not path.is_file():
        raise InputError(f"There is no model file {path}. Give a file's path, or one of {', '.join(CATALOGUE)}.")
    return path


def _download(name: str, path: Path) -> None:
    import pooch

    model = CATALOGUE[name]
    logging.getLogger(__name__).warning("Downloading %s from %s. %s", name, model.url, model.terms)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        pooch.retrieve(model.url, None, path.name, path.parent, progressbar=True)
        if not zipfile.is_zipfile(path):  # such as a hotel network's log-in page
            path.unlink()
            raise OSError("what arrived is not a checkpoint")
    except OSError as error:
        raise InputError(
            f"Could not download {name} from {model.url} ({type(error).__name__}: {error}). "
            f"Fetch it elsewhere and save it as {path}. {OFFLINE_ADVICE}"
        ) from error
