"""Reading monocular model files, and finding the frozen base that they name."""

from pathlib import Path

from difftection_ros.config import DETECTOR
from difftection_ros.diffusion.base import fingerprint
from indoor3d_core.errors import InputError
from indoor3d_core.models.downloads import model_path
from indoor3d_core.models.model_file import SUFFIX, ModelFile, read_model


def open_model(model: str, architectures: tuple[str, ...] = (DETECTOR,)) -> ModelFile:
    """Read a model by name or path. Its base may be a folder of the same name beside it, as in a copied run."""
    path = model_path(model)
    file = read_model(path) if path.suffix == SUFFIX else None
    if file is None or file.card.architecture not in architectures:
        raise InputError(
            f"{model} is a {file.card.architecture if file else 'tr3d'} model, but a {' or '.join(architectures)} "
            f"model is needed{', such as mono-lite' if architectures == (DETECTOR,) else ''}."
        )
    backbone = file.card.config.get("backbone")
    if isinstance(backbone, dict) and (base := Path(str(backbone.get("base", "")))).is_absolute():
        beside = path.resolve().parent / base.name
        if beside.is_dir() and (not base.is_dir() or _is_base(beside, backbone.get("base_fingerprint"))):
            backbone["base"] = str(beside)
    return file


def _is_base(folder: Path, wanted: str | None) -> bool:
    try:
        return fingerprint(str(folder)) == wanted
    except InputError:
        return False
